"""Turns the odds of trees into single crowns, by Poisson-disc sampling from the largest down."""

from __future__ import annotations

import math
from functools import cache, reduce

import numpy as np

from ..raster.canvas import Canvas
from ..raster.grid import Window
from ..raster.pixels import Pixels
from ..raster.planes import extreme, pad
from .cover import STREET, Cover
from .scene import Look, Trees, chance, no_things, seed_at

SURE, BUILT = 128, 90
SMALLEST, LARGEST = 1.6, 5.2
"""The radius of a crown, in metres."""

OVERHANG = 0.9
"""How far a crown reaches past what was recognised, in pixels of the odds."""

SPACING = 1.34
"""No other crown has its middle within this many radii."""

MARGIN = 64
"""The pixels around a cell in which its neighbours' crowns are placed too, to leave them room."""

BATCH = 512
"""Most candidates are already covered, and are dropped this many at a time."""


def find_trees(
    odds: Pixels, pixels: Pixels, place: Window, cell: Window, metres: float, least: float
) -> np.ndarray:
    """The crowns in a cell, given a larger place. No radius is under `least` pixels."""
    near = Canvas(*cell).covering(MARGIN)
    halved = near.moved(-place.x, -place.y).halved().slices
    photo, odds = pixels[::2, ::2, :3][halved], odds[halved]
    wooded = (odds[..., Cover.TREE] > SURE) & (odds[..., STREET] < BUILT)
    if not wooded.any():
        return no_things(Trees)
    smallest = max(SMALLEST / metres, least) / 2
    largest = max(LARGEST / metres / 2, 1.45 * smallest)
    room = _depth(wooded, math.ceil(largest)) + np.float32(OVERHANG - 0.5)
    # A crown that is drawn larger than life must not hide a street or a house.
    built = reduce(np.maximum, (odds[..., band] for band in (Cover.BUILDING, Cover.PAVED, STREET)))
    crowded = extreme(built, max(round(0.7 * smallest) - 1, 0)) > BUILT
    row, column = np.nonzero(wooded & (room > 0.55 * smallest) & ~crowded)
    # Every other pixel is choice enough.
    row, column = (
        index[(row + column + (near.x + near.y) // 2) & 1 == 0] for index in (row, column)
    )
    seed = seed_at(column + near.x // 2, row + near.y // 2)
    radius = np.minimum(room[row, column], largest * (0.62 + 0.38 * chance(seed))).clip(smallest)

    # The top of a real crown is lighter than what surrounds it.
    green, size = photo[..., 1].astype(np.int32), 2 * round(largest / 2) + 1
    top = _box_sum(green, size) / size**2 - _box_sum(green, 3 * size) / (3 * size) ** 2
    rank = room[row, column].clip(0, 0.7 * largest) / largest + top[row, column] / 120
    order = np.argsort(-(rank + 0.1 * chance(seed, 1)), kind="stable")
    kept = order[_spaced(row[order], column[order], radius[order], wooded.shape)]

    row, column = row[kept], column[kept]
    rows, columns = (
        (index + np.arange(-2, 3)[:, None]).clip(0, side - 1)
        for index, side in zip((row, column), wooded.shape)
    )
    colours = photo[rows[:, None], columns].mean((0, 1)).T
    x = near.x + 2 * column + 0.5 + chance(seed[kept], 2)
    y = near.y + 2 * row + 0.5 + chance(seed[kept], 3)
    own = (x >= cell.x) & (x < cell.x + cell.width) & (y >= cell.y) & (y < cell.y + cell.height)
    look, height = np.full(len(x), Look.SEEN), np.zeros(len(x))
    table = np.column_stack([x, y, 2 * radius[kept], *colours, seed[kept], look, height])
    return np.round(table[own], 3)


def _depth(mask: np.ndarray, most: int) -> np.ndarray:
    """Each pixel's distance from the outside of a mask, up to a limit, which makes it quick."""
    squares = np.pad(mask, most) * np.int32(most * most)
    for _ in range(2):
        length = len(squares) - 2 * most
        shifted = (squares[most + n :][:length] + n * n for n in range(-most, most + 1))
        squares = reduce(np.minimum, shifted).T.copy()
    return np.sqrt(squares, dtype=np.float32)


def _box_sum(plane: np.ndarray, size: int) -> np.ndarray:
    """In whole numbers, so that no rounding depends on where the plane starts."""
    sums = pad(plane, size // 2 + 1)[:-1, :-1].cumsum(1, np.int32)
    sums = (sums[:, size:] - sums[:, :-size]).cumsum(0, np.int32)
    return sums[size:] - sums[:-size]


def _spaced(
    row: np.ndarray, column: np.ndarray, radius: np.ndarray, shape: tuple[int, ...]
) -> list[int]:
    """The candidates that are left when each in turn clears a disc around itself."""
    reach = np.rint(radius * SPACING * 2).astype(int)
    rim = int(reach.max(initial=0)) // 2 + 1
    width = shape[1] + 2 * rim
    memory = bytearray((shape[0] + 2 * rim) * width)
    taken = np.frombuffer(memory, bool)
    places, kept = (row + rim) * width + column + rim, []
    for start in range(0, len(places), BATCH):
        free = start + np.flatnonzero(~taken.take(places[start : start + BATCH]))
        for index, place, size in zip(free.tolist(), places[free].tolist(), reach[free].tolist()):
            if not memory[place]:
                kept.append(index)
                taken[place + _disc(size, width)] = True
    return kept


@cache
def _disc(diameter: int, width: int) -> np.ndarray:
    """The steps from a pixel to those around it, in a flattened plane."""
    steps = np.arange(-(diameter // 2), diameter // 2 + 1)
    return (steps[:, None] * width + steps)[np.hypot(steps[:, None], steps) <= diameter / 2]
