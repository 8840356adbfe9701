"""Where pixels come from."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from ..engines.registry import Contents
from ..errors import SourceError
from ..guides.guide_layers import Guides
from ..raster.canvas import Canvas
from ..raster.grid import STRIP, TILE, Layout, Tiling, Window
from ..raster.ground import Ground
from ..raster.pixels import Pixels
from ..raster.resampling import Grid, Reader, Resampler, Ruler

MAX_PIXELS = 100_000_000_000
"""The largest job: about 1,000 km² at 10 cm."""

MAX_SIDE = 2**24
MOST_ENLARGEMENT = 16


class Source:
    """A picture that can be read in parts."""

    width: int
    height: int
    aspect: float = 1.0
    """A pixel's height on the ground over its width."""
    ground: Ground = Ground()
    least_boldness: float = 1.0
    """For "auto", where the pixels will be printed so small that lines would be too fine."""
    has_finer: bool = False
    """Whether `read_finer` may show more than the source's own pixels do."""
    value_range: tuple[float, ...] = ()
    """As in `Measurements`. A source that has one reads by whatever is put here."""
    attribution: str = ""
    placed: bool = True
    """Whether it has a place on the ground, which a plain photo has not."""
    files: tuple[Path, ...] = ()
    """What the pixels are read from, and so must not be written over."""
    guides: Guides | None = None
    has_imagery: bool = True
    """If not, its guides are all that there is to draw, and `read` gives only the alpha."""

    @property
    def contents(self) -> Contents:
        return Contents(self.has_imagery, self.guides is not None)

    def read(self, window: Window) -> Pixels:
        """RGBA pixels, transparent where there is no data."""
        raise NotImplementedError

    def read_finer(self, canvas: Canvas) -> Pixels:
        """A part of the picture on smaller, square pixels."""
        raise NotImplementedError

    def notices(self) -> list[str]:
        """Sentences on anything that was missing from what has been read."""
        return []

    def overlay(self, window: Window, cartoon: Pixels) -> Pixels:
        """Draw over the finished cartoon whatever must stay crisp, such as labels."""
        return cartoon


@dataclass
class ArraySource(Source):
    """RGBA pixels that are already in memory."""

    pixels: Pixels

    def __post_init__(self) -> None:
        self.height, self.width = self.pixels.shape[:2]

    def read(self, window: Window) -> Pixels:
        return self.pixels[window.within(Window(0, 0, self.width, self.height))]


class Mosaic:
    """Reads any window of a source by way of whole tiles, and keeps the recent ones.

    A map that is rendered twice with different extents differs in its pixels. Going through
    fixed tiles makes overlapping windows agree.
    """

    def __init__(self, read: Reader, width: int, height: int, side: int = TILE) -> None:
        self.tiles = Tiling(width, height, Layout(side))
        self.tile = lru_cache(maxsize=(2 * STRIP + 6) * (TILE // side) ** 2)(read)

    @classmethod
    def of(cls, source: Source) -> Mosaic:
        return cls(source.read, source.width, source.height)

    def on(self, before: Grid, after: Grid) -> Reader:
        """Reads the picture, which lies on one grid, on another."""
        read = partial(Resampler(before, after).read, self.read)
        if after.columns.zoom == after.rows.zoom == 1:
            return read
        # Windows overlap, and what they share is resampled once.
        return Mosaic(read, *after.whole[2:], TILE // 4).read

    def read(self, window: Window) -> Pixels:
        pixels = np.empty((window.height, window.width, 4), np.uint8)
        for place in self.tiles.touching(window):
            tile = self.tiles.window(*place)
            shared = tile.intersect(window)
            pixels[shared.within(window)] = self.tile(tile)[shared.within(tile)]
        return pixels


def grid_of(source: Source) -> Grid:
    """The source's own pixels."""
    return Grid(Ruler(source.ground.x, source.width), Ruler(source.ground.y, source.height))


def output_grid(source: Source, enlarge: float) -> Grid:
    """The result's pixels. Refuses a job that is too large."""
    if not 0 < enlarge <= MOST_ENLARGEMENT:
        raise SourceError(
            f"The enlargement must be above 0 and at most {MOST_ENLARGEMENT}, not {enlarge:g}."
        )
    check_size(source.width, source.height)
    grid = grid_of(source).enlarged(enlarge)
    check_size(grid.whole.width, grid.whole.height)
    return grid


def check_size(width: int, height: int, pixel_size: float = 0.0, unit: str = "") -> None:
    """Refuse an empty or absurd job. Given the pixel size, name one that would fit."""
    if width < 1 or height < 1:
        raise SourceError("The area is empty: it covers less than one pixel.")
    excess = max((width * height / MAX_PIXELS) ** 0.5, max(width, height) / MAX_SIDE)
    if excess > 1:
        # Two significant digits round down by at most 5%.
        fit = float(f"{(pixel_size or 1) * excess * 1.06:.2g}")
        remedy = f"{fit:g} {unit} per pixel" if pixel_size else f"pixels {fit:g} times as large"
        raise SourceError(
            f"The job is {width:,} × {height:,} pixels, past the limit of "
            f"{MAX_PIXELS // TILE**2:,} tiles; choose a smaller area, or {remedy} or coarser."
        )
