"""The squares, fixed to the ground, in which a scene is worked out."""

from __future__ import annotations

import math
from itertools import product
from typing import Callable

import numpy as np

from ..analysis.cover import BANDS
from ..analysis.recognisers.odds import CELL, FEATHER
from ..raster.canvas import Canvas
from ..raster.grid import Layout, Tiling, Window
from ..raster.pixels import Pixels
from ..raster.planes import TINY
from ..raster.resampling import Grid, Ruler

_RISE = (np.arange(CELL // 2 + FEATHER, dtype=np.float32) + 0.5).clip(0, FEATHER)
WEIGHTS = np.outer(*[np.minimum(_RISE, _RISE[::-1])] * 2)[..., None]
"""The say of each of a feathered cell's odds."""


class Cells:
    """The cells over a recogniser's grid. Each is whole, even where it reaches past the picture."""

    def __init__(self, grid: Grid) -> None:
        self._whole, self.corner = grid.whole, (grid.columns.first, grid.rows.first)

    def all(self) -> list[Window]:
        x, y = (first % CELL for first in self.corner)
        tiling = Tiling(self._whole.width + x, self._whole.height + y, Layout(CELL))
        return [Window(cell.x - x, cell.y - y, CELL, CELL) for cell in tiling]

    def touching(self, area: Window) -> list[Window]:
        area = area.intersect(self._whole)
        x, y = (start - (start + first) % CELL for start, first in zip(area, self.corner))
        rows, columns = range(y, area.y + area.height, CELL), range(x, area.x + area.width, CELL)
        return [Window(left, top, CELL, CELL) for top, left in product(rows, columns)]

    def odds_window(self, cell: Window) -> Window:
        """Where a cell's odds lie, on the grid of half the size."""
        return cell.intersect(self._whole).halved()

    def feathered(self, cell: Window) -> Window:
        """A cell, and as far around it as its recognised odds have a say."""
        return Canvas(*cell).covering(FEATHER).intersect(self._whole)

    def join(self, window: Window, read: Callable[[Window], Pixels | None]) -> Pixels:
        """The odds in a window of the half grid, from those of its cells. Elsewhere they are 0."""
        odds = np.zeros((window.height, window.width, BANDS), np.uint8)
        for cell in self.touching(Window(*(2 * size for size in window))):
            if (part := read(cell)) is not None:
                held = self.odds_window(cell)
                shared = held.intersect(window)
                odds[shared.within(window)] = part[shared.within(held)]
        return odds

    def cross_fade(self, window: Window, read: Callable[[Window], Pixels | None]) -> Pixels:
        """`join` for `feathered` odds. Neighbours see different surroundings, and so disagree."""
        total = np.zeros((window.height, window.width, BANDS), np.float32)
        weights = np.zeros((window.height, window.width, 1), np.float32)
        for cell in self.touching(Canvas(*(2 * size for size in window)).covering(FEATHER)):
            if (part := read(cell)) is not None:
                held = self.feathered(cell).halved()
                shared = held.intersect(window)
                weight = WEIGHTS[shared.within(Canvas(*cell).covering(FEATHER).halved())]
                total[shared.within(window)] += part[shared.within(held)] * weight
                weights[shared.within(window)] += weight
        total /= np.maximum(weights, TINY)
        return np.rint(total, out=total).astype(np.uint8)


def half_grid(grid: Grid) -> Grid:
    """The grid on which the odds of another lie."""

    def halved(ruler: Ruler) -> Ruler:
        return Ruler(ruler.first // 2, math.ceil(ruler.length / 2), ruler.zoom / 2, ruler.phase / 2)

    return Grid(halved(grid.columns), halved(grid.rows))
