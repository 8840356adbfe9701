"""Textures that are fixed to the ground, so that they continue across tiles and sheets."""

from __future__ import annotations

import hashlib
from functools import lru_cache
from itertools import product

import numpy as np

from ...raster.canvas import Canvas
from ...raster.planes import Floats
from ..contract import Tile

PERIOD = 512
LEAF = 8
"""The spacing of clumps of leaves, in pixels."""

WAVER = 24, 60


def _random(seed: str, *shape: int) -> Floats:
    """Uniform numbers from 0 to 1 that are the same under every version of NumPy."""
    data = hashlib.shake_128(seed.encode()).digest(int(np.prod(shape)))
    return np.frombuffer(data, np.uint8).reshape(shape) / 255


def _standard(values: Floats) -> Floats:
    return ((values - values.mean()) / values.std()).astype(np.float32)


@lru_cache
def _clouds(finest: float, coarsest: float, period: int) -> Floats:
    frequency = np.hypot(np.fft.fftfreq(period)[:, None], np.fft.rfftfreq(period))
    spectrum = np.exp(-((frequency * finest) ** 2)) / (frequency + 1 / coarsest) ** 1.5
    white = _random(f"{finest} {coarsest}", period, period)
    return _standard(np.fft.irfft2(np.fft.rfft2(white) * spectrum, white.shape))


@lru_cache
def _domes() -> Floats:
    cells = PERIOD // 2 // LEAF
    jitter = _random("domes", 2, cells, cells)
    inside = (np.indices((cells * LEAF,) * 2) % LEAF + 0.5) / LEAF
    nearest = np.full(inside.shape[1:], np.inf)
    for shift in product((-1, 0, 1), repeat=2):
        centres = np.roll(jitter, shift, (1, 2)) - np.reshape(shift, (2, 1, 1))
        apart = centres.repeat(LEAF, 1).repeat(LEAF, 2) - inside
        nearest = np.minimum(nearest, (apart**2).sum(0))
    return _standard(-nearest)


class Paper:
    """The part of an endless sheet that lies under one tile."""

    def __init__(self, tile: Tile) -> None:
        height, width = tile.pixels.shape[:2]
        self._rows = tile.ground.y + np.arange(height)
        self._columns = tile.ground.x + np.arange(width)

    def clouds(self, finest: float, coarsest: float, period: int = PERIOD) -> Floats:
        """Noise of deviation 1 with features between two sizes, in pixels."""
        return self._lay(_clouds(finest, coarsest, period))

    def domes(self) -> Floats:
        """Round bumps of deviation 1, packed like the crowns of a wood."""
        return self._lay(_domes())

    def stripes(self, spacing: int, slant: int, canvas: Canvas) -> Floats:
        """Wavering diagonal stripes: the distance from the middle of the nearest."""
        down = (canvas.rows - 0.5 + self._rows[0] % spacing).astype(np.float32)
        across = (canvas.columns - 0.5 + self._columns[0] % spacing).astype(np.float32)
        phase = down[:, None] + slant * across + 0.5 * canvas.smooth(self.clouds(*WAVER))
        return np.abs(phase - np.rint(phase / spacing) * spacing) * 0.5**0.5

    def _lay(self, pattern: Floats) -> Floats:
        return pattern.take(self._columns % len(pattern), 1).take(self._rows % len(pattern), 0)
