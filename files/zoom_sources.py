"""A file on the pixels of Web Mercator's zooms."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Callable

import numpy as np
import rasterio
from PIL import Image

from ..stylize.pipeline.source import Source
from ..stylize.progress import Report
from ..stylize.raster.grid import TILE, Layout, Tiling, Window
from ..stylize.raster.pixels import Pixels
from ..stylize.raster.resampling import Reader
from ..stylize.webmap.mercator import Level
from ..stylize.webmap.pyramid import WebMap
from .file_source import PlacedSource
from .warping import MERCATOR, Warp

if TYPE_CHECKING:
    from .guide_files import GuideFiles


class ZoomSource(Source):
    """One level of a file."""

    def __init__(self, file: PlacedSource, level: Level, read: Reader) -> None:
        self._file, self._read = file, read
        self.width, self.height = level.window[2:]
        self.ground, self.has_imagery = level.ground, file.has_imagery
        self.attribution, self.files = file.attribution, file.files
        self.value_range = file.value_range

    def read(self, window: Window) -> Pixels:
        return self._read(window)

    def notices(self) -> list[str]:
        return self._file.notices()


class _Spooled:
    """Keeps a level on disk, since the scene, the drawing and the next zoom all read it."""

    def __init__(self, read: Reader, level: Level, spool: IO[bytes]) -> None:
        self._read, self._tiling, self._spool = read, Tiling(*level.window[2:]), spool
        self._offsets: dict[Window, int | None] = {}

    def read(self, window: Window) -> Pixels:
        pixels = np.zeros((window.height, window.width, 4), np.uint8)
        for place in self._tiling.touching(window):
            tile = self._tiling.window(*place)
            if (offset := self._offset(tile)) is not None:
                shared = tile.intersect(window)
                rows, columns = shared.within(tile)
                self._spool.seek(offset + 4 * tile.width * rows.start)
                data = np.frombuffer(self._spool.read(4 * tile.width * shared.height), np.uint8)
                pixels[shared.within(window)] = data.reshape(-1, tile.width, 4)[:, columns]
        return pixels

    def _offset(self, tile: Window) -> int | None:
        """Where a tile's pixels lie, unless it is empty."""
        if tile not in self._offsets:
            pixels, self._offsets[tile] = self._read(tile), None
            if pixels[..., 3].any():
                self._offsets[tile] = self._spool.seek(0, os.SEEK_END)
                self._spool.write(pixels.tobytes())
        return self._offsets[tile]


@contextmanager
def zoom_sources(
    warp: Warp, plan: WebMap, guides: GuideFiles | None, report: Report, scratch: Path
) -> Iterator[Callable[[Level], Source]]:
    """The file is warped onto its native zoom and finer ones. Each lower zoom halves the next."""
    file, warped = warp.source, 0

    def warp_for_halving(level: Level, window: Window) -> Pixels:
        nonlocal warped
        report("Reading", warped / level.pixels)
        warped += window.width * window.height
        return warp.read(level, window, smooth=False)

    @cache
    def reader(zoom: int) -> Reader:
        level = Level.covering(plan.bounds, zoom)
        if not file.has_imagery:
            return file.read
        if zoom < warp.native:
            read = partial(_halved, reader(zoom + 1), Level.covering(plan.bounds, zoom + 1), level)
        else:
            read = partial(warp.read if zoom <= plan.zooms[-1] else warp_for_halving, level)
        return _Spooled(read, level, spool).read if zoom in plan.zooms else read

    def source_on(level: Level) -> Source:
        source = ZoomSource(file, level, reader(level.zoom))
        if guides:
            transform = rasterio.Affine.from_gdal(*level.geotransform)
            source.guides = guides.on(MERCATOR, transform, level.window[2:], level.ground.metres)
        return source

    with tempfile.TemporaryFile(dir=scratch) as spool:
        if file.has_imagery and plan.zooms[-1] < warp.native:
            # One tile of a low zoom may take minutes to read, so that is a stage of its own.
            for tile in Tiling(*plan.levels[-1].window[2:]):
                reader(plan.zooms[-1])(tile)
        yield source_on


def _halved(read: Reader, finer: Level, level: Level, window: Window) -> Pixels:
    """A window of a level, as the mean of the next one's pixels."""
    pixels = np.empty((window.height, window.width, 4), np.uint8)
    for piece in Tiling(window.width, window.height, Layout(TILE // 2)):
        wanted = Window(*(2 * size for size in piece.moved(*window[:2]).moved(*level.window[:2])))
        held = wanted.intersect(finer.window)
        doubled = np.zeros((wanted.height, wanted.width, 4), np.uint8)
        if held.width and held.height:
            doubled[held.within(wanted)] = read(held.moved(-finer.window.x, -finer.window.y))
        # Pillow weighs the colours by their alpha.
        halved = Image.fromarray(doubled).reduce(2)
        pixels[piece.within(window._replace(x=0, y=0))] = np.asarray(halved)
    return pixels
