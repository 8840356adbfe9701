"""Sorts things into layers by their kind, without changing what hides what."""

from __future__ import annotations

import numpy as np

from ..vector.shapes import Layer, Shapes
from .placed_paths import PlacedPaths, rows, runs

CELL = 2


def in_tiers(shapes: Shapes, size: tuple[int, int]) -> list[tuple[Layer, Shapes]]:
    """From the lowest up. Where trees stand before houses and behind them, a kind has several.

    Kinds take turns, and each thing goes in the first turn of its kind that is not below anything
    that it overlaps and that was drawn before it.
    """
    kinds = list(dict.fromkeys(shapes.layer.tolist()))
    if len(runs(shapes.layer.tolist())) == len(kinds):
        return [(Layer(kind), rows(shapes, shapes.layer == kind)) for kind in kinds]
    low, high = PlacedPaths.of(shapes).bounds()
    things = runs(list(zip(shapes.depth.tolist(), shapes.layer.tolist())))
    starts, half = [thing.start for thing in things], shapes.width[:, None] / 2
    corners = np.minimum.reduceat(low - half, starts), np.maximum.reduceat(high + half, starts)
    boxes = (np.column_stack(corners) // CELL).clip(0).astype(int).tolist()
    reached = np.zeros((size[1] // CELL + 1, size[0] // CELL + 1), np.int16)
    tier = np.empty(len(shapes.depth), int)
    for thing, (left, top, right, bottom) in zip(things, boxes):
        cells = reached[top : bottom + 1, left : right + 1]
        least = int(cells.max(initial=0))
        own = least + (kinds.index(shapes.layer[thing.start]) - least) % len(kinds)
        cells[:] = tier[thing.start : thing.stop] = own
    return [(Layer(kinds[n % len(kinds)]), rows(shapes, tier == n)) for n in np.unique(tier)]
