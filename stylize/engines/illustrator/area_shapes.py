"""Draws the user's land and water as flat shapes."""

from __future__ import annotations

import numpy as np
from shapely.geometry import Polygon
from shapely.geometry.base import BaseGeometry
from shapely.ops import clip_by_rect, unary_union

from ...analysis.scene import Features, Figures, chance, unpack_colours
from ...guides.geometries import outlines_of, polygon_of
from ...guides.marking import add_features, by_key, depths, drawn_widths
from ...guides.roles import LINES, POLYGONS, Role
from ...guides.tags import OPEN_LAND, Kind
from ...raster.grid import Window
from ...vector.shapes import Layer, Sheet, faded
from .paints import Paints, lit, rgb
from .surfaces import FOAM_PIXELS, water_colours

PAVING, SAND, WOOD, PITCH = "#efe6d4", "#f3dfa4", "#72b35c", "#8cc76a"
FIELDS = rgb("#f0dc8c", "#cfdf7e", "#e6c878", "#dbe59a")
SHALLOWS = 11.0
"""In pixels."""

MOST_CORNERS = 1000
"""Of a lake that is taken whole. Of a larger one, only the part near the tile is."""

LAND_DEPTH, WATER_DEPTH, TOUCH_UP_DEPTH = -9.0, -8.0, -0.5
"""Streets lie between the last two, and marks at 0."""


def add_land(sheet: Sheet, figures: Figures, paints: Paints) -> None:
    """Lawns, woods, fields, sand and squares, each with a darker border."""
    features = Features(*figures.table.T)
    is_land = (features.dimension == POLYGONS) & np.isin(features.role, OPEN_LAND)
    figures = figures.only(is_land | ((features.correction > 0) & _has_colour(features)))
    features, lawn = Features(*figures.table.T), paints.colour(role="grass")
    usual = {
        Role.PAVED: paints.shade_of("ground", PAVING, 0.25),
        Role.TREES: paints.shade_of("grass", WOOD, -0.45),
        Role.BARE: paints.colour(SAND),
    }
    colour = by_key(usual, features.role, lawn)
    if not paints.fixes("grass"):
        colour[(features.role == Role.GRASS) & (features.kind == Kind.PLAIN)] = lit(lawn, 0.1)
    colour[features.kind == Kind.PITCH] = paints.shade_of("grass", PITCH, -0.25)
    is_field, own = features.role == Role.CROP, _has_colour(features)
    whim = (chance(features.seed[is_field]) * len(FIELDS)).astype(int)
    colour[is_field] = paints.in_style(FIELDS)[whim]
    colour[own] = unpack_colours(features.colour[own]) / 255
    edge = faded(lit(colour, np.where(features.kind == Kind.PITCH, 0.8, -0.8)), 0.6)
    depth = np.where(features.correction > 0, TOUCH_UP_DEPTH, LAND_DEPTH + depths(features))
    sheet.add_paths(figures.outlines.paths(), colour, edge, 0.6 * paints.line, depth)


def _has_colour(features: Features) -> np.ndarray:
    """Of its own, on the ground. That of a touch-up on a roof or on trees is for those things."""
    return (features.colour >= 0) & ~np.isin(features.role, (Role.BUILDINGS, Role.TREES))


def add_water(sheet: Sheet, figures: Figures, paints: Paints, metres: float, view: Window) -> None:
    """Streams and lakes share one shore line, inside which lie foam, shallows and deep water."""
    sheet, features = sheet.on(Layer.WATER), Features(*figures.table.T)
    figures = figures.only((features.role == Role.WATER) & (features.colour < 0))
    features, (foam, shallow, deep) = Features(*figures.table.T), water_colours(paints)
    widths, ink = drawn_widths(features, metres), paints.ink(deep[None])[0, :3]
    base = np.where(features.correction > 0, TOUCH_UP_DEPTH, WATER_DEPTH)
    if paints.line:
        add_features(sheet, figures, ink, widths, base, 0.6 * paints.line)
    add_features(sheet, figures, foam, widths, base + 0.01)
    is_stream = features.dimension == LINES
    inner = np.maximum(widths - 2 * FOAM_PIXELS, 0.7 * widths)
    add_features(sheet, figures.only(is_stream), shallow, inner[is_stream], WATER_DEPTH + 0.02)
    # The shore of the view is kept further out than the shallows reach.
    box = np.add([*view[:2], *np.add(view[:2], view[2:])], np.repeat([-3, 3], 2) * SHALLOWS)
    for depth in np.unique(base).tolist():
        lakes = np.flatnonzero(~is_stream & (base <= depth)).tolist()
        parts = {lake: _near(polygon_of(figures.outlines, lake), box) for lake in lakes}
        whole = unary_union(list(parts.values()))
        # Over a touch-up the lakes around it are drawn again, and only there.
        touched = unary_union([parts[lake] for lake in lakes if features.correction[lake]])
        for colour, inset in ((shallow, 0.7 * FOAM_PIXELS), (deep, SHALLOWS)):
            inner = whole.buffer(-inset, 4)
            inner = inner & touched.buffer(paints.line + 1, 2) if touched.area else inner
            paths = outlines_of([inner]).paths()
            sheet.add_paths(paths, colour, depth=depth + 0.03)


def _near(lake: Polygon, box: np.ndarray) -> BaseGeometry:
    is_large = len(lake.exterior.coords) + 10 * len(lake.interiors) > MOST_CORNERS
    part = clip_by_rect(lake, *box) if is_large else lake
    return part if part.is_valid else part.buffer(0)
