"""Keeps one cartoon in step with the project's touch-ups, and answers clicks on it."""

from __future__ import annotations

from collections import deque
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Callable

from qgis.core import QgsMapLayer, QgsPointXY, QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ...mapping.i18n import tr
from ...mapping.jobs.job_queue import MapJob
from ...mapping.render.area import Shape
from ...mapping.render.frame import Frame
from ...mapping.results.result_layers import RECIPE_PROPERTY
from ...mapping.touch_up.recipes import read_corrections, with_corrections
from ...mapping.touch_up.workbench import Shapes, Workbench, base_of, recipe_to_touch_up
from ...stylize.errors import GeoToonError, SourceError
from ...stylize.guides.correction_records import checksum
from ...stylize.guides.guide_layers import Record
from ...stylize.progress import Report
from ...stylize.raster.grid import Window
from ...stylize.touch_up.retoucher import WholeChangeError
from ..latest_work import LatestWork
from ..message_bar import tell, tell_fault
from ..runner import Runner

TIDY_MILLISECONDS = 10_000

Taker = Callable[[Any], object]


class CartoonUpdater(QObject):
    """Does one thing at a time, in the background: clicks first, then drawing, then what can wait.

    `seen` holds the touch-ups that any cartoon may still show, by their checksums.
    """

    working = pyqtSignal(str)
    """What the user is waiting for, or "" when nothing is left."""
    ended = pyqtSignal()

    def __init__(
        self, iface: QgisInterface, runner: Runner, cartoon: QgsMapLayer, seen: dict[str, Record]
    ) -> None:
        self.cartoon, self.recipe, self.with_sam = cartoon, recipe_to_touch_up(cartoon), False
        self._iface, self._runner, self._project = iface, runner, QgsProject.instance()
        self._bench = Workbench(Path(cartoon.source()), base_of(self.recipe), self._project)
        super().__init__(iface.mainWindow())
        self._seen, self._clicks = seen, deque[tuple[QgsPointXY, str, Window, Taker]]()
        self._is_stale, self._is_untidy, self._is_ending = False, False, False
        self._may_draw_whole = True
        self._warm: tuple[Window, bool] | None = None
        self._waiting: tuple[Taker, Taker] | None = None
        """What takes the result, or the fault, of work that must not be interrupted."""
        self._work = LatestWork()
        self._work.setParent(self)
        self._work.done.connect(partial(self._deliver, 0))
        self._work.failed.connect(partial(self._deliver, 1))
        self._soon = QTimer(self, singleShot=True, timeout=self._next)
        self._rested = QTimer(self, singleShot=True, interval=TIDY_MILLISECONDS, timeout=self._next)
        iface.mapCanvas().mapCanvasRefreshed.connect(self.wake)
        runner.queue.finished.connect(self._after_job)
        self.wake()

    @property
    def is_settled(self) -> bool:
        """Whether the cartoon shows all that it is going to."""
        return not (self._clicks or self._is_stale or self._waiting or self._is_in_a_job())

    def wake(self) -> None:
        self._soon.start()

    def follow(self) -> None:
        """The touch-ups may have changed."""
        self._is_stale = self._may_draw_whole = True
        self.wake()

    def find(self, point: QgsPointXY, role: str, take: Callable[[Shapes], object]) -> None:
        """Find the shapes at a point of the cartoon's CRS."""
        wanted = point, role, self._in_view()
        self._clicks.append((*wanted, lambda found: self._is_ending or take(found)))
        self._next()

    def end(self) -> None:
        """Finish the drawing that is due, then say so with `ended`."""
        self._is_ending = True
        self._clicks.clear()
        self.wake()

    def close(self) -> None:
        """Stop at once."""
        self._iface.mapCanvas().mapCanvasRefreshed.disconnect(self.wake)
        self._runner.queue.finished.disconnect(self._after_job)
        self._soon.stop()
        self._rested.stop()
        self._bench.interrupt()
        self._work.close()
        self._bench.close()
        self.deleteLater()

    def _next(self) -> None:
        if self._waiting:
            return
        try:
            if self._clicks:
                point, role, window, take = self._clicks.popleft()
                work = partial(self._bench.shapes_at, point, role, window, self.with_sam)
                self._start(tr("Finding the shape…"), work, take, self._tell_gently)
            elif self._is_in_a_job():
                self.working.emit(tr("Drawing the whole cartoon again…"))
            elif self._is_stale:
                self._redraw()
            else:
                self._rest()
        except GeoToonError as error:
            self._tell(error)
            self.wake()

    def _redraw(self) -> None:
        self._is_stale, bench = False, self._bench
        recipe = with_corrections(self.recipe, self._project)
        wanted = read_corrections(recipe, self._project)
        self._seen.update({checksum(record): record for record in wanted})
        if base_of(recipe) != bench.base:
            self._draw_whole(WholeChangeError(tr("With touch-ups, this style uses your layers.")))
            return

        def drawn(windows: list[Window]) -> None:
            if recipe != self.recipe and bench is self._bench:
                self.recipe = recipe
                self.cartoon.setCustomProperty(RECIPE_PROPERTY, recipe.to_json())
                self._project.setDirty()
            if windows:
                bench.show()
                self._is_untidy = True
                self._rested.start()

        work = partial(bench.redraw, wanted, [*self._seen.values()], self._in_view())
        self._start(tr("Drawing…"), work, drawn, self._draw_whole)

    def _draw_whole(self, error: GeoToonError) -> None:
        if not (isinstance(error, WholeChangeError) and self._may_draw_whole):
            self._tell(error)
        elif not self._is_stale:
            self._may_draw_whole = False
            text = tr("The whole cartoon is drawn again.")
            tell(self._iface.messageBar(), f"{tr(str(error))} {text}")
            self._runner.run(with_corrections(self.recipe, self._project), self.cartoon)
        self.wake()

    def _rest(self) -> None:
        self.working.emit("")
        bench, wanted = self._bench, (self._in_view(), self.with_sam)
        if self._is_untidy and (self._is_ending or not self._rested.isActive()):
            self._is_untidy = False
            take, drop = (partial(self._take_copy, bench, is_whole) for is_whole in (True, False))
            self._start("", bench.copy_tidily, take, drop)
        elif self._is_ending:
            self.ended.emit()
        elif wanted != self._warm and min(wanted[0][2:]) > 0:
            self._warm = wanted
            self._work.request(partial(bench.warm_up, *wanted))

    def _take_copy(self, bench: Workbench, is_whole: bool, _: object) -> None:
        bench.take_copy(is_whole and bench is self._bench)

    def _start(self, text: str, work: Callable[[Report], Any], take: Taker, drop: Taker) -> None:
        self._waiting, self._warm = (take, drop), None
        self.working.emit(text)
        self._work.request(work)

    def _deliver(self, which: int, outcome: Any) -> None:
        """A warm-up has no taker. If it failed, so will the click, and that says why."""
        takers, self._waiting = self._waiting, None
        self.wake()
        try:
            if takers:
                takers[which](outcome)
        except GeoToonError as error:
            self._tell(error)

    def _after_job(self, job: MapJob, outcome: object) -> None:
        if job.replaces != self.cartoon.id():
            return
        self.wake()
        if isinstance(outcome, GeoToonError):
            self._is_stale = False
            return
        try:
            self.recipe = recipe_to_touch_up(self.cartoon)
            bench = Workbench(Path(self.cartoon.source()), base_of(self.recipe), self._project)
        except GeoToonError:
            self.ended.emit()
            return
        # Work that is under way keeps the old one until it ends.
        self._bench, self._is_stale, self._warm = bench, True, None

    def _is_in_a_job(self) -> bool:
        return any(job.replaces == self.cartoon.id() for job in self._runner.queue.jobs)

    def _in_view(self) -> Window:
        """The cartoon's pixels that the canvas shows."""
        frame, view = self.recipe.frame, Frame.of_view(self._iface.mapCanvas().mapSettings())
        whole = Window(0, 0, frame.width, frame.height)
        with suppress(SourceError, ValueError, OverflowError):
            shown = Shape(view.outline(), view.crs).to(frame.crs, self._project)
            part = frame.covering(shown.geometry)
            x, y = map(round, frame.to_pixel(part.left, part.top))
            return Window(x, y, part.width, part.height).intersect(whole)
        return whole

    def _tell(self, error: GeoToonError) -> None:
        tell_fault(self._iface.messageBar(), error)

    def _tell_gently(self, error: GeoToonError) -> None:
        """A click that missed needs no message that stays."""
        if isinstance(error, SourceError):
            tell(self._iface.messageBar(), tr(str(error)))
        else:
            self._tell(error)
