"""Traces the colours of the ground: a tile at a time at first, and then as one picture."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Callable, NamedTuple

import numpy as np

from ..engines.ink.colour import to_pixels, to_planes
from ..raster.canvas import Canvas
from ..raster.grid import TILE, Window
from ..raster.pixels import Pixels
from ..vector.shapes import Shapes, Sheet
from .tile_sketches import Sketch
from .tracing.borders import stacked
from .tracing.flat_regions import Regions, merge, patches

PRICE = 750.0
"""The squared error of colour, in levels of 255, that one pixel of border is worth."""

IN_TILES, AT_LAST = (1 / 64, 1 / 16, 1 / 6), (0.4, 1)
"""Shares of that. Within a tile, regions merge only so far that its border leaves no mark."""

ARTWORK_FINENESS = 2
"""A map is traced on so many times its pixels a side, as it has hairlines and small letters."""


class Divided(NamedTuple):
    """The regions of a tile."""

    colours: Pixels
    labels: np.ndarray
    regions: Regions


class GroundColours:
    """The regions of the whole picture."""

    def __init__(self, whole: Window, artwork: bool) -> None:
        self._fineness = fineness = ARTWORK_FINENESS if artwork else 1
        self.tile_side, self._price = TILE // fineness, PRICE * fineness
        shape = whole.height * fineness, whole.width * fineness
        # Until it is written to, an array of zeros takes no memory.
        self._labels, self._colours = np.zeros(shape, np.int32), np.zeros((*shape, 3), np.uint8)
        self._tiles: dict[Window, Regions] = {}

    def divide(self, sketch: Sketch) -> Divided:
        """Any thread may call this."""
        colours, seen, times = sketch.colours, sketch.seen, self._fineness
        if times > 1:
            finer = Canvas(0, 0, seen.shape[1] * times, seen.shape[0] * times, times, times)
            colours, seen = to_pixels(finer.crisp(to_planes(colours))), finer.smooth(seen)
        labels, regions = patches(colours, seen, times)
        into, regions = merge(regions, *np.multiply(IN_TILES, self._price))
        return Divided(colours, into[labels], regions)

    def add(self, window: Window, divided: Divided | None) -> None:
        if divided:
            colours, labels, regions = divided
            window = Window(*(size * self._fineness for size in window))
            before = sum(len(own.sums) for own in self._tiles.values())
            self._labels[window.slices], self._colours[window.slices] = labels + before + 1, colours
            first, second = regions.first + before, regions.second + before
            self._tiles[window] = regions._replace(first=first, second=second)

    def traced(self, each: Callable[..., Iterable]) -> Shapes | None:
        """The shapes, which may be asked for once. `each` is a `map` that shares out the work."""
        if not self._tiles:
            return None
        regions = Regions(*map(np.concatenate, zip(*self._tiles.values(), *self._seams())))
        regions = regions.joined(np.arange(len(regions.sums)))
        into, regions = merge(regions, *np.multiply(AT_LAST, self._price))
        into = np.append(np.int32(0), into + 1)
        for window in self._tiles:
            self._labels[window.slices] = into[self._labels[window.slices]]
        paths, order = stacked(self._labels, regions.colours, self._colours, self._fineness, each)
        del self._labels, self._colours
        (sheet := Sheet()).add_paths(paths, regions.colours[order] / 255)
        return sheet.in_order()

    def _seams(self) -> Iterator[Regions]:
        """The borders that lie between tiles."""
        for x, y, width, height in self._tiles:
            above = self._labels[max(y - 1, 0) : y + 1, x : x + width]
            beside = self._labels[y : y + height, max(x - 1, 0) : x + 1].T
            for pairs in above, beside:
                first, second = pairs[[0, -1]][:, pairs[0] > 0] - 1
                yield Regions(np.empty((0, 4)), first, second, np.ones(len(first), np.float32))
