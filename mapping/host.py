"""Starts engines for QGIS: NumPy ones in this process, all others in the warm worker."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ..stylize.engine import Engine, EngineRequest, Report, quiet
from ..stylize.errors import EngineError
from ..stylize.ink import InkEngine
from ..stylize.pipe.process import POLL_SECONDS, WorkerProcess
from ..stylize.pipe.remote import RemoteEngine
from ..stylize.styles import InkStyle, Style
from . import settings
from .i18n import tr
from .install import child_environment, engine_python

IDLE_SECONDS = 300.0


class WorkerHost:
    """Lends the one worker to one job at a time, and stops it when idle to free the GPU."""

    def __init__(self) -> None:
        self.worker: WorkerProcess | None = None
        self._lent = threading.Lock()
        self._idle = threading.Timer(IDLE_SECONDS, self.stop)

    @contextmanager
    def borrow(self, report: Report = quiet) -> Iterator[WorkerProcess]:
        while not self._lent.acquire(timeout=POLL_SECONDS):
            report(tr("Waiting for the engine"), 0.0)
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


HOST = WorkerHost()


def _launch() -> WorkerProcess:
    python = engine_python()
    if python is None:
        raise EngineError(
            tr("This needs the diffusion engine; install it from Raster > GeoToon > Engine set-up.")
        )
    return WorkerProcess(python, child_environment())


def request_for(style: Style) -> EngineRequest:
    """A request for the device and the cluster in the user's settings."""
    scheduler = settings.SCHEDULER.get() if style.engine == "diffusion" else ""
    return EngineRequest(style, settings.DEVICE.get(), scheduler)


def open_engine(request: EngineRequest, report: Report = quiet) -> Engine:
    """Start an engine. Call it off the main thread: the worker may take minutes to be ready."""
    if isinstance(request.style, InkStyle):
        return InkEngine(request.style)
    with ExitStack() as loan:
        worker = loan.enter_context(HOST.borrow(report))
        engine = RemoteEngine(worker, request, report, lambda: kept.close())
        kept = loan.pop_all()
    return engine
