"""Rectangles of pixels, and how a picture is cut into them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..array_types import NDArray

TILE = 1024
"""The side of the tiles in which sources are read and results are written."""

SMALLER_TILES = 768, 512
"""For a picture too small to keep every core busy. Any smaller would be mostly margin."""

ALIGN = 64
"""Windows start at multiples of this, so that neighbours share one latent grid or pyramid."""

PYRAMID = 16
"""Pixels around a window start at multiples of this on the ground, so that halving agrees."""

STRIP = 8
"""Tiles are visited in vertical strips this wide, which bounds what must stay in memory."""


class Window(NamedTuple):
    """A rectangle of pixels."""

    x: int
    y: int
    width: int
    height: int

    def intersect(self, other: Window) -> Window:
        x, y = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        bottom = min(self.y + self.height, other.y + other.height)
        return Window(x, y, max(right - x, 0), max(bottom - y, 0))

    def moved(self, x: int, y: int) -> Window:
        return self._replace(x=self.x + x, y=self.y + y)

    def halved(self) -> Window:
        """On a grid of half the size, if it starts at even numbers."""
        return Window(*((size + 1) // 2 for size in self))

    @property
    def slices(self) -> tuple[slice, slice]:
        """Index this rectangle in an array that holds the whole picture."""
        return self.within(Window(0, 0, 0, 0))

    def within(self, outer: Window) -> tuple[slice, slice]:
        """Index this rectangle in an array that holds `outer`."""
        x, y = self.x - outer.x, self.y - outer.y
        return slice(y, y + self.height), slice(x, x + self.width)


def occupied(mask: NDArray[np.bool_], margin: int = 0) -> Window:
    """The rectangle that holds all of a mask, and as much of a margin as there is room for."""
    rows, columns = np.flatnonzero(mask.any(1)), np.flatnonzero(mask.any(0))
    if not len(rows):
        return Window(0, 0, 0, 0)
    x, y = int(columns[0]) - margin, int(rows[0]) - margin
    grown = Window(x, y, int(columns[-1]) + 1 + margin - x, int(rows[-1]) + 1 + margin - y)
    return grown.intersect(Window(0, 0, mask.shape[1], mask.shape[0]))


@dataclass(frozen=True)
class Layout:
    """The overlapping windows that an engine wants.

    Window k starts at k × (`size` − `overlap`), a multiple of `ALIGN`. In the middle of each
    overlap one window fades into the next over `feather` pixels; 0 is a hard cut, for engines
    that agree exactly there. The last window grows backwards to at least `least` pixels.
    """

    size: int = TILE
    overlap: int = 0
    feather: int = 0
    least: int = 0
    reach: int = 0
    """The pixels that the engine must see around a window, and does not paint."""

    @property
    def stride(self) -> int:
        return self.size - self.overlap


@dataclass(frozen=True)
class Axis:
    """A layout along the rows or the columns of one picture."""

    layout: Layout
    length: int

    def __len__(self) -> int:
        # A last sliver would be mostly the margin that it must see, so its neighbour takes it.
        length = self.length - min(2 * self.layout.reach, self.layout.size // 4)
        return max(1, -((self.layout.overlap - length) // self.layout.stride))

    def span(self, index: int) -> tuple[int, int]:
        """The start and size of a window."""
        start = index * self.layout.stride
        stop = self.length if index == len(self) - 1 else start + self.layout.size
        start = min(start, max(stop - self.layout.least, 0) // ALIGN * ALIGN)
        return start, stop - start

    def border(self, index: int) -> int:
        """Where a window takes over from the one before."""
        return index * self.layout.stride + self.layout.overlap // 2

    def weights(self, index: int, start: int, size: int) -> NDArray[np.float32]:
        """A window's share of each pixel in a range. The shares of a pixel add up to 1."""
        return self._past(index, start, size) - self._past(index + 1, start, size)

    def touching(self, start: int, size: int) -> list[int]:
        """The windows that have a share in a range."""
        first = max(0, (start - self.layout.size) // self.layout.stride)
        last = min(len(self) - 1, (start + size) // self.layout.stride)
        return [i for i in range(first, last + 1) if self.weights(i, start, size).any()]

    def _past(self, index: int, start: int, size: int) -> NDArray[np.float32]:
        """A ramp from 0 before the border at which window `index` takes over to 1 after it."""
        if index in (0, len(self)):
            return np.full(size, index == 0, np.float32)
        distance = np.arange(size, dtype=np.float32) + (start - self.border(index) + 0.5)
        return np.clip(distance / max(self.layout.feather, 1) + 0.5, 0, 1)


class Tiling:
    """A layout over a whole picture."""

    def __init__(self, width: int, height: int, layout: Layout = Layout()) -> None:
        self.columns = Axis(layout, width)
        self.rows = Axis(layout, height)

    def __len__(self) -> int:
        return len(self.columns) * len(self.rows)

    def __iter__(self) -> Iterator[Window]:
        for first in range(0, len(self.columns), STRIP):
            for row in range(len(self.rows)):
                for column in range(first, min(first + STRIP, len(self.columns))):
                    yield self.window(column, row)

    def shared_by(self, lanes: int) -> Tiling:
        """In smaller windows, if these leave half the lanes idle and can be cut anywhere."""
        tiling, layout = self, self.columns.layout
        for size in SMALLER_TILES:
            if (
                layout.reach
                and not layout.overlap
                and 2 * len(tiling) <= lanes
                and size < layout.size
            ):
                tiling = Tiling(self.columns.length, self.rows.length, replace(layout, size=size))
        return tiling

    def scattered(self) -> list[Window]:
        """Every window, in an order of which any beginning is spread over the whole picture."""
        windows = list(self)
        golden = (np.arange(len(windows)) * 0.6180339887498949) % 1
        return [windows[i] for i in np.argsort(np.argsort(golden))]

    def window(self, column: int, row: int) -> Window:
        (x, width), (y, height) = self.columns.span(column), self.rows.span(row)
        return Window(x, y, width, height)

    def touching(self, area: Window) -> list[tuple[int, int]]:
        """The column and row of each window that has a share in an area."""
        columns = self.columns.touching(area.x, area.width)
        return [(c, r) for r in self.rows.touching(area.y, area.height) for c in columns]
