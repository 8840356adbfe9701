"""Applies touch-ups to the things of a scene. `imposing` does so for the ground."""

from __future__ import annotations

import numpy as np
from shapely.geometry import JOIN_STYLE
from shapely.geometry.base import BaseGeometry
from shapely.ops import unary_union

from ..analysis.scene import Buildings, Features, Figures, Look, Trees, unpack_colours
from ..vector.outlines import Outlines
from .geometries import outlines_of, polygon_of
from .roles import Role
from .tags import REPLACES

MOST, LITTLE = 0.5, 0.12
"""A touch-up over most of a building takes it all, and one over little of it only grazes it."""

SLIVER = 2.0
"""What is left of a building that was cut must be twice this wide, in pixels."""


def corrected(
    figures: Figures, buildings: Figures, trees: np.ndarray
) -> tuple[Figures, np.ndarray]:
    """A touch-up removes, cuts or recolours the things under it. Later ones win."""
    features, trees = Features(*figures.table.T), trees.copy()
    buildings = Figures(buildings.table.copy(), buildings.outlines)
    colours = unpack_colours(features.colour)
    # A touch-up that says "building" is among the buildings already, as are the later ones.
    later = (features.correction > 0) & (features.role == Role.BUILDINGS)
    for index in np.flatnonzero(features.correction).tolist():
        role, shape = features.role[index], _valid(figures.outlines, index)
        seeds = Buildings(*buildings.table.T).seed
        shared, areas = _overlaps(shape, buildings.outlines, ~np.isin(seeds, features.seed[later]))
        among, later[index] = figures.outlines.holds(index, trees[:, :2]), False
        if features.correction[index] == REPLACES:
            if role == Role.BUILDINGS and (own := seeds == features.seed[index]).any():
                _inherit(buildings.table, own, shared, areas)
                if features.colour[index] >= 0:
                    _recolour(buildings.table, own, colours[index])
            buildings = _cleared(buildings, shape, shared / areas)
        elif features.colour[index] >= 0:
            # A dab of the brush colours the whole roof, with all its wings.
            is_dabbed = np.isin(seeds, seeds[shared > MOST * shape.area])
            _recolour(buildings.table, is_dabbed | (shared > MOST * areas), colours[index])
        if role != Role.TREES and features.correction[index] == REPLACES:
            trees = trees[~among]
        elif role == Role.TREES and features.colour[index] >= 0:
            trees[among, 3:6], Trees(*trees.T).look[among] = colours[index], Look.GIVEN
    return buildings, trees


def uncovered(figures: Figures) -> Figures:
    """Features, with each touch-up cut back to what later ones leave of it.

    Water, roads and land are each drawn in their own turn, which cannot say who wins.
    """
    features = Features(*figures.table.T)
    own = np.flatnonzero(features.correction)
    low, high = (edge[own] for edge in figures.outlines.bounds())
    hides = (features.correction[own] == REPLACES) | (features.colour[own] >= 0)
    is_over = np.triu(((low[:, None] < high) & (high[:, None] > low)).all(2), 1) & hides
    if not is_over.any():
        return figures
    parts = [figures.only(features.correction == 0)]
    for index, later in zip(own.tolist(), is_over):
        over = unary_union([_valid(figures.outlines, other) for other in own[later].tolist()])
        if (shape := _valid(figures.outlines, index)).intersects(over):
            parts.append(_reshaped(figures, index, shape.difference(over)))
        else:
            parts.append(figures.only(np.arange(len(figures.table)) == index))
    return Figures.joined(parts)


def buildings_under(shape: BaseGeometry, buildings: Outlines) -> np.ndarray:
    """The buildings that lie mostly in a shape, or that it lies mostly on."""
    shared, areas = _overlaps(shape, buildings, np.ones(len(buildings), bool))
    return shared > MOST * np.minimum(areas, shape.area)


def _reshaped(figures: Figures, index: int, shape: BaseGeometry) -> Figures:
    """One figure's row, for each polygon of another shape."""
    outlines = outlines_of([shape])
    rows = np.repeat(figures.table[[index]], len(outlines), 0)
    return Figures(rows, outlines.at(outlines.points.round(3)))


def _valid(outlines: Outlines, figure: int) -> BaseGeometry:
    polygon = polygon_of(outlines, figure)
    return polygon if polygon.is_valid else polygon.buffer(0)


def _overlaps(
    shape: BaseGeometry, outlines: Outlines, wanted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The area that each of some figures shares with a shape, and the areas of all."""
    shared, (low, high) = np.zeros(len(wanted)), outlines.bounds()
    if not shape.is_empty:
        near = wanted & ((high > shape.bounds[:2]) & (low < shape.bounds[2:])).all(1)
        for figure in np.flatnonzero(near).tolist():
            shared[figure] = _valid(outlines, figure).intersection(shape).area
    return shared, outlines.areas().clip(1e-9)


def _inherit(table: np.ndarray, own: np.ndarray, shared: np.ndarray, areas: np.ndarray) -> None:
    """A building that is drawn over another keeps its height and its kind, in place."""
    # One of the very same shape has the same seed, and cannot be told from it.
    table[own] = table[own].max(0)
    if shared.max() > MOST * areas[own].sum():
        buildings, replaced = Buildings(*table.T), shared.argmax()
        buildings.height[own] = buildings.height[replaced]
        buildings.kind[own] = buildings.kind[replaced]


def _recolour(table: np.ndarray, wanted: np.ndarray, colour: np.ndarray) -> None:
    table[wanted, :3], Buildings(*table.T).look[wanted] = colour, Look.GIVEN


def _cleared(buildings: Figures, shape: BaseGeometry, shares: np.ndarray) -> Figures:
    parts = [buildings.only(shares <= LITTLE)]
    for figure in np.flatnonzero((shares > LITTLE) & (shares <= MOST)).tolist():
        rest = _valid(buildings.outlines, figure).difference(shape)
        for step in (-SLIVER, SLIVER):
            rest = rest.buffer(step, join_style=JOIN_STYLE.mitre, mitre_limit=2)
        parts.append(_reshaped(buildings, figure, rest.simplify(SLIVER / 2)))
    return Figures.joined(parts)
