"""Runs tiles through an engine in threads, and keeps what it paints."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from typing import Callable

from ..engines.contract import Engine, Tile
from ..engines.lanes import Queued
from ..errors import Cancelled
from ..progress import Report
from ..raster.grid import Window
from ..raster.pixels import Pixels, with_alpha
from .store import TileStore

POLL_SECONDS = 0.1


class Painter:
    """One engine and one layer of a store. A window that the store has is not painted again."""

    def __init__(self, engine: Engine, store: TileStore, digest: Callable[[Tile], str]) -> None:
        self._engine, self._store, self._digest = Queued(engine), store, digest
        self.lanes = self._engine.info.lanes
        self.reused: list[Window] = []
        self._pool = ThreadPoolExecutor(self.lanes, "geotoon")
        self._stopped = threading.Event()
        self._futures: dict[Window, Future[None] | None] = {}
        self._done = 0.0
        self._counting = threading.Lock()

    def __contains__(self, window: Window) -> bool:
        return window in self._futures

    def start(self, window: Window, tile: Tile | None) -> None:
        """Begin to paint a window. With no tile it is empty, and costs nothing."""
        self._futures[window] = self._pool.submit(self._paint, window, tile) if tile else None
        if tile is None:
            self._count(1.0)

    def wait(self, windows: Iterable[Window], report: Callable[[float], None]) -> None:
        """Until some windows are painted. `report` hears how many are, of all that were started."""
        futures = list(filter(None, map(self._futures.get, windows)))
        while True:
            done, running = wait(futures, POLL_SECONDS, FIRST_EXCEPTION)
            for future in done:
                future.result()
            report(self._done)
            if not running:
                return

    def painted(self, window: Window) -> Pixels | None:
        return self._store.get(window) if self._futures.get(window) else None

    def close(self) -> None:
        """Drop the work in hand, and release the engine. What was painted stays readable."""
        if not self._stopped.is_set():
            self._stopped.set()
            self._pool.shutdown(cancel_futures=True)
            self._engine.close()

    def _paint(self, window: Window, tile: Tile) -> None:
        counted = 0.0

        def count(fraction: float) -> None:
            nonlocal counted
            self._count(fraction - counted)
            counted = fraction

        def report(stage: str, fraction: float) -> None:
            if self._stopped.is_set():
                raise Cancelled("Cancelled.")
            count(fraction)

        digest = self._digest(tile)
        if self._store.has(window, digest):
            self.reused.append(window)
        else:
            self._store.put(window, digest, self.finished(tile, digest, report))
        count(1.0)

    def finished(self, tile: Tile, digest: str, report: Report) -> Pixels:
        """What is stored for a tile. Cartoons are RGBA, which NumPy copies fastest."""
        return with_alpha(self._engine.paint(tile, report))

    def _count(self, windows: float) -> None:
        with self._counting:
            self._done += windows
