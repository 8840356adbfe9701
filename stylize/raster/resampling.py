"""Shows the engine square ground pixels, so that a round pond is drawn round in any CRS."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Callable

import numpy as np

from .grid import Window
from .pixels import Pixels

Reader = Callable[[Window], Pixels]

TOLERANCE = 1.05
MAX_STRETCH = 6.0
"""Reached at 80° of latitude. The work grows with the stretch, which is endless at a pole."""


def pixel_aspect(geotransform: Sequence[float], width: int, height: int, degrees: bool) -> float:
    """A pixel's height over its width on the ground, at the middle of a raster."""
    _, x_by_column, x_by_row, top, y_by_column, y_by_row = geotransform
    latitude = top + y_by_column * width / 2 + y_by_row * height / 2
    east = max(math.cos(math.radians(latitude)), 1e-6) if degrees else 1.0
    return math.hypot(x_by_row * east, y_by_row) / math.hypot(x_by_column * east, y_by_column)


def squared_size(width: int, height: int, aspect: float) -> tuple[int, int]:
    """The size at which pixels are square on the ground. The coarser axis is enlarged."""
    if aspect > TOLERANCE:
        return width, round(height * min(aspect, MAX_STRETCH))
    if aspect < 1 / TOLERANCE:
        return round(width / max(aspect, 1 / MAX_STRETCH)), height
    return width, height


@dataclass(frozen=True)
class Stretch:
    """Resamples between two sizes that differ along one axis at most, a window at a time."""

    before: tuple[int, int]
    after: tuple[int, int]

    def needs(self, window: Window) -> Window:
        """The part of the picture before stretching that a window depends on."""
        if self.before == self.after:
            return window
        taps, _ = self._taps(window)
        start, size = int(taps.min()), int(np.ptp(taps)) + 1
        if self._axis:
            return window._replace(y=start, height=size)
        return window._replace(x=start, width=size)

    def read(self, read: Reader, window: Window) -> Pixels:
        """Resample with a triangle filter. Transparent pixels lend no colour."""
        pixels = read(self.needs(window))
        if self.before == self.after:
            return pixels
        taps, weights = self._taps(window)
        lines = (pixels if self._axis else pixels.swapaxes(0, 1)).astype(np.float32)
        lines[..., :3] *= lines[..., 3:]
        mixed = np.zeros((taps.shape[1], *lines.shape[1:]), np.float32)
        for tap, weight in zip(taps - taps.min(), weights):
            mixed += lines[tap] * weight[:, None, None]
        mixed[..., :3] /= np.maximum(mixed[..., 3:], 1e-6)
        result = np.rint(mixed).astype(np.uint8)
        return np.ascontiguousarray(result if self._axis else result.swapaxes(0, 1))

    @property
    def _axis(self) -> int:
        """0 to stretch along x, 1 along y."""
        return int(self.before[1] != self.after[1])

    def _taps(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        axis = self._axis
        step = self.before[axis] / self.after[axis]
        radius = max(step, 1.0)
        centres = (window[axis] + np.arange(window[axis + 2]) + 0.5) * step - 0.5
        reach = math.ceil(radius)
        taps = np.floor(centres).astype(int) + np.arange(1 - reach, reach + 1)[:, None]
        weights = np.maximum(1 - np.abs(taps - centres) / radius, 0)
        return taps.clip(0, self.before[axis] - 1), (weights / weights.sum(0)).astype(np.float32)
