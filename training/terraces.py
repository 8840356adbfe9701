"""Lays synthetic rows of houses over crops. Their long grey roofs are easily taken for streets."""

from __future__ import annotations

import numpy as np

from .disguises import ROOFS, shaded
from .places import Crop
from .sketches import BITS, IS_RIM, NO, RIM_METRES, YES
from .textures import Random, between, cast, grey, noise, paint, tinted, turned_axes

TILES = (1.3, 0.92, 0.78)


def add_terraces(crop: Crop, rng: Random) -> None:
    """Lay a few parallel rows, in place."""
    side = len(crop.pixels)
    across, along = (axis * crop.metres for axis in turned_axes(rng, side))
    sun = rng.normal(0, 4.5 / crop.metres, 2).clip(-24, 24)
    for row in rng.choice(4, rng.integers(1, 4), replace=False):
        y, x = across - (row - 1.5) * 30 + rng.normal(0, 3), along + rng.normal(0, 20)
        half_width, half_length = rng.uniform(4, 7), between(rng, 10, 55)
        inside = np.minimum(half_width - np.abs(y), half_length - np.abs(x))
        roof, ground = inside > 0, grey(crop.pixels)
        paint(crop.pixels, shaded(crop.pixels, rng, rng.uniform(0.25, 0.6)), cast(roof, sun), 0.6)
        light = _slopes(x, y, half_width, rng) + noise(rng, side, 2) * rng.uniform(0, 3)
        light += (ground - ground.mean()) * rng.uniform(0, 0.06)
        tint = rng.choice(ROOFS) if rng.random() < 0.85 else TILES
        paint(crop.pixels, tinted(light, tint * rng.normal(1, 0.015, 3)), roof, 0.55)
        crop.labels[roof] = BITS["building"], NO, NO
        crop.labels[np.abs(inside) < RIM_METRES / 2, IS_RIM] = YES


def _slopes(x: np.ndarray, y: np.ndarray, half_width: float, rng: Random) -> np.ndarray:
    """The lightness of two slopes, with a chimney, skylights and dormers for each house."""
    level, frontage = between(rng, 60, 150), rng.uniform(5, 8)
    house, within = np.divmod(x, frontage)
    own = rng.random((4, 64), np.float32)[:, house.astype(int) % 64]
    light = level * (1 + (own[0] - 0.5) * rng.uniform(0, 0.12))
    light = np.where(y > 0, light * rng.uniform(0.45, 0.9), light)
    light[np.abs(y) < 0.25] *= rng.uniform(0.9, 1.2)
    light[within < 0.4] *= rng.uniform(0.85, 1.1)
    for chance, size, colour in (
        (own[1], 0.45, level * rng.uniform(0.4, 1.3)),
        (own[2], 0.55, level * rng.uniform(1.2, 1.9)),
        (own[3], 1.3, level * rng.uniform(0.45, 1.1)),
    ):
        aside, down = rng.uniform(0.25, 0.75) * frontage, rng.uniform(-0.7, 0.7) * half_width
        thing = (np.abs(within - aside) < size) & (np.abs(y - down) < size)
        light[thing & (chance < rng.uniform(0.1, 0.9))] = colour
    return light
