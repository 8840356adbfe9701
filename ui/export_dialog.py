"""Asks where and how to export a result, and does it in a task."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Callable

from qgis.core import QgsProject, QgsRasterLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtWidgets import QFileDialog

from ..mapping.file_names import with_suffix
from ..mapping.i18n import tr
from ..mapping.jobs.plan import for_layer
from ..mapping.render.layer_facts import files_of
from ..mapping.render.map_source import MapSource
from ..mapping.results.export import FORMATS, comparison_frame, export, export_comparison
from ..mapping.results.result_layers import recipe_of
from ..mapping.task import Task
from ..stylize.progress import Report
from .job_view import TaskBar
from .message_bar import Level, tell, tell_fault
from .state import State


def export_result(iface: QgisInterface, state: State, layer: QgsRasterLayer) -> None:
    """The format is the file type chosen in the save dialog."""
    kinds = {f"{kind.label} (*{kind.suffix})": kind for kind in FORMATS}
    comparison = tr("Before and after picture") + " (*.png)"
    result = Path(layer.source())
    name, chosen = QFileDialog.getSaveFileName(
        iface.mainWindow(),
        tr("Export the cartoon"),
        str(result.with_name(f"{result.stem} export")),
        ";;".join([*kinds, comparison]),
    )
    if not name:
        return
    path = Path(name)
    if chosen == comparison:
        work = _comparison(state, layer, with_suffix(path, ".png"))
    else:
        # A suffix that was typed says more than a file type that was left as it was.
        kind = next((k for k in FORMATS if k.suffix == path.suffix.lower()), kinds[chosen])
        in_use = files_of(QgsProject.instance().mapLayers().values())
        work = partial(export, result, with_suffix(path, kind.suffix), kind, in_use)
    bar, task = iface.messageBar(), Task(tr("GeoToon: export"), work)
    TaskBar(iface, task, tr("Export"))
    task.succeeded.connect(lambda saved: tell(bar, tr("Saved {}").format(saved), Level.Success))
    task.failed.connect(partial(tell_fault, bar))
    task.start()


def _comparison(state: State, layer: QgsRasterLayer, output: Path) -> Callable[[Report], Path]:
    alone = for_layer(state.choices, layer)
    before = recipe_of(layer) or state.recipe(replace(alone, source="visible"))
    frame = comparison_frame(before.frame)
    sources = [
        MapSource(replace(recipe, frame=frame), QgsProject.instance())
        for recipe in (before, state.recipe(alone))
    ]
    return partial(export_comparison, sources[0], sources[1], output)
