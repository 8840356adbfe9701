"""Asks where and how to export a result, and does it in a task."""

from __future__ import annotations

from contextlib import suppress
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
from ..mapping.jobs.web_map_job import WebMapJob
from ..mapping.render.layer_facts import files_of
from ..mapping.render.map_source import MapSource
from ..mapping.render.recipe import Recipe
from ..mapping.results.export import FORMATS, comparison_frame, export, export_comparison
from ..mapping.results.result_layers import measurements_of, recipe_of
from ..mapping.task import Task
from ..stylize.errors import SourceError
from ..stylize.progress import Report
from .message_bar import Level, tell, tell_saved
from .runner import Runner
from .state import State
from .task_bar import start_task
from .web_map_export import CONTAINERS, start_web_map


def export_result(
    iface: QgisInterface, state: State, runner: Runner, layer: QgsRasterLayer
) -> None:
    """The format is the file type chosen in the save dialog."""
    kinds = {f"{kind.label} (*{kind.suffix})": kind for kind in FORMATS}
    recipe = _recipe_to_redraw(layer)
    containers = {
        f"{label} (*{suffix})": suffix for suffix, label in CONTAINERS.items() if recipe is not None
    }
    comparison = tr("Before and after picture") + " (*.png)"
    result = Path(layer.source())
    name, chosen = QFileDialog.getSaveFileName(
        iface.mainWindow(),
        tr("Export the cartoon"),
        str(result.with_name(f"{result.stem} export")),
        ";;".join({**kinds, **containers, comparison: None}),
    )
    if not name:
        return
    path, bar = Path(name), iface.messageBar()
    # A suffix that was typed says more than a file type that was left as it was.
    suffixes = {**{label: kind.suffix for label, kind in kinds.items()}, **containers}
    typed = path.suffix.lower()
    suffix = typed if typed and typed in suffixes.values() else suffixes.get(chosen, "")
    if chosen == comparison:
        work = _comparison(state, layer, with_suffix(path, ".png"))
    elif recipe is not None and suffix in CONTAINERS:
        if runner.ready_for(recipe.style):
            job = WebMapJob(recipe, QgsProject.instance())
            # The dialog has asked before replacing a file, and knows nothing of folders.
            start_web_map(iface, job, with_suffix(path, suffix) if suffix else path, bool(suffix))
        return
    else:
        kind = next(kind for kind in FORMATS if kind.suffix == suffix)
        in_use = files_of(QgsProject.instance().mapLayers().values())
        work = partial(export, result, with_suffix(path, kind.suffix), kind, in_use)
        if suffix in CONTAINERS:
            text = tr(
                "This project lacks the layers that this cartoon was drawn from, so its zooms are "
                "shrunk from the one picture, and not drawn afresh."
            )
            tell(bar, text, Level.Warning)
    task = Task(tr("GeoToon: export"), work)
    start_task(iface, task, tr("Export"), lambda file: tell_saved(bar, tr("Saved {}").format(file)))


def _recipe_to_redraw(layer: QgsRasterLayer) -> Recipe | None:
    """A cartoon's recipe with its tone, if the project has all that it was drawn from."""
    with suppress(SourceError):
        recipe = recipe_of(layer)
        if recipe and {*recipe.layers} <= {*QgsProject.instance().mapLayers()}:
            # A cartoon of release 0.1.0 has no measurements.
            with suppress(SourceError):
                recipe = replace(recipe, like=measurements_of(layer))
            return recipe
    return None


def _comparison(state: State, layer: QgsRasterLayer, output: Path) -> Callable[[Report], Path]:
    alone = for_layer(state.choices, layer)
    before = recipe_of(layer) or state.recipe(replace(alone, source="visible"))
    frame = comparison_frame(before.frame)
    sources = [
        MapSource(replace(recipe, frame=frame), QgsProject.instance())
        for recipe in (before.as_shown, state.recipe(alone))
    ]
    return partial(export_comparison, sources[0], sources[1], output)
