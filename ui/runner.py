"""Takes a recipe from the click to the layer, and tells the user what happened."""

from __future__ import annotations

from functools import partial
from typing import Callable

from qgis.core import QgsMapLayer, QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QObject, pyqtSignal
from qgis.PyQt.QtWidgets import QWidget

from ..mapping.i18n import tr
from ..mapping.jobs.estimate import estimate
from ..mapping.jobs.job_queue import JobQueue, MapJob
from ..mapping.jobs.unfinished import Unfinished
from ..mapping.render.recipe import Recipe
from ..mapping.render.stretch import straighter_crs
from ..stylize.errors import GeoToonError
from ..stylize.pipeline.job import Result
from ..stylize.styles import Style
from .message_bar import Buttons, faults_shown, opener, tell, tell_fault, tell_saved
from .task_bar import TaskBar
from .tiles_so_far import TilesSoFar
from .widgets import confirm
from .words import cost, duration, engine_name


class Runner(QObject):
    """Owns the queue of jobs, and offers the set-up that a style needs."""

    compare_requested = pyqtSignal()

    def __init__(
        self, iface: QgisInterface, ensure_engine: Callable[[QWidget, Style], bool]
    ) -> None:
        super().__init__()
        self._ensure_engine = ensure_engine
        self._iface, self._bar = iface, iface.messageBar()
        self.queue = JobQueue(QgsProject.instance())
        self.queue.started.connect(self._show)
        self.queue.finished.connect(self._report)
        self._tiles: list[TilesSoFar] = []
        iface.mapCanvas().mapCanvasRefreshed.connect(self._drop_finished_tiles)

    def ready_for(self, style: Style, window: QWidget | None = None) -> bool:
        """Whether the style's engine is there, after offering to install it."""
        return self._ensure_engine(window or self._iface.mainWindow(), style)

    def run(self, recipe: Recipe, replaces: QgsMapLayer | None = None) -> None:
        if not self.ready_for(recipe.style):
            return
        size = estimate(recipe)
        question = tr("This is a long job: {}.\nYou can stop it and continue later. Start it?")
        window = self._iface.mainWindow()
        if size.long and not confirm(window, "GeoToon", question.format(cost(recipe, size))):
            return
        self.queue.add(recipe, replaces)
        if (ahead := len(self.queue.jobs) - 1) > 0:
            tell(self._bar, tr("Queued. Jobs ahead of it: {}.").format(ahead))

    def offer_to_continue(self, jobs: list[Unfinished]) -> None:
        for job in jobs:
            buttons: Buttons = {
                tr("Continue"): partial(self._resume, job),
                tr("Discard"): partial(self._discard, job),
            }
            tell(self._bar, tr("{} is unfinished.").format(job.output.name), buttons=buttons)

    def close(self) -> None:
        self._iface.mapCanvas().mapCanvasRefreshed.disconnect(self._drop_finished_tiles)
        self.queue.close()
        self._drop_finished_tiles()

    def _resume(self, job: Unfinished) -> None:
        try:
            if self.ready_for(job.recipe.style):
                self.queue.resume(job)
        except GeoToonError as error:
            # Its layers may be in a project that is not open yet.
            self.offer_to_continue([job])
            tell_fault(self._bar, error)

    def _discard(self, job: Unfinished) -> None:
        with faults_shown(self._bar):
            job.discard()

    def _show(self, job: MapJob) -> None:
        style = job.recipe.running_style
        TaskBar(self._iface, job.task, f"{style.name} ({engine_name(style.engine)})")
        self._tiles.append(TilesSoFar(self._iface, job))

    def _drop_finished_tiles(self) -> None:
        """They stay until the canvas has drawn the new layer, so that the map does not blink."""
        while len(self._tiles) > bool(self.queue.jobs):
            self._tiles.pop(0).close()

    def _report(self, job: MapJob, outcome: Result | GeoToonError) -> None:
        if isinstance(outcome, GeoToonError) or job.orphaned:
            self._tiles.pop().close()
        if isinstance(outcome, GeoToonError):
            self.offer_to_continue([j for j in self.queue.unfinished() if j.output == job.output])
            tell_fault(self._bar, outcome)
            return
        text = tr("Saved {}: {} engine, {}.").format(
            outcome.path.name, engine_name(outcome.style.engine), duration(outcome.seconds)
        )
        buttons = {
            tr("Compare"): self.compare_requested.emit,
            tr("Show folder"): opener(outcome.path.parent),
        }
        if not job.orphaned and (crs := straighter_crs(job.recipe.frame, QgsProject.instance())):
            straighten = partial(QgsProject.instance().setCrs, crs)
            offer = {tr("Show it in {}").format(crs.description()): straighten}
            tell(self._bar, tr("The map is in degrees, which stretch it sideways."), buttons=offer)
        tell_saved(self._bar, text, buttons, outcome.notices)
