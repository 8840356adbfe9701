"""Takes drawings into a tile set, and compresses their tiles while the engine paints the next."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Callable

from ..errors import SourceError
from ..pipeline.job import Watcher
from ..pipeline.loop import Drawing
from ..pipeline.source import Source
from ..raster.grid import Tiling
from ..raster.pixels import Pixels
from .cutting import Address, Cutter, encode
from .mbtiles import MBTiles
from .mercator import Level
from .pmtiles import PMTiles
from .site import ORIGINAL_ENCODING, Site
from .tile_set import Description, TileSet

ARCHIVES: dict[str, Callable[[Path], TileSet]] = {".pmtiles": PMTiles, ".mbtiles": MBTiles}

MOST_WAITING = 64
MOST_THREADS = 8

Adder = Callable[[Address, bytes], None]


def is_archive(output: Path) -> bool:
    """Whether a name asks for one file, and not for a folder."""
    return output.suffix.lower() in ARCHIVES


class TileWriter:
    """The container follows from the path's name. Only a folder takes tiles of the `original`."""

    def __init__(self, path: Path, encoding: str, original: bool) -> None:
        self.count = 0
        self._encoding = encoding
        self._tiles = (
            ARCHIVES[path.suffix.lower()](path) if is_archive(path) else Site(path, encoding)
        )
        self._original = (
            self._tiles.original if original and isinstance(self._tiles, Site) else None
        )
        self._pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS), "geotoon-encode")
        self._waiting: deque[tuple[Adder, Address, Future[bytes]]] = deque()

    def write(self, drawing: Drawing, before: Source, level: Level, watch: Watcher) -> None:
        """`before` is shown as the original, unless it has no imagery."""
        source = drawing.source
        cartoon, original = Cutter(level, drawing.output.whole.width // source.width), Cutter(level)
        parts = iter(Tiling(source.width, source.height) if before.has_imagery else ())
        with closing(drawing.tiles()) as tiles:
            for window, pixels in tiles:
                self.count += self._add(
                    self._tiles.add, cartoon.add(window, pixels), self._encoding
                )
                # An enlarged drawing has more parts than its source, and never fewer.
                if self._original and (part := next(parts, None)):
                    cut = original.add(part, before.overlay(part, before.read(part)))
                    self._add(self._original.add, cut, ORIGINAL_ENCODING)
                watch(window, pixels)

    def finish(self, description: Description) -> None:
        if not self.count:
            raise SourceError("There is nothing to draw: at these zooms, every pixel is nodata.")
        self._store(leaving=0)
        self._tiles.finish(description)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._tiles.close()

    def _add(self, add: Adder, tiles: Iterable[tuple[Address, Pixels]], encoding: str) -> int:
        begun = [(add, at, self._pool.submit(encode, tile, encoding)) for at, tile in tiles]
        self._waiting += begun
        self._store(leaving=MOST_WAITING)
        return len(begun)

    def _store(self, leaving: int) -> None:
        while len(self._waiting) > leaving:
            add, address, data = self._waiting.popleft()
            add(address, data.result())
