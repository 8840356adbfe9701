"""Applies touch-ups to the things of a scene. `imposing` does so for the ground."""

from __future__ import annotations

import numpy as np

from ..analysis.scene import Buildings, Features, Figures, Look, Trees, unpack_colours
from .footprints import middles
from .roles import Role
from .tags import REPLACES


def corrected(
    figures: Figures, buildings: Figures, trees: np.ndarray
) -> tuple[Figures, np.ndarray]:
    """A touch-up removes or recolours the things whose middles it holds. Later ones win."""
    features, table, trees = Features(*figures.table.T), buildings.table.copy(), trees.copy()
    houses, crowns, places = Buildings(*table.T), Trees(*trees.T), middles(buildings.outlines)
    standing, growing = np.ones(len(table), bool), np.ones(len(trees), bool)
    colours, later = unpack_colours(features.colour), features.correction > 0
    for index in np.flatnonzero(features.correction):
        role, later[index] = features.role[index], False
        under, among = (figures.outlines.holds(index, points) for points in (places, trees[:, :2]))
        if features.correction[index] == REPLACES:
            # A touch-up that says "building" is one itself.
            is_touch_up = np.isin(houses.seed, [features.seed[index], *features.seed[later]])
            standing &= ~under | is_touch_up
            growing = np.where(among, role == Role.TREES, growing)
            under[:] = False
        if features.colour[index] >= 0:
            table[under, :3], houses.look[under] = colours[index], Look.GIVEN
            among &= role == Role.TREES
            trees[among, 3:6], crowns.look[among] = colours[index], Look.GIVEN
    return Figures(table, buildings.outlines).only(standing), trees[growing]
