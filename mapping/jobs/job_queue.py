"""Runs map jobs, one after another."""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from functools import partial
from pathlib import Path

from qgis.core import QgsMapLayer, QgsProject
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...stylize.errors import GeoToonError
from ...stylize.pipeline.destination import free_name, saving
from ...stylize.pipeline.job import Job, Result, Watcher, run_job, unwatched
from ...stylize.progress import Report
from ...stylize.raster.grid import Window
from ...stylize.raster.pixels import Pixels
from ..file_names import file_stem
from ..i18n import tr
from ..install.host import open_engine, request_for
from ..render.map_source import MapSource
from ..render.recipe import Recipe
from ..results.geotiff_sink import GeoTiffSink
from ..results.result_layers import add_result, output_folder, replace_result
from ..task import Task
from .estimate import learn_speed
from .memory import bounded_memory
from .unfinished import Replaced, Unfinished


def draw_map(
    source: MapSource,
    output: Path,
    report: Report,
    overwrite: bool = False,
    watch: Watcher = unwatched,
) -> Result:
    """Run the job loop from a map to a GeoTIFF. `watch` sees each finished tile."""
    recipe = source.recipe
    job = Job(request_for(recipe.style), output, overwrite, like=recipe.to_match)
    with bounded_memory() as tidy:

        def after_tile(window: Window, pixels: Pixels) -> None:
            watch(window, pixels)
            tidy()

        sink = partial(GeoTiffSink, recipe.frame)
        result = run_job(job, source, sink, open_engine, report, after_tile)
    if not result.reused_tiles:
        learn_speed(result.style, result.drawing_seconds, source.width * source.height)
    return result


class MapJob(QObject):
    """A recipe on its way to a layer. Its layers are copied at once, though it may have to wait."""

    tile_drawn = pyqtSignal(object, object)

    def __init__(self, job: Unfinished, project: QgsProject) -> None:
        super().__init__()
        self.recipe, self.output = recipe, output = job.recipe, job.output
        self.replaces = job.replaces.layer if job.replaces else ""
        """The id of the cartoon whose place this one takes."""
        self.orphaned = False
        """Its project has been closed, so the result does not belong in the one that is open."""
        self.record = record = replace(job, definitions={})
        source = MapSource(recipe, project, job.missing_layers(project), record.remember)
        self.copies, watch = source.copies, self.tile_drawn.emit

        def work(report: Report) -> Result:
            source.layers()
            with saving(output):
                record.save()
            return draw_map(source, output, report, watch=watch)

        self.task = Task(tr("GeoToon: {}").format(output.stem), work)
        self.task.cancelling.connect(source.cancel)


class JobQueue(QObject):
    """The jobs of the desktop. One runs at a time, since each uses the whole CPU or GPU."""

    started = pyqtSignal(MapJob)
    finished = pyqtSignal(MapJob, object)
    """Carries the `Result`, or the `GeoToonError`."""

    def __init__(self, project: QgsProject) -> None:
        super().__init__()
        self.jobs: deque[MapJob] = deque()
        self._project = project
        project.cleared.connect(self._orphan_jobs)

    def add(self, recipe: Recipe, replaces: QgsMapLayer | None = None) -> None:
        """Queue a recipe. If it was begun before, it continues.

        The cartoon that it `replaces` is left as it is until the new one is whole.
        """
        job = next((job for job in self.unfinished() if job.recipe == recipe), None)
        if job is None:
            name = file_stem(f"{recipe.title} {recipe.style.name}") + ".tif"
            folder = Path(replaces.source()).parent if replaces else output_folder(self._project)
            job = Unfinished(recipe, free_name(folder / name, {job.output for job in self.jobs}))
        old = Replaced(replaces.id(), replaces.source()) if replaces else None
        self._queue(replace(job, replaces=old))

    def resume(self, job: Unfinished) -> None:
        """Continue a job as it was last asked for, which an old offer to continue may not know."""
        self._queue(next((now for now in self.unfinished() if now.output == job.output), job))

    def unfinished(self) -> list[Unfinished]:
        queued = {job.output for job in self.jobs}
        return [job for job in Unfinished.all() if job.output not in queued]

    def close(self) -> None:
        self._project.cleared.disconnect(self._orphan_jobs)
        self.jobs.clear()

    def _queue(self, record: Unfinished) -> None:
        job = MapJob(record, self._project)
        job.task.succeeded.connect(self._end)
        job.task.failed.connect(self._end)
        self.jobs.append(job)
        if len(self.jobs) == 1:
            self._start()

    def _start(self) -> None:
        self.started.emit(self.jobs[0])
        self.jobs[0].task.start()

    def _end(self, outcome: Result | GeoToonError) -> None:
        job = self.jobs.popleft()
        # A job that a listener adds to an empty queue starts by itself.
        has_next, replaces = bool(self.jobs), job.record.replaces
        job.record.end()
        if isinstance(outcome, Result) and not job.orphaned:
            has_labels = bool(job.copies.labelled)
            if replaces and (old := replaces.find(self._project)) is not None:
                outcome = replace_result(self._project, old, outcome, job.recipe, has_labels)
            else:
                add_result(self._project, outcome, job.recipe, has_labels)
        self.finished.emit(job, outcome)
        if has_next:
            self._start()

    def _orphan_jobs(self) -> None:
        for job in self.jobs:
            job.orphaned = True
