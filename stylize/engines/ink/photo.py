"""Draws a photo: find the edges that matter, flatten the colour between them, and ink them.

1. Pixels are averaged along the direction of edges, which mends the edges and removes specks.
2. What is green and rough, with no direction, is rounded into tree crowns.
3. Edges are linked into chains. A chain is judged by its length, its straightness and its contrast
   with the clutter around it, so a faint wall is kept and a strong speck is not.
4. Shadows are lifted and tinted, and colours are strengthened.
5. The colour between the kept edges is flattened by edge-stopping diffusion and a shock filter.
6. The chains are straightened and drawn. Thin light lines, such as road paint, get no outline.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...raster.grid import Window
from ...raster.pixels import Pixels
from ...raster.planes import Floats, blur, clamp, double, halve, in_strips, mix, ramp
from ...styles import InkStyle
from ..contract import Tile
from .edges import Edges, find_edges
from .finish import finish, in_palette, with_margin
from .flatten import flatten
from .flow import Flow
from .foliage import Foliage
from .grade import grade, vividness
from .paper import Paper
from .pen import Strokes, straighten
from .prepare import MAX_BLOCK, apply_tone, clear_of_nodata
from .salience import Salience, judge

EMPHASIS = np.array([1, 1.6, 1.25], np.float32)[:, None, None]
"""Weights for finding edges: a lawn and a ploughed field differ in little but hue."""

FAINTEST = 0.018
"""The least change over two pixels that can be an edge."""

TOLERANCE, TOLERANCE_BY_DETAIL = 0.46, 0.32
"""The colour difference that flattening evens out, and what full detail takes from it."""

SHADING = 0.6
SUNLIGHT = 0.2, 0.05, 0.15
"""What the sun adds to a clump of leaves: lightness, redness and yellowness."""

STOPS_COLOUR, GETS_INK = (0.55, 0.35), (0.64, 0.86)
"""The interest over which an edge closes to colour, and over which the pen comes down."""

OUTLINE_BONUS, MARKING = 0.22, (0.6, 0.3)
LEAST_PRESSURE = 0.15
INNER_WIDTH, OUTLINE_WIDTH, INNER_OPACITY = 2.3, 4.8, 0.6
TO_DARK_SIDE = 0.4
LOCAL_CONTRAST, MOST_CONTRAST = 0.3, 0.15

FINISHING_MARGIN = 16
"""What the touch-up, the palette, enlarging and the wash look around them, together."""


def draw_photo(tile: Tile, style: InkStyle) -> Pixels:
    """The cartoon of a tile of imagery."""
    colours, strokes = sketch_photo(tile, style, FINISHING_MARGIN)
    canvas, inside = with_margin(tile.canvas, style)
    colours = canvas.crisp(in_palette(colours, style))
    return finish(colours, strokes.cover(canvas), style, Paper(tile), canvas)[inside]


def sketch_photo(tile: Tile, style: InkStyle, margin: int = 96) -> tuple[Floats, Strokes]:
    """The colours of a tile, on its own pixels, and its lines.

    The colours are made flat only as far as `margin` around the canvas.
    """
    colours, foliage, contrast = _simplify(tile)
    edges, salience = _judged_edges(tile, colours, style.detail)

    colours[0] += contrast
    colours = in_strips(lambda part: grade(part, style, tile.tone), 0, colours)
    tolerance = TOLERANCE - TOLERANCE_BY_DETAIL * style.detail
    part = tile.canvas.covering(margin, 2).intersect(Window(0, 0, *colours.shape[:0:-1]))
    flat = flatten(colours, _openness(tile, edges, salience), tolerance, part)
    drawn = colours[(..., *part.slices)]
    drawn[:] = mix(flat, drawn, SHADING * style.shading) if style.shading else flat
    if style.foliage:
        clumps = foliage.clumps(Paper(tile).domes(), part)
        for plane, sunlight, strength in zip(drawn, SUNLIGHT, (1, *[vividness(style)] * 2)):
            plane += sunlight * strength * style.foliage * clumps
    return colours, _strokes(edges, salience, style.outline)


def _simplify(tile: Tile) -> tuple[Floats, Foliage, Floats]:
    """The colours with mended edges and rounded trees, the trees, and the local contrast."""
    pixels = apply_tone(tile)
    flow = Flow(pixels)
    colours = flow.smooth(pixels)
    colours[1:] *= tile.tone.saturation
    small = halve(colours)
    foliage = Foliage(small, flow)
    foliage.round_off(colours)
    return colours, foliage, double(_local_contrast(small[0]), colours.shape)


def _judged_edges(tile: Tile, colours: Floats, detail: float) -> tuple[Edges, Salience]:
    """Find and judge the edges. With less detail, they are sought in a softer picture."""
    passes = 2 + 2 * round(max(2.4 - 6 * detail, 0))
    smooth = in_strips(lambda part: blur(part, *[1] * passes) * EMPHASIS, passes // 2, colours)
    edges, clutter = find_edges(smooth, FAINTEST)
    long = edges.in_long_chains()
    edges = edges.only(long)
    salience = judge(edges, smooth, clutter.take(long))
    # Magnified imagery has only soft edges, so less is asked of them.
    leniency = 4 ** (detail - 0.5) * min(tile.tone.block, MAX_BLOCK) ** 0.2
    return edges, replace(
        salience, interest=salience.interest * leniency * clear_of_nodata(tile, edges)
    )


def _openness(tile: Tile, edges: Edges, salience: Salience) -> Floats:
    """Colour stops at nodata and at edges, even at some that are too weak to be inked."""
    openness = (tile.pixels[..., 3] > 0).astype(np.float32)
    openness.ravel()[edges.pixel] *= ramp(salience.interest, *STOPS_COLOUR)
    return openness


def _local_contrast(light: Floats) -> Floats:
    """Sets a shape off from its neighbours. Flattening spreads it, so that it leaves no halo."""
    return LOCAL_CONTRAST * clamp(light - blur(light, 1, 1, 2, 4, 8), -MOST_CONTRAST, MOST_CONTRAST)


def _strokes(edges: Edges, salience: Salience, outline: float) -> Strokes:
    """Outlines are bold and dark; lines inside things are fine and faint."""
    pressure = ramp(salience.interest + OUTLINE_BONUS * salience.rank, *GETS_INK)
    pressure *= ramp(salience.marking, *MARKING)
    drawn = np.flatnonzero((pressure > LEAST_PRESSURE) & (outline > 0))
    edges, rank = edges.only(drawn), salience.rank.take(drawn)
    width = pressure.take(drawn) * (INNER_WIDTH + (OUTLINE_WIDTH - INNER_WIDTH) * rank) * outline
    offset, normal = straighten(edges)
    # Ink goes on the darker side, where it hides least and does not move the edge.
    offset = offset - TO_DARK_SIDE * width * normal
    opacity = INNER_OPACITY + (1 - INNER_OPACITY) * rank
    return Strokes(edges, offset, normal, width, opacity, OUTLINE_WIDTH * outline)
