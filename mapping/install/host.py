"""Starts engines for QGIS: NumPy ones in this process, all others in the warm worker."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from ...execution.pipe.process import POLL_SECONDS, WorkerProcess
from ...execution.pipe.remote import RemoteEngine, open_in_own_worker
from ...stylize.engines.contract import Engine, EngineRequest
from ...stylize.engines.registry import ENGINES, is_interactive, needs_torch, start_in_numpy
from ...stylize.errors import EngineError
from ...stylize.progress import Report, quiet
from ...stylize.raster.pixels import Pixels
from ...stylize.styles import Style
from .. import settings
from ..i18n import tr
from .environment import child_environment
from .home import engine_has_gpu, engine_python

IDLE_SECONDS = 300.0

SYSTEM_PYTHON = "/usr/bin/python3"
NUMPY_IS_THE_SYSTEMS = np.__file__.startswith("/usr/lib/python3/")
"""In Debian's and Ubuntu's QGIS, GSL's slow matrix product takes the place of NumPy's own."""


class WorkerHost:
    """Lends the one worker to one job at a time, and stops it when idle to free the GPU."""

    def __init__(self) -> None:
        self.worker: WorkerProcess | None = None
        self._lent = threading.Lock()
        self._idle = threading.Timer(IDLE_SECONDS, self.stop)

    @contextmanager
    def borrow(self, report: Report = quiet) -> Iterator[WorkerProcess]:
        self._take_turn(report)
        try:
            self._idle.cancel()
            if self.worker is None or not self.worker.ready(report):
                self.worker = _launch()
            yield self.worker
        finally:
            self._idle = threading.Timer(IDLE_SECONDS, self.stop)
            self._idle.daemon = True
            self._idle.start()
            self._lent.release()

    def stop(self) -> None:
        self._idle.cancel()
        if self.worker is not None:
            self.worker.stop()

    def stop_when_free(self, report: Report) -> None:
        """Let a running job finish first."""
        self._take_turn(report)
        self.stop()
        self._lent.release()

    def _take_turn(self, report: Report) -> None:
        while not self._lent.acquire(timeout=POLL_SECONDS):
            report(tr("Waiting for the engine"), 0.0)


HOST = WorkerHost()


def _launch() -> WorkerProcess:
    python = engine_python()
    if python is None:
        raise EngineError(
            tr("This needs GeoToon's engine; install it from Raster > GeoToon > Engine set-up.")
        )
    return WorkerProcess(python, child_environment())


def request_for(style: Style) -> EngineRequest:
    """A request for a style. The device and the cluster in the settings are for the worker."""
    if is_interactive(style):
        return EngineRequest(style)
    return EngineRequest(style, settings.DEVICE.get(), settings.SCHEDULER.get())


def open_engine(request: EngineRequest, report: Report = quiet) -> Engine:
    """Start an engine. Call it off the main thread: the worker may take minutes to be ready."""
    if not needs_torch(request, engine_has_gpu):
        if ENGINES[request.engine].multiplies_matrices and NUMPY_IS_THE_SYSTEMS:
            return open_in_own_worker(SYSTEM_PYTHON, child_environment(), request, report)
        return start_in_numpy(request, report)
    with ExitStack() as loan:
        worker = loan.enter_context(HOST.borrow(report))
        engine = RemoteEngine(worker, request, report, lambda: kept.close())
        kept = loan.pop_all()
    return engine


def train_in_worker(
    pictures: Sequence[Pixels], options: dict[str, Any], report: Report
) -> tuple[dict[str, Any], Sequence[Pixels]]:
    """The training step of a bake, which needs torch."""
    with HOST.borrow(report) as worker:
        answer = worker.call("train", options, pictures, report)
    return answer.data, answer.arrays
