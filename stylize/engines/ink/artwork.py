"""Draws a map that is already flat: its colours stay apart, and it gains outlines and shadows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...raster.nodata import LOCAL, fill_nodata
from ...raster.pixels import Pixels
from ...raster.planes import Floats, blur, extreme, norm, pad, ramp
from ...styles import InkStyle
from ..contract import Tile
from .colour import from_rgb, to_planes
from .edges import SPAN, Edges, find_edges
from .finish import finish, with_margin
from .grade import grade_classes
from .paper import Paper
from .pen import Strokes, straighten
from .prepare import clear_of_nodata

FAINTEST = 0.012
SIDE = 2.5
"""Colours this many pixels from an edge lie beyond a road's casing."""

SHADOW_LENGTH = 5
SHADOW_COLOUR = (-0.46, -0.02, -0.15)
LEAST_GRAIN = 0.45

# Each pair is the value at which something is surely not so, and that at which it surely is.
SOLID, LETTERING = (0.1, 0.04), (0.24, 0.32)
WATER_BLUE, WATER_GREEN = (0.04, 0.08), (0.01, 0.04)
CASTS_SHADOW = 0.075, 0.105
LONG, GETS_INK, OUTLINE = (0.25, 0.5), (0.02, 0.04), (0.04, 0.14)

FAINT_WIDTH, EXTRA_WIDTH, WIDEST, FAINT_OPACITY = 2.0, 1.8, 5.0, 0.65
SWELL, WAVER = 0.17, 0.3


def draw_artwork(tile: Tile, style: InkStyle) -> Pixels:
    """The cartoon of a tile of flat artwork."""
    colours, strokes, blank = sketch_artwork(tile, style)
    medium = artwork_medium(style)
    canvas, inside = with_margin(tile.canvas, medium)
    lines = strokes.cover(canvas) * canvas.smooth(blank)
    return finish(canvas.crisp(colours), lines, medium, Paper(tile), canvas)[inside]


def artwork_medium(style: InkStyle) -> InkStyle:
    """How a style is finished on a map."""
    return replace(style, grain=max(style.grain, LEAST_GRAIN), palette=(), hatching=0)


def sketch_artwork(tile: Tile, style: InkStyle) -> tuple[Floats, Strokes, Floats]:
    """The colours of a tile, its lines, and where those may be drawn: clear of lettering."""
    rgb = to_planes(fill_nodata(tile.pixels, LOCAL))
    colours = from_rgb(rgb)
    # Without casings and hairlines, two areas meet at a single edge.
    areas = from_rgb(-_close(-_close(rgb, 1), 1))
    blank = 1 - _lettering(colours[0])

    graded = grade_classes(colours, style)
    shadow = _shadow(areas) * blank * style.shadow
    for plane, change in zip(graded, SHADOW_COLOUR):
        plane += shadow * change
    solid = ramp(norm(areas - colours), *SOLID)
    return graded, _strokes(tile, areas, blank, solid, style), blank


def _lettering(light: Floats) -> Floats:
    """1 on and around thin marks of strong contrast, which must stay as they are to be read."""
    # Narrow white roads are not lettering, but pale text on a dark map is.
    marks = np.maximum(_close(light, 2) - light, (light + _close(-light, 2)) * ramp(light, 1, 0.9))
    return ramp(blur(extreme(ramp(marks, *LETTERING), 2), 1, 1), 0.1, 0.7)


def _shadow(areas: Floats) -> Floats:
    """Darker areas, such as buildings, stand above lighter ones, and water lies below all."""
    water = ramp(-areas[2], *WATER_BLUE) * ramp(-areas[1], *WATER_GREEN)
    # Slivers, such as bundles of hairlines, are too thin to cast a shadow.
    height = 1 - _close(areas[0] + water, 2)
    around, (rows, columns) = pad(height, SHADOW_LENGTH), height.shape
    caster = np.maximum.reduce(
        [around[n : n + rows, n : n + columns] for n in range(SHADOW_LENGTH)]
    )
    return blur(ramp(caster - height, *CASTS_SHADOW), 1, 1)


def _strokes(tile: Tile, areas: Floats, blank: Floats, solid: Floats, style: InkStyle) -> Strokes:
    """Outlines that waver and swell like those of a pen in a hand."""
    edges, _ = find_edges(blur(areas, 1, 1), FAINTEST)
    free = blank.take(edges.pixel) * clear_of_nodata(tile, edges)
    length, contrast = _judge(edges, areas, solid, free)
    pressure = ramp(length * 4 ** (style.detail - 0.5), *LONG) * ramp(contrast, *GETS_INK)
    drawn = np.flatnonzero((pressure * free > 0.2) & (style.outline > 0))
    edges, rank = edges.only(drawn), ramp(contrast.take(drawn), *OUTLINE)
    swell, waver = (Paper(tile).clouds(size, 60).take(edges.pixel) for size in (14, 18))
    width = (
        pressure.take(drawn)
        * (FAINT_WIDTH + EXTRA_WIDTH * rank)
        * (1 + SWELL * swell)
        * style.outline
    )
    offset, normal = straighten(edges)
    offset = offset + WAVER * (waver - 1) * normal
    opacity = FAINT_OPACITY + (1 - FAINT_OPACITY) * rank
    return Strokes(edges, offset, normal, width, opacity, WIDEST * style.outline)


def _judge(edges: Edges, areas: Floats, solid: Floats, free: Floats) -> tuple[Floats, Floats]:
    """For each point, the share of its chain that is free to be drawn, and the chain's contrast.

    `solid` is 1 where the map itself has the colour of `areas`, and 0 on its hairlines.
    """
    step = (edges.sample(areas, SIDE) - edges.sample(areas, -SIDE)) * free
    between_areas = edges.sample(solid, SIDE) * edges.sample(solid, -SIDE) * free
    totals = edges.totals(free, between_areas, *step, *edges.normal)
    contrast = norm(totals[2:5]) / (totals[0] + 1) * ramp(totals[1] / (totals[0] + 1), 0.2, 0.45)
    # A faint loop that the chain goes round and round is a speck, not a shape.
    return totals[0] / SPAN, contrast - 0.08 * ramp(norm(totals[5:]), 5, 3)


def _close(planes: Floats, radius: int) -> Floats:
    """Fill in dark marks that are at most twice the radius wide."""
    return extreme(extreme(planes, radius), radius, np.minimum)
