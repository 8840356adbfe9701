"""Turns the odds of trees into single crowns, by Poisson-disc sampling from the largest down."""

from __future__ import annotations

from functools import cache

import numpy as np
from scipy import ndimage

from ..raster.grid import Window
from ..raster.pixels import Pixels
from .cover import STREET, Cover
from .scene import Trees, chance, no_things, seed_at

SURE, BUILT = 128, 90
SMALLEST, LARGEST = 1.6, 5.2
"""The radius of a crown, in metres."""

OVERHANG = 0.9
"""How far a crown reaches past what was recognised, in pixels of the odds."""

SPACING = 1.34
"""No other crown has its middle within this many radii."""

MARGIN = 64
"""The pixels around a cell in which its neighbours' crowns are placed too, to leave them room."""


def find_trees(
    odds: Pixels, pixels: Pixels, place: Window, cell: Window, metres: float, least: float
) -> np.ndarray:
    """The crowns in a cell, given a larger place. No radius is under `least` pixels."""
    near = Window(
        cell.x - MARGIN, cell.y - MARGIN, cell.width + 2 * MARGIN, cell.height + 2 * MARGIN
    )
    photo = pixels[near.within(place)][::2, ::2, :3]
    odds = odds[
        Window(*(n // 2 for n in near.moved(-place.x, -place.y))).within(Window(0, 0, 0, 0))
    ]
    wooded = (odds[..., Cover.TREE] > SURE) & (odds[..., STREET] < BUILT)
    if not wooded.any():
        return no_things(Trees)
    smallest = max(SMALLEST / metres, least) / 2
    largest = max(LARGEST / metres / 2, 1.45 * smallest)
    room = ndimage.distance_transform_edt(np.pad(wooded, 1))[1:-1, 1:-1] + OVERHANG - 0.5
    # A crown that is drawn larger than life must not hide a street or a house.
    built = odds[..., [Cover.BUILDING, Cover.PAVED, STREET]].max(2) > BUILT
    crowded = ndimage.maximum_filter(built, 2 * round(0.7 * smallest) - 1)
    row, column = np.nonzero(wooded & (room > 0.55 * smallest) & ~crowded)
    seed = seed_at(column + near.x // 2, row + near.y // 2)
    radius = np.minimum(room[row, column], largest * (0.62 + 0.38 * chance(seed))).clip(smallest)

    # The top of a real crown is lighter than what surrounds it.
    green, size = photo[..., 1].astype(np.int32), 2 * round(largest / 2) + 1
    top = _box_sum(green, size) / size**2 - _box_sum(green, 3 * size) / (3 * size) ** 2
    rank = room[row, column].clip(0, 0.7 * largest) / largest + top[row, column] / 120
    order = np.argsort(-(rank + 0.1 * chance(seed, 1)), kind="stable")
    kept = order[_spaced(row[order], column[order], radius[order], wooded.shape)]

    row, column = row[kept], column[kept]
    colours = [
        _box_sum(photo[..., band].astype(np.int32), 5)[row, column] / 25 for band in range(3)
    ]
    x = near.x + 2 * column + 0.5 + chance(seed[kept], 2)
    y = near.y + 2 * row + 0.5 + chance(seed[kept], 3)
    own = (x >= cell.x) & (x < cell.x + cell.width) & (y >= cell.y) & (y < cell.y + cell.height)
    return np.round(np.column_stack([x, y, 2 * radius[kept], *colours, seed[kept]])[own], 3)


def _box_sum(plane: np.ndarray, size: int) -> np.ndarray:
    """In whole numbers, so that no rounding depends on where the plane starts."""
    sums = np.pad(plane, (size // 2 + 1, size // 2), "edge").cumsum(0, np.int32)
    sums = (sums[size:] - sums[:-size]).cumsum(1, np.int32)
    return sums[:, size:] - sums[:, :-size]


def _spaced(
    row: np.ndarray, column: np.ndarray, radius: np.ndarray, shape: tuple[int, ...]
) -> list[int]:
    """The candidates that are left when each in turn clears a disc around itself."""
    reach = np.rint(radius * SPACING * 2).astype(int)
    rim = int(reach.max(initial=0)) // 2 + 1
    memory = bytearray((shape[0] + 2 * rim) * (shape[1] + 2 * rim))
    taken = np.frombuffer(memory, bool).reshape(shape[0] + 2 * rim, -1)
    kept = []
    for index, place in enumerate(((row + rim) * taken.shape[1] + column + rim).tolist()):
        if not memory[place]:
            kept.append(index)
            disc, (y, x) = _disc(int(reach[index])), divmod(place, taken.shape[1])
            half = len(disc) // 2
            taken[y - half : y + half + 1, x - half : x + half + 1] |= disc
    return kept


@cache
def _disc(diameter: int) -> np.ndarray:
    steps = np.arange(-(diameter // 2), diameter // 2 + 1)
    return np.hypot(steps[:, None], steps) <= diameter / 2
