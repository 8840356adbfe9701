"""What the designer's actions do."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Callable

from qgis.core import QgsLayoutItemMap
from qgis.gui import QgisInterface, QgsLayoutDesignerInterface, QgsMessageBar
from qgis.PyQt import sip

from ...mapping.file_names import file_stem
from ...mapping.i18n import tr
from ...mapping.layouts.cartoon_in_layout import show_cartoons
from ...mapping.layouts.layout_pages import layout_of, maps_of
from ...mapping.layouts.map_override import cartoons_in, remove_override
from ...mapping.layouts.poster_job import DrawnPage, PosterJob, PosterOptions
from ...mapping.results.result_layers import output_folder
from ...mapping.task import Task
from ...stylize.errors import GeoToonError, SourceError
from ...stylize.pipeline.destination import numbered
from ...stylize.styles import Style
from ..message_bar import Level, tell, tell_fault, tell_saved
from ..task_bar import TaskBar
from .poster_dialog import PosterDialog

if TYPE_CHECKING:
    from ..app.controller import Controller


class Poster:
    """Acts on the selected map, or else the largest. The designer may close before it is done."""

    def __init__(
        self, iface: QgisInterface, designer: QgsLayoutDesignerInterface, controller: Controller
    ) -> None:
        self._iface, self._designer, self._state = iface, designer, controller.state
        self._ready_for = controller.runner.ready_for
        self._own_bar, self._layout = designer.messageBar(), designer.layout()
        self._item = min(maps_of(self._layout), key=lambda item: not item.isSelected())

    def cartoon_map(self) -> None:
        window = self._designer.window()
        dialog = PosterDialog(window, self._item, self._state.style)
        accepted, style, millimetres = dialog.exec(), dialog.chosen_style, dialog.weight.value()
        dialog.deleteLater()
        if not (accepted and self._ready_for(style, window)):
            return
        job = PosterJob(
            self._item, style, PosterOptions(millimetres, crisp=self._state.choices.crisp)
        )
        task = Task(tr("GeoToon: layout"), partial(job.save_maps, self._output(job, style), False))
        TaskBar(self._designer, task, style.name)
        task.cancelling.connect(job.cancel)
        task.succeeded.connect(partial(self._show, job))
        task.failed.connect(lambda error: tell_fault(self._bar, error))
        task.start()

    def original_map(self) -> None:
        if not cartoons_in(self._item):
            raise SourceError(tr("This map shows no cartoon."))
        self._change(tr("Show the original map"), remove_override)

    @property
    def _bar(self) -> QgsMessageBar:
        is_open = not sip.isdeleted(self._own_bar) and self._own_bar.window().isVisible()
        return self._own_bar if is_open else self._iface.messageBar()

    def _output(self, job: PosterJob, style: Style) -> Path:
        """A free name. That of a broken job is taken again, so that the job continues."""
        folder, first = output_folder(self._layout.project()), job.pages[0]
        stems = numbered(file_stem(f"{layout_of(self._item).name()} {style.name}"))
        in_folder = first.feature is not None
        paths = (
            folder / stem / "page.tif" if in_folder else folder / f"{stem}.tif" for stem in stems
        )
        return next(
            p for p in paths if not any(job.page_file(p, page).exists() for page in job.pages)
        )

    def _show(self, job: PosterJob, pages: list[DrawnPage]) -> None:
        if sip.isdeleted(self._item) or self._item.scene() is None:
            text = tr("The map is gone from its layout. Its cartoon is saved as {}.")
            tell(self._bar, text.format(pages[0].path), Level.Warning)
            return
        try:
            self._change(tr("Cartoon this map"), partial(show_cartoons, pages=pages))
        except GeoToonError as error:
            tell_fault(self._bar, error)
            return
        if pages[0].page.feature is not None and self._bar is self._own_bar:
            self._designer.setAtlasPreviewEnabled(True)
        tell_saved(self._bar, job.summary() + ".", notices=job.notices)

    def _change(self, text: str, change: Callable[[QgsLayoutItemMap], None]) -> None:
        self._item.beginCommand(text)
        change(self._item)
        self._item.endCommand()
