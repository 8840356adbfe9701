"""Asks where to save a designer's file, and draws it in a task."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from qgis.core import QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtWidgets import QFileDialog

from ..mapping.file_names import file_stem, with_suffix
from ..mapping.i18n import tr
from ..mapping.jobs.map_design import VectorRenderer, save_design
from ..mapping.render.map_source import MapSource
from ..mapping.render.recipe import Recipe
from ..mapping.results.result_layers import output_folder
from ..mapping.task import Task
from ..stylize.pipeline.destination import free_name
from ..stylize.pipeline.job import Result
from .message_bar import opener, tell_saved
from .task_bar import start_task
from .words import duration

KINDS = {
    tr("SVG, for Inkscape, Illustrator or Figma") + " (*.svg)": ".svg",
    tr("PDF with layers") + " (*.pdf)": ".pdf",
}


def export_design(iface: QgisInterface, recipe: Recipe) -> None:
    """The format is the file type chosen in the save dialog."""
    project, bar = QgsProject.instance(), iface.messageBar()
    usual = output_folder(project) / (file_stem(f"{recipe.title} {recipe.style.name}") + ".svg")
    name, chosen = QFileDialog.getSaveFileName(
        iface.mainWindow(), tr("Save a designer's file"), str(free_name(usual)), ";;".join(KINDS)
    )
    if not name:
        return
    # A suffix that was typed says more than a file type that was left as it was.
    typed = Path(name).suffix.lower()
    output = with_suffix(Path(name), typed if typed in KINDS.values() else KINDS[chosen])

    def report(result: Result) -> None:
        text = tr("Saved {}: {:.1f} MB, {}.").format(
            result.path.name, result.path.stat().st_size / 1e6, duration(result.seconds)
        )
        buttons = {tr("Open"): opener(result.path), tr("Show folder"): opener(result.path.parent)}
        tell_saved(bar, text, buttons, result.notices)

    source, vectors = MapSource(recipe, project), VectorRenderer(recipe, project)
    # The dialog has asked before replacing a file, but not about one that appears later.
    work = partial(save_design, source, vectors, output, output.exists())
    task = Task(tr("GeoToon: designer's file"), work)
    start_task(iface, task, output.name, report, source.cancel, vectors.cancel)
