"""Draws a web map in a task, after asking for its zooms and its place if need be."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from qgis.core import QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLabel,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from ..mapping.file_names import file_stem
from ..mapping.i18n import tr
from ..mapping.jobs.web_map_job import WebMapJob, WebOptions, web_levels
from ..mapping.render.recipe import Recipe
from ..mapping.results.result_layers import output_folder
from ..mapping.task import Task
from ..stylize.errors import SourceError
from ..stylize.pipeline.destination import numbered
from ..stylize.webmap.mercator import LAST_ZOOM
from ..stylize.webmap.pyramid import WebMapResult
from ..stylize.webmap.site import PAGE
from .message_bar import opener, tell_saved
from .task_bar import start_task
from .widgets import folder_box, note, ok_or_cancel, options, row
from .words import duration, engine_name

CONTAINERS = {
    "": tr("Web map: a folder with a page"),
    ".pmtiles": tr("PMTiles"),
    ".mbtiles": tr("MBTiles"),
}
"""By the suffix that asks for each."""


class WebMapDialog(QDialog):
    """The choices of a web map, and what they come to."""

    def __init__(self, parent: QWidget, recipe: Recipe) -> None:
        project = QgsProject.instance()
        levels = web_levels(recipe, project)
        super().__init__(parent)
        self.setWindowTitle(tr("Draw a web map"))
        self.setMinimumWidth(480)
        self._recipe = recipe
        self.name, self.credit = QLineEdit(recipe.title), QLineEdit()
        self.credit.setPlaceholderText(tr("Shown after those of the layers"))
        self.first, self.last = QSpinBox(), QSpinBox()
        for box, level in ((self.first, levels[0]), (self.last, levels[-1])):
            box.setRange(0, LAST_ZOOM)
            box.setValue(level.zoom)
            box.valueChanged.connect(self._update)
        self.cost, self.container = note(), options(CONTAINERS)
        self.container.currentIndexChanged.connect(self._update)
        self.encoding = options(
            {"png": tr("PNG: exact, and read by everything"), "webp": tr("WebP: far smaller")}
        )
        self.original = QCheckBox(tr("Publish the original too, behind a curtain"))
        self.original.setChecked(True)
        self.folder = folder_box(output_folder(project))
        self.folder.fileChanged.connect(self._update)
        buttons = ok_or_cancel(self, tr("Draw"))
        self.draw = buttons.button(QDialogButtonBox.StandardButton.Ok)

        form = QFormLayout(self)
        form.addRow(tr("Title"), self.name)
        form.addRow(tr("Credits"), self.credit)
        form.addRow(tr("Zooms"), row(self.first, QLabel(tr("to")), self.last, None))
        form.addRow("", self.cost)
        form.addRow(tr("Save as"), self.container)
        form.addRow("", self.original)
        form.addRow(tr("Tiles"), self.encoding)
        form.addRow(tr("Save in"), self.folder)
        form.addRow(buttons)
        self._update()

    @property
    def options(self) -> WebOptions:
        first, last = sorted((self.first.value(), self.last.value()))
        return WebOptions(
            range(first, last + 1),
            self.encoding.currentData(),
            self.name.text(),
            self.credit.text(),
            self.original.isChecked(),
        )

    @property
    def output(self) -> Path:
        """A free name. That of a broken job is taken again, so that the job continues."""
        folder, suffix = Path(self.folder.filePath()), self.container.currentData()
        stems = numbered(file_stem(f"{self.name.text()} {self._recipe.style.name}"))
        return next(path for stem in stems if not (path := folder / (stem + suffix)).exists())

    def _update(self, *_: object) -> None:
        self.original.setEnabled(not self.container.currentData())
        try:
            levels = web_levels(self._recipe, QgsProject.instance(), self.options.zooms)
        except SourceError as error:
            self.cost.setText(str(error))
            self.draw.setEnabled(False)
            return
        text = tr("Up to {:,} tiles. At the last zoom, a pixel spans {:.3g} m.")
        self.cost.setText(
            text.format(sum(level.tiles for level in levels), levels[-1].ground.metres)
        )
        self.draw.setEnabled(Path(self.folder.filePath()).is_absolute())


def export_web_map(iface: QgisInterface, recipe: Recipe) -> None:
    """Ask for the choices, and draw."""
    dialog = WebMapDialog(iface.mainWindow(), recipe)
    if dialog.exec():
        start_web_map(
            iface, WebMapJob(recipe, QgsProject.instance(), dialog.options), dialog.output
        )
    dialog.deleteLater()


def start_web_map(
    iface: QgisInterface, job: WebMapJob, output: Path, overwrite: bool = False
) -> None:
    """Run a job with a progress bar, and say what it made."""
    bar, zooms = iface.messageBar(), job.plan.zooms

    def report(result: WebMapResult) -> None:
        text = tr("Saved {}: {:,} tiles, {} engine, {}.").format(
            result.path.name,
            result.tiles,
            engine_name(result.style.engine),
            duration(result.seconds),
        )
        buttons = {tr("Open the page"): opener(result.path / PAGE)} if result.path.is_dir() else {}
        buttons[tr("Show folder")] = opener(result.path.parent)
        tell_saved(bar, text, buttons, result.notices)

    task = Task(tr("GeoToon: web map"), partial(job.run, output, overwrite))
    title = tr("Web map, zooms {} to {}").format(zooms[0], zooms[-1])
    start_task(iface, task, title, report, job.cancel)
