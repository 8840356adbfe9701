"""Lays features on a sheet in plain colours: how wide each is, and which lies over which."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..analysis.scene import Features, Figures
from ..raster.canvas import Canvas
from ..raster.planes import Floats
from ..vector.agg import rasterise
from ..vector.shapes import DISC, Sheet, turned
from .roles import LINES, POINTS, POLYGONS, Role
from .tags import Kind

CROWN_METRES = 3.6
"""The radius of a tree of unknown size."""

LEAST_WIDTH = {
    Kind.PATH: 1.6,
    Kind.LANE: 2.4,
    Kind.STREET: 5.0,
    Kind.AVENUE: 6.5,
    Kind.MAIN_ROAD: 7.5,
    Kind.MOTORWAY: 9.0,
    Kind.TRAM: 0.0,
}
"""In pixels. A line is drawn wider than life for this, but no more than `MOST_WIDENING` times."""

USUAL_LEAST_WIDTH, MOST_WIDENING = 3.0, 2.0
HAIRLINE = {Kind.AVENUE: 1.6, Kind.MAIN_ROAD: 2.4, Kind.MOTORWAY: 3.2}
"""Through roads stay this wide at any scale."""

TIERS = {Role.WATER: 1, Role.RAILWAYS: 2, Role.ROADS: 3, Role.BUILDINGS: 4}


def by_key(values: dict[Any, Any], keys: np.ndarray, otherwise: Any = 0.0) -> np.ndarray:
    """Look up a column of roles or kinds."""
    table = [values.get(key, otherwise) for key in range(max(len(Kind), len(Role)))]
    return np.array(table)[keys.astype(np.intp)]


def true_widths(features: Features, metres: float) -> np.ndarray:
    """In pixels, of lines and of the crowns of trees."""
    usual = np.where(features.role == Role.TREES, 2 * CROWN_METRES, 0)
    return np.where(features.width > 0, features.width, usual) / metres


def drawn_widths(features: Features, metres: float) -> np.ndarray:
    """As `true_widths`, but so that streets still read as a ranked network from far away."""
    true = true_widths(features, metres)
    least = by_key(LEAST_WIDTH, features.kind, USUAL_LEAST_WIDTH)
    widened = np.minimum(least, np.maximum(MOST_WIDENING * true, by_key(HAIRLINE, features.kind)))
    return np.maximum(true, widened)


def depths(features: Features) -> np.ndarray:
    """Land, water, ways, buildings, then touch-ups in their own order. Small areas lie on large."""
    tier = by_key(TIERS, features.role) + 0.5 / (2 + np.log1p(features.area))
    return np.where(features.correction > 0, len(TIERS) + 1, tier)


def add_features(
    sheet: Sheet,
    figures: Figures,
    colours: np.ndarray,
    widths: Any,
    depth: Any = 0.0,
    grow: Any = 0,
) -> None:
    """Fill polygons, stroke lines and dot points, all `grow` pixels larger than they are."""
    dimension, count = Features(*figures.table.T).dimension, len(figures.table)
    colours = np.broadcast_to(colours, (count, colours.shape[-1]))
    widths, depth, grow = (np.broadcast_to(value, count) for value in (widths, depth, grow))
    if (own := dimension == POLYGONS).any():
        paths = figures.outlines.only(own).paths()
        sheet.add_paths(paths, colours[own], colours[own], 2 * grow[own], depth[own])
    if (own := dimension == LINES).any():
        paths = figures.outlines.only(own).paths(closed=False)
        sheet.add_paths(paths, None, colours[own], (widths + 2 * grow)[own], depth[own])
    if (own := dimension == POINTS).any():
        radius = (widths / 2 + grow)[own]
        middle = figures.outlines.only(own).points
        sheet.add(DISC, middle, turned(0, radius, radius), colours[own], depth=depth[own])


def coverage(sheet: Sheet, canvas: Canvas) -> Floats:
    """The planes of red, green and blue over black, and the plane of alpha."""
    if (drawn := rasterise(sheet, canvas)) is None:
        return np.zeros((4, canvas.height, canvas.width), np.float32)
    planes = np.moveaxis(drawn, 2, 0).astype(np.float32, order="C") / 255
    planes[:3] *= planes[3]
    return planes
