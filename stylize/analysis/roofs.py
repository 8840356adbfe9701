"""Turns the odds of buildings into roofs with straight sides and square corners.

Each building takes the direction of its edges in the photo. It is then cut in two, again and
again, for as long as two rectangles fit it clearly better than one. All buildings go through
each step together.
"""

from __future__ import annotations

import numpy as np

from ..raster.grid import Window
from ..raster.pixels import Pixels
from .cover import RIM, Cover
from .scene import Roofs, no_things, seed_at
from .touching_buildings import SURE, separate_buildings

LEAST_MEAN_ODDS = 155
LEAST_SQUARE_METRES, LEAST_PIXELS = 9.0, 7
LEAST_HALF_WIDTH = 0.9
"""In metres."""

ROUNDS, CUTS = 5, 16
LEAST_GAIN, GAIN_PIXELS = 0.07, 4.0
"""A cut must save this share of a part's area, and this much more."""

NARROWEST_WING = 4.0
"""In pixels of the odds. A narrower strip is the blur of an edge."""

CHROMA_WEIGHT = 1 / 32**2
"""A cut is as welcome for parting two colours this many levels apart as for a better fit."""

LEAST_FILL = 0.62
"""A wing that is emptier than this would hide the street beside it, and is left to ink."""


def find_roofs(
    odds: Pixels, pixels: Pixels, place: Window, cell: Window, metres: float
) -> np.ndarray:
    """The buildings whose middles lie in a cell, given odds and pixels of a larger place."""
    labels = separate_buildings(odds[..., Cover.BUILDING], odds[..., RIM])
    row, column = np.divmod(np.flatnonzero(labels > 0), labels.shape[1])
    label = labels[row, column]
    count = np.bincount(label, minlength=1)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(label, values, minlength=1) / np.maximum(count, 1)

    x, y = 2 * mean(column) + 1 + place.x, 2 * mean(row) + 1 + place.y
    wanted = (x >= cell.x) & (x < cell.x + cell.width) & (y >= cell.y) & (y < cell.y + cell.height)
    wanted &= count >= max(LEAST_SQUARE_METRES / (2 * metres) ** 2, LEAST_PIXELS)
    wanted &= mean(odds[row, column, Cover.BUILDING]) > LEAST_MEAN_ODDS
    # Only a part of these is in sight.
    wanted[np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = False
    if not wanted.any():
        return no_things(Roofs)
    kept = wanted[label]
    row, column, building = row[kept], column[kept], (np.cumsum(wanted) - 1)[label[kept]]

    photo = _Photo(odds, pixels, row, column)
    points = np.stack([column, row]) + 0.5
    part = _cut_up(building, points, photo)
    parts = _Parts(part, points, photo)
    owner = np.zeros(len(parts.area), np.intp)
    owner[part] = building

    half = parts.half_sides * 2
    angle = parts.angle + np.pi / 2 * (half[1] > half[0])
    middle = 2 * parts.middle + np.array([[place.x], [place.y]])
    colour = parts.means(photo.colours * photo.lit) / parts.means(photo.lit[None])
    seed = seed_at(x[wanted], y[wanted])[owner]
    table = np.column_stack([*middle, half.max(0), half.min(0), angle, *colour, seed])
    fits = (parts.fill > LEAST_FILL) & (half.min(0) * metres > LEAST_HALF_WIDTH)
    return np.round(table[fits], 3)


class _Photo:
    """What the photo shows at each pixel of the buildings."""

    def __init__(self, odds: Pixels, pixels: Pixels, row: np.ndarray, column: np.ndarray) -> None:
        self.colours = pixels[2 * row, 2 * column, :3].T.astype(np.float64)
        red, green, blue = self.colours
        self.chroma = np.stack([red - green, (red + green) / 2 - blue])
        building = odds[..., Cover.BUILDING].copy()
        beside = [building[row + y, column + x] for y, x in ((0, 1), (1, 0), (0, -1), (-1, 0))]
        self.inner = (np.minimum.reduce(beside) > SURE) + 1e-3
        # The rim is mixed with the ground, and the sunny side shows the colour best.
        self.lit = (red + green + blue + 30) * self.inner
        shape = _fourfold(building, row, column)
        corners = (0, 0), (0, 1), (1, 0), (1, 1)
        green = pixels[..., 1].copy()
        edges = sum(_fourfold(green, 2 * row + y, 2 * column + x) for y, x in corners)
        self.direction = 0.25 * shape + edges


def _fourfold(plane: Pixels, row: np.ndarray, column: np.ndarray) -> np.ndarray:
    """Scharr's gradient at four times its angle, which is the same on all sides of a rectangle."""
    row, column = row.clip(1, len(plane) - 2), column.clip(1, plane.shape[1] - 2)
    pixel, width = row * plane.shape[1] + column, plane.shape[1]
    steps = np.add.outer(np.array([-width, 0, width]), [-1, 0, 1])
    around = plane.take(steps[..., None] + pixel).astype(np.float32)
    x, y = (
        3 * (change[0] + change[2]) + 10 * change[1]
        for change in (around[:, 2] - around[:, 0], around[2] - around[0])
    )
    real, imaginary, size = x * x - y * y, 2 * x * y, np.sqrt(x * x + y * y) + 1
    return np.stack([real * real - imaginary * imaginary, 2 * real * imaginary]) / (
        size * size * size
    )


class _Parts:
    """For each numbered set of pixels, the rectangle that has the same second moments."""

    def __init__(self, part: np.ndarray, points: np.ndarray, photo: _Photo) -> None:
        self._part, self.area = part, np.bincount(part)
        real, imaginary = self.means(photo.direction)
        self.angle = np.arctan2(imaginary, real) / 4
        self.middle = self.means(points)
        x, y = points - self.middle[:, part]
        cos, sin = np.cos(self.angle)[part], np.sin(self.angle)[part]
        self.own = np.stack([x * cos + y * sin, y * cos - x * sin])
        """Each pixel's place along the two sides of its rectangle."""
        self.half_sides = np.sqrt(3 * self.means(self.own**2) + 0.25)
        inside = (np.abs(self.own) < self.half_sides[:, part] + 0.3).all(0)
        self.fill = self.means(inside[None])[0] * self.area / (4 * self.half_sides.prod(0))

    def means(self, values: np.ndarray) -> np.ndarray:
        return np.stack([np.bincount(self._part, row) for row in values]) / self.area


def _cut_up(part: np.ndarray, points: np.ndarray, photo: _Photo) -> np.ndarray:
    """Number the pixels by wing."""
    for _ in range(ROUNDS):
        parts = _Parts(part, points, photo)
        slots = ((parts.own / parts.half_sides[:, part] * 0.42 + 0.5) * CUTS).astype(np.intp)
        slots = slots.clip(0, CUTS - 1)
        usual = parts.means(photo.chroma * photo.inner) / parts.means(photo.inner[None])
        chroma = (photo.chroma - usual[:, part]) * photo.inner
        values = np.vstack([np.ones(len(part)), parts.own, parts.own**2, chroma])
        gains = np.hstack([_gains(part * CUTS + slot, values, len(parts.area)) for slot in slots])
        axis, cut = np.divmod(gains.argmax(1), CUTS)
        worth_it = gains.max(1) > LEAST_GAIN * parts.area + GAIN_PIXELS
        if not worth_it.any():
            break
        beyond = worth_it[part] & (np.where(axis[part], slots[1], slots[0]) > cut[part])
        part = np.where(beyond, (np.cumsum(worth_it) - 1 + len(worth_it))[part], part)
    return part


def _gains(slot: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """Parts × cuts: the area that a cut after each slot saves, from running sums of moments."""
    sums = np.stack([np.bincount(slot, row, count * CUTS) for row in values])
    before = sums.reshape(len(values), count, CUTS).cumsum(2)
    whole = before[..., -1:]

    def cost(sums: np.ndarray) -> np.ndarray:
        means = sums / np.maximum(sums[0], 1)
        variances = (means[3:5] - means[1:3] ** 2).clip(0) + 1 / 12
        area = 12 * np.sqrt(variances.prod(0)) - CHROMA_WEIGHT * (sums[5:] * means[5:]).sum(0)
        return np.where(12 * variances.min(0) < NARROWEST_WING**2, np.inf, area)

    return np.nan_to_num(cost(whole), posinf=0) - cost(before) - cost(whole - before)
