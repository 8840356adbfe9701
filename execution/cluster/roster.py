"""Admits Dask workers to a job: same version, same models, and the files that they lack."""

from __future__ import annotations

import pkgutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import distributed
from distributed import Client, Future, TimeoutError

from ...stylize.engines.contract import EngineInfo, EngineRequest
from ...stylize.errors import EngineError, ModelError
from ...stylize.progress import Report
from ...stylize.version import VERSION
from ..pipe.messages import pack_request
from . import tasks
from .model_upload import ModelUpload

DASK_VERSION = "distributed:__version__"
CHUNK = 2**25
POLL_SECONDS = 0.2
REFRESH_SECONDS = 1.0
PATIENCE_SECONDS = 60.0
"""How long a job waits when the cluster has no worker."""


class Roster:
    """The workers that may paint this job's tiles. Newcomers join while it runs."""

    def __init__(self, client: Client, request: EngineRequest) -> None:
        self._client = client
        with _reading_models():
            upload = ModelUpload(request.style)
        self._files = upload.files
        self.request = {**pack_request(replace(request, scheduler="")), "style": upload.style}
        self._check_dask(
            "the scheduler", client.run_on_scheduler(pkgutil.resolve_name, DASK_VERSION)
        )
        self.admitted: dict[str, EngineInfo] = {}
        self._fingerprints: set[str] = set()
        self._lock = threading.Lock()
        self._refreshed = -REFRESH_SECONDS

    def workers(self, report: Report) -> list[str]:
        """The admitted workers that are alive. Waits a while if there is none."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            # While one thread admits a newcomer, the others go on with the workers they have.
            if self._lock.acquire(blocking=False):
                try:
                    self._refresh(report)
                finally:
                    self._lock.release()
            else:
                deadline = time.monotonic() + PATIENCE_SECONDS
            if workers := list(self.admitted):
                return workers
            if time.monotonic() > deadline:
                raise EngineError("The cluster has no workers; start one, then run the job again.")
            report("Waiting for workers", 0.0)
            time.sleep(POLL_SECONDS)

    def _refresh(self, report: Report) -> None:
        if time.monotonic() - self._refreshed < REFRESH_SECONDS:
            return
        alive = self._client.nthreads()
        self.admitted = {w: info for w, info in self.admitted.items() if w in alive}
        starting = {}
        for worker in alive.keys() - self.admitted.keys():
            # A worker that is lost on its way in is simply not admitted.
            with suppress(OSError, KeyError):
                self._check_version(worker)
                self._send_files(worker, report)
                starting[worker] = self._client.submit(
                    tasks.start, self.request, workers=[worker], pure=False
                )
        for worker, future in starting.items():
            while not finishes_soon(future) and worker in self._client.nthreads():
                report("Loading the models on the cluster", 0.0)
            if future.done():
                self._admit(worker, future.result())
        self._refreshed = time.monotonic()

    def _admit(self, worker: str, info: EngineInfo) -> None:
        if self._fingerprints - {info.fingerprint}:
            raise EngineError(
                f"The worker {worker} has other model weights than the rest; pin each model's "
                "revision in the style, or clear that worker's model cache."
            )
        self._fingerprints.add(info.fingerprint)
        self.admitted = {**self.admitted, worker: info}

    def _check_version(self, worker: str) -> None:
        # A function of the standard library runs even where GeoToon is missing.
        name = "geotoon.stylize.version:VERSION"
        try:
            found = self._client.run(pkgutil.resolve_name, name, workers=[worker])[worker]
        except ImportError:
            found = "not installed"
        if found != VERSION:
            raise EngineError(
                f"GeoToon is {VERSION} here but {found} on the worker {worker}; "
                "install the same version on every machine."
            )
        found = self._client.run(pkgutil.resolve_name, DASK_VERSION, workers=[worker])[worker]
        self._check_dask(f"the worker {worker}", found)

    def _check_dask(self, machine: str, found: str) -> None:
        """Dask itself only warns, in a log that QGIS hides, and then fails obscurely."""
        if found != distributed.__version__:
            raise EngineError(
                f"Dask is {distributed.__version__} here but {found} on {machine}; run "
                f'pip install "distributed=={distributed.__version__}" on every machine.'
            )

    def _send_files(self, worker: str, report: Report) -> None:
        for name, file in self._files.items():
            with _reading_models():
                size = file.stat().st_size
            if self._client.run(tasks.holds, name, size, workers=[worker])[worker]:
                continue
            for offset in range(0, size or 1, CHUNK):
                report(f"Sending {file.name}", offset / (size or 1))
                with _reading_models(), file.open("rb") as stream:
                    stream.seek(offset)
                    piece = stream.read(CHUNK)
                self._client.run(tasks.receive, name, offset, piece, workers=[worker])


@contextmanager
def _reading_models() -> Iterator[None]:
    """A bare `OSError` would pass for a lost worker."""
    try:
        yield
    except OSError as error:
        raise ModelError(
            f"Cannot read {error.filename or 'a model'} ({error.strerror}); check its path in the "
            "style, and its permissions."
        ) from error


def finishes_soon(future: Future) -> bool:
    """Wait a moment for a task, so that the caller can report and be cancelled meanwhile."""
    with suppress(TimeoutError):
        future.exception(POLL_SECONDS)
    return future.done()
