"""Engines that live in worker processes."""

from __future__ import annotations

import queue
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Callable

from ...stylize.engines.contract import Engine, EngineRequest, Tile
from ...stylize.progress import Report, quiet
from ...stylize.raster.pixels import Pixels
from .messages import pack_request, pack_tile, unpack_info
from .process import WorkerProcess


class RemoteEngine:
    """The engine of one worker. `release` is called when the job is over."""

    def __init__(
        self,
        worker: WorkerProcess,
        request: EngineRequest,
        report: Report,
        release: Callable[[], None],
    ) -> None:
        self._worker, self._release = worker, release
        self.info = unpack_info(worker.call("open", pack_request(request), report=report).data)

    def paint(self, tile: Tile, report: Report = quiet) -> Pixels:
        return self._worker.call("paint", *pack_tile(tile), report).arrays[0]

    def close(self) -> None:
        self._release()


def open_in_own_worker(
    python: str, environment: Mapping[str, str] | None, request: EngineRequest, report: Report
) -> RemoteEngine:
    """Start an engine in a new worker, which ends with the job."""
    worker = WorkerProcess(python, environment)
    with ExitStack() as unless_it_starts:
        unless_it_starts.callback(worker.stop)
        engine = RemoteEngine(worker, request, report, worker.stop)
        unless_it_starts.pop_all()
    return engine


class EnginePool:
    """Several engines of one style, each tile going to whichever has a free lane."""

    def __init__(self, engines: Sequence[Engine]) -> None:
        self._engines = engines
        self._free: queue.SimpleQueue[Engine] = queue.SimpleQueue()
        for lane in range(max(engine.info.lanes for engine in engines)):
            for engine in engines:
                if lane < engine.info.lanes:
                    self._free.put(engine)
        devices = "; ".join(engine.info.device for engine in engines)
        self.info = replace(engines[0].info, lanes=self._free.qsize(), device=devices)

    def paint(self, tile: Tile, report: Report = quiet) -> Pixels:
        engine = self._free.get()
        try:
            return engine.paint(tile, report)
        finally:
            self._free.put(engine)

    def close(self) -> None:
        for engine in self._engines:
            engine.close()
