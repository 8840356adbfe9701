"""The pixels that a drawing is painted on, which may be finer than those it was made from."""

from __future__ import annotations

import math
from functools import reduce
from typing import NamedTuple

import numpy as np

from .grid import Window
from .planes import Floats, extreme


class Canvas(NamedTuple):
    """A rectangle whose corner is in the pixels of a tile, each of which spans `zoom` here."""

    left: float
    top: float
    width: int
    height: int
    zoom_x: float = 1.0
    zoom_y: float = 1.0

    @property
    def zoom(self) -> float:
        return math.sqrt(self.zoom_x * self.zoom_y)

    @property
    def is_crop(self) -> bool:
        """Whether its pixels are the tile's own."""
        return self.zoom_x == self.zoom_y == 1

    @property
    def columns(self) -> np.ndarray:
        """The middle of each column, in the tile's pixels, of which the first has its at 0.5."""
        return self.left + (np.arange(self.width) + 0.5) / self.zoom_x

    @property
    def rows(self) -> np.ndarray:
        return self.top + (np.arange(self.height) + 0.5) / self.zoom_y

    def covering(self, margin: int = 0, align: int = 1) -> Window:
        """The tile's pixels under and around the canvas, from a multiple of `align`."""
        x, y = ((math.floor(edge) - margin) // align * align for edge in (self.left, self.top))
        right = math.ceil(self.left + self.width / self.zoom_x) + margin
        bottom = math.ceil(self.top + self.height / self.zoom_y) + margin
        return Window(x, y, right - x, bottom - y)

    def within(self, window: Window) -> Canvas:
        """The same canvas on a tile that is cut from this one's."""
        return self._replace(left=self.left - window.x, top=self.top - window.y)

    def grown(self, margin: int) -> Canvas:
        """With more of its own pixels on every side."""
        left, top = self.left - margin / self.zoom_x, self.top - margin / self.zoom_y
        return Canvas(left, top, self.width + 2 * margin, self.height + 2 * margin, *self[4:])

    def halved(self) -> Canvas:
        """The same canvas on planes of half the tile's size."""
        return Canvas(self.left / 2, self.top / 2, *self[2:4], 2 * self.zoom_x, 2 * self.zoom_y)

    def smooth(self, planes: Floats, cubic: bool = False) -> Floats:
        """Planes of the tile, interpolated. Cubic keeps contours round, at twice the cost."""
        window, whole = self.covering(), Window(0, 0, planes.shape[-1], planes.shape[-2])
        if self.is_crop and window.intersect(whole) == self[:4]:
            return planes[(..., *window.slices)].copy()
        for axis, places in ((-1, self.columns), (-2, self.rows)):
            planes = _interpolate(planes, places - 0.5, axis, cubic)
        return planes

    def crisp(self, planes: Floats) -> Floats:
        """Planes of the tile, enlarged so that steps stay one pixel wide and slopes stay slopes.

        Each value is pushed away from the middle of its neighbours' range, and kept inside it.
        """
        if self.is_crop:
            return self.smooth(planes)
        low, high = extreme(planes, 1, np.minimum), extreme(planes, 1)
        middle = (low + high) / 2
        steep = self.smooth(middle + (planes - middle) * (0.3 + 0.9 * self.zoom), cubic=True)
        return np.minimum(np.maximum(steep, self.smooth(low), out=steep), self.smooth(high))


def _interpolate(planes: Floats, places: np.ndarray, axis: int, cubic: bool) -> Floats:
    before = np.floor(places + 1e-4).astype(np.intp)
    t = (places - before).astype(np.float32).reshape(-1, *[1] * (-1 - axis))

    def tap(offset: int) -> Floats:
        return planes.take(before + offset, axis, mode="clip")

    if t.max() < 1e-4:
        return tap(0)
    weights = {0: 1 - t, 1: t}
    if cubic:  # Catmull-Rom
        weights = {-1: -t * (1 - t) ** 2 / 2, 2: -t * t * (1 - t) / 2}
        weights.update({0: 1 + t * t * (1.5 * t - 2.5), 1: t * (0.5 + t * (2 - 1.5 * t))})
    return reduce(lambda a, b: np.add(a, b, out=a), (tap(n) * w for n, w in weights.items()))
