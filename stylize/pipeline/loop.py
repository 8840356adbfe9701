"""The job loop: source → tiles → engine → blend. Every interface runs this one."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Generator
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial

import numpy as np

from ..analysis.tone import Tone, measure_tone
from ..engines.contract import EngineOpener, EngineRequest, Queued, Tile
from ..errors import Cancelled, SourceError
from ..progress import Report, quiet
from ..raster.grid import Tiling, Window
from ..raster.pixels import Pixels, with_alpha
from ..raster.resampling import Stretch, squared_size
from ..styles import DEFAULT_STYLE, load_style
from .blend import blend
from .source import SAMPLES, Mosaic, Source, check_size
from .store import TileStore, tile_digest

POLL_SECONDS = 0.1


class Drawing:
    """One source on its way through one engine. Close it to release the engine."""

    def __init__(
        self,
        source: Source,
        request: EngineRequest,
        open_engine: EngineOpener,
        report: Report = quiet,
        tone: Tone | None = None,
    ) -> None:
        check_size(source.width, source.height)
        self.source, self._mosaic, self._report = source, Mosaic(source), report
        self.tone = tone or survey(self._mosaic, report)
        self.style, self.notice = request.style, ""
        self._choose_treatment()
        size = source.width, source.height
        squared = squared_size(*size, source.aspect)
        self._to_engine, self._from_engine = Stretch(size, squared), Stretch(squared, size)
        request = replace(request, style=self.style, megapixels=squared[0] * squared[1] / 1e6)
        self.engine = Queued(open_engine(request, report))
        self.tiling = Tiling(*squared, self.engine.info.layout)
        self._stopped = threading.Event()
        self._progress: dict[Window, float] = {}
        self.reused: list[Window] = []

    def tiles(self, store: TileStore) -> Generator[tuple[Window, Pixels]]:
        """Yield each tile of the cartoon as RGBA, reading ahead to keep the engine busy."""
        lanes = self.engine.info.lanes
        painting: dict[Window, Future[None]] = {}
        waiting: deque[tuple[Window, Pixels, list[Future[None]]]] = deque()
        pool = ThreadPoolExecutor(lanes, "geotoon")

        def painted(window: Window) -> Pixels | None:
            return store.get(window) if window in painting else None

        def finish() -> tuple[Window, Pixels]:
            tile, alpha, futures = waiting.popleft()
            self._wait(futures)
            pixels = self._from_engine.read(partial(blend, self.tiling, painted), tile)
            pixels[..., 3] = alpha
            if not alpha.all():
                pixels.view(np.uint32)[alpha == 0] = 0
            return tile, self.source.overlay(tile, pixels)

        try:
            for tile in self._mosaic.tiles:
                places = self.tiling.touching(self._from_engine.needs(tile))
                windows = [self.tiling.window(*place) for place in places]
                for window in windows:
                    if window not in self._progress:
                        pixels = self._to_engine.read(self._mosaic.read, window)
                        empty = not pixels[..., 3].any()
                        self._progress[window] = float(empty)
                        if not empty:
                            painting[window] = pool.submit(self._paint, window, pixels, store)
                alpha = self._mosaic.tile(tile)[..., 3].copy()
                waiting.append((tile, alpha, [painting[w] for w in windows if w in painting]))
                if len(waiting) > lanes:
                    yield finish()
            while waiting:
                yield finish()
        finally:
            self._stopped.set()
            pool.shutdown(cancel_futures=True)

    def close(self) -> None:
        self.engine.close()

    def _choose_treatment(self) -> None:
        if self.style.treatment != "auto":
            self.tone = replace(self.tone, artwork=self.style.treatment == "map")
        if self.tone.artwork and self.style.engine != "ink":
            self.notice = (
                f"This is flat artwork, so the ink engine drew it as a map. To draw it with "
                f'{self.style.name} instead, set the treatment to "photo".'
            )
            self.style = load_style(DEFAULT_STYLE)

    def _paint(self, window: Window, pixels: Pixels, store: TileStore) -> None:
        def report(stage: str, fraction: float) -> None:
            if self._stopped.is_set():
                raise Cancelled("Cancelled.")
            self._progress[window] = fraction

        tile = Tile(pixels, window.x, window.y, self.tone)
        digest = tile_digest(tile, self.style, self.engine.info)
        if store.has(window, digest):
            self.reused.append(window)
        else:
            store.put(window, digest, with_alpha(self.engine.paint(tile, report)))
        self._progress[window] = 1.0

    def _wait(self, futures: list[Future[None]]) -> None:
        while True:
            done, running = wait(futures, POLL_SECONDS, FIRST_EXCEPTION)
            for future in done:
                future.result()
            self._report("Drawing", sum(self._progress.values()) / len(self.tiling))
            if not running:
                return


def survey(mosaic: Mosaic, report: Report = quiet) -> Tone:
    """Measure the tone of a whole picture from tiles spread over it."""
    samples: list[Pixels] = []
    for window in mosaic.tiles.scattered():
        report("Reading", len(samples) / min(SAMPLES, len(mosaic.tiles)))
        pixels = mosaic.tile(window)
        if pixels[..., 3].any():
            samples.append(pixels)
        if len(samples) == SAMPLES:
            break
    if not samples:
        raise SourceError("There is nothing to draw: every pixel in the area is nodata.")
    return measure_tone(samples)


def draw_in_memory(drawing: Drawing) -> Pixels:
    """Run a drawing to its end, close it, and return the whole cartoon as RGBA."""
    whole = Window(0, 0, drawing.source.width, drawing.source.height)
    cartoon = np.empty((whole.height, whole.width, 4), np.uint8)
    store = TileStore()
    try:
        for window, pixels in drawing.tiles(store):
            cartoon[window.within(whole)] = pixels
    finally:
        drawing.close()
        store.close()
    return cartoon
