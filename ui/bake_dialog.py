"""Bakes the current diffusion style on the chosen area, into a style for the gallery."""

from __future__ import annotations

from functools import partial

from qgis.core import QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtWidgets import QInputDialog

from ..mapping.i18n import tr
from ..mapping.install.host import open_engine, request_for, train_in_worker
from ..mapping.library import new_style_file
from ..mapping.render.map_source import MapSource
from ..mapping.task import Task
from ..stylize.baking import DEFAULT_MINUTES, BakeResult, bake
from ..stylize.errors import SourceError
from ..stylize.styles import load_style
from .message_bar import opener, tell
from .state import State
from .task_bar import start_task

MOST_MINUTES = 600


def bake_style(iface: QgisInterface, state: State) -> None:
    """Ask for a time budget, and bake in a task."""
    recipe, bar = state.recipe(), iface.messageBar()
    if not recipe.contents.imagery:
        raise SourceError(tr("A style is baked on imagery, and this area has none."))
    question = tr(
        "A small network will learn this style from the chosen area.\n"
        "It then draws in real time, and needs no GPU.\n\nMinutes to spend:"
    )
    minutes, accepted = QInputDialog.getDouble(
        iface.mainWindow(), tr("Bake this style"), question, DEFAULT_MINUTES, 0.1, MOST_MINUTES, 1
    )
    if not accepted:
        return

    def adopt(result: BakeResult) -> None:
        state.use_from_library(load_style(result.path))
        text = tr("Baked. On tiles it has not seen: SSIM {:.2f}, edge sharpness {:.0%}.")
        buttons = {tr("Show picture"): opener(result.picture)}
        tell(bar, text.format(result.ssim, result.sharpness), buttons=buttons)

    source = MapSource(recipe, QgsProject.instance())
    output = new_style_file(tr("{} baked").format(recipe.style.name))
    request = request_for(recipe.style)
    work = partial(bake, [source], request, output, open_engine, train_in_worker, minutes, False)
    task = Task(tr("GeoToon: baking"), work)
    start_task(iface, task, tr("Baking {}").format(recipe.style.name), adopt, source.cancel)
