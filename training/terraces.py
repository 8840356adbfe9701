"""Lays synthetic rows of houses over crops. Their long grey roofs are easily taken for streets.

A row may have a street in front and gardens behind. Its shaded slope and its shadow on that street
often have one colour, so the network must go by the ridge, the gutter and the gable ends.
"""

from __future__ import annotations

import numpy as np

from .disguises import ROOFS, shaded
from .places import Crop
from .sketches import BITS, IS_RIM, NO, RIM_METRES, YES
from .textures import Random, between, cast, noise, paint, tinted, turned_axes

TILES, BRICKS, LAWN = (1.3, 0.92, 0.78), (1.08, 0.98, 0.94), (0.85, 1.05, 0.7)
WITH_STREET, WITH_GARDENS = 0.6, 0.5


def add_terraces(crop: Crop, rng: Random) -> None:
    """Lay a few parallel rows, in place."""
    side = len(crop.pixels)
    across, along = (axis * crop.metres for axis in turned_axes(rng, side))
    sun, skylight = rng.normal(0, 6 / crop.metres, 2).clip(-30, 30), rng.uniform(0.22, 0.6)
    for row in rng.choice(4, rng.integers(1, 4), replace=False):
        y, x = across - (row - 1.5) * 33 + rng.normal(0, 2), along + rng.normal(0, 20)
        half_width, half_length = rng.uniform(3.8, 6.5), between(rng, 14, 70)
        frontage, front = rng.uniform(5, 8), rng.choice([-1, 1])
        if rng.random() < WITH_STREET:
            _add_street(crop, x, front * y - half_width - rng.uniform(0, 2), rng)
        if rng.random() < WITH_GARDENS:
            behind = np.where(np.abs(x) < half_length, -front * y - half_width, -1)
            _add_gardens(crop, x / frontage, behind, sun / 4, rng)
        inside = np.minimum(half_width - np.abs(y), half_length - np.abs(x))
        roof, shadow = inside > 0, cast(inside > 0, sun)
        light = _slopes(x, y, half_width, frontage, rng) + noise(rng, side, 2) * rng.uniform(0, 3)
        tint = rng.choice(ROOFS) if rng.random() < 0.85 else TILES
        paint(crop.pixels, tinted(light, tint * rng.normal(1, 0.015, 3)), roof, 0.55)
        away = roof & (y * y[shadow].sum() > 0)
        darkness = shadow + away * (1 if rng.random() < 0.55 else rng.uniform(0.15, 0.8))
        paint(crop.pixels, shaded(crop.pixels, rng, skylight), darkness, 0.6)
        crop.labels[roof] = BITS["building"], NO, NO
        crop.labels[np.abs(inside) < RIM_METRES / 2, IS_RIM] = YES


def _add_street(crop: Crop, x: np.ndarray, out: np.ndarray, rng: Random) -> None:
    """A street with parked cars, which begins where `out` is 0."""
    width, side = rng.uniform(6, 12), len(x)
    light = between(rng, 80, 165) + noise(rng, side, 12) * rng.uniform(1, 5) + noise(rng, side, 2)
    for kerb in (1.5, width - 1.5):
        light[np.abs(out - kerb) < 0.25] *= rng.uniform(0.85, 1.2)
    colours = tinted(light, BRICKS if rng.random() < 0.4 else (1, 1, 1.02))
    pitch, length, breadth = 5.8, 4.4, 1.8
    if rng.random() < 0.4:
        pitch, length, breadth = 2.7, 1.8, 4.4
    bay, within = np.divmod(x, pitch)
    own = rng.random((2, 64), np.float32)[:, bay.astype(int) % 64]
    lane = rng.choice([1.6, width - 1 - breadth])
    car = (own[0] < rng.random()) & (within < length) & (out > lane) & (out < lane + breadth)
    colours[car] = (30 + 215 * own[1][car] ** 2)[:, None] * (0.95, 1, 1.08)
    paint(crop.pixels, colours, street := (out > 0) & (out < width), 0.55)
    crop.labels[street] = BITS["paved"], YES, NO


def _add_gardens(
    crop: Crop, plots: np.ndarray, behind: np.ndarray, sun: np.ndarray, rng: Random
) -> None:
    """A lawn or a patio for each house, between fences."""
    depth, side = rng.uniform(6, 12), len(plots)
    plot, within = np.divmod(plots, 1)
    number = (2 * plot + (behind > depth / 2)).astype(int) % 64
    own = rng.random((2, 64), np.float32)[:, number]
    light = (60 + 90 * own[0]) * (1 + noise(rng, side, 3.5) * rng.uniform(0.08, 0.25))
    is_lawn = own[1] < rng.uniform(0.2, 0.8)
    colours = np.where(is_lawn[..., None], tinted(0.8 * light, LAWN), tinted(light, BRICKS))
    paint(crop.pixels, colours, gardens := (behind > 0) & (behind < depth), 0.55)
    fences = gardens & ((within < 0.1) | (behind > depth - 0.6))
    paint(crop.pixels, shaded(crop.pixels, rng, 0.35), cast(fences, sun) | fences, 0.6)
    crop.labels[gardens] = BITS["paved"], NO, NO
    crop.labels[gardens & is_lawn] = BITS["grass"], NO, NO


def _slopes(
    x: np.ndarray, y: np.ndarray, half_width: float, frontage: float, rng: Random
) -> np.ndarray:
    """The lightness of a roof in the sun, with chimneys, skylights, dormers and solar panels."""
    level = between(rng, 70, 155)
    house, within = np.divmod(x, frontage)
    own = rng.random((5, 64), np.float32)[:, house.astype(int) % 64]
    light = level * (1 + (own[0] - 0.5) * rng.uniform(0, 0.1))
    light[np.abs(y) < 0.25] *= rng.uniform(0.9, 1.2)
    light[np.abs(y) > half_width - 0.4] *= rng.uniform(0.9, 1.6)
    light[within < 0.4] *= rng.uniform(0.88, 1.08)
    for chance, size, colour, rim in (
        (own[1], 0.45, rng.uniform(0.4, 1.3), 1),
        (own[2], 0.55, rng.uniform(1.2, 2), 1),
        (own[3], 1.5, rng.uniform(0.5, 1.1), rng.uniform(1, 1.8)),
        (own[4], 1.7, rng.uniform(0.45, 0.8), 1),
    ):
        aside, down = rng.uniform(0.3, 0.7) * frontage, rng.uniform(-0.65, 0.65) * half_width
        apart = np.maximum(np.abs(within - aside), 1.3 * np.abs(y - down))
        thing = (apart < size) & (chance < rng.uniform(-0.2, 0.8))
        light[thing] = level * colour * np.where(apart[thing] > size - 0.4, rim, 1)
    return light
