"""Puts colour and lines on paper. Photos and maps end alike."""

from __future__ import annotations

import numpy as np

from ...raster.canvas import Canvas
from ...raster.pixels import Pixels
from ...raster.planes import STRIP, Floats, blur, clamp, in_strips, mix, norm, ramp
from ...styles import InkStyle
from .colour import from_hex, to_pixels, to_rgb
from .palette import repaint
from .paper import Paper

HATCH_SPACING = 6
HATCHED, CROSSHATCHED = (0.76, 0.5), (0.55, 0.3)
"""The lightness at which strokes begin, and at which they are full."""

HATCH_LIGHTENING = 0.35
TOOTH, GRANULES = (2, 3), (2.5, 5)
"""The sizes of the paper's bumps, and of the pigment that settles between them."""

SKIPPING, DULLING, BUMPS, GRANULATION = 0.3, 0.012, 0.018, 0.1
"""What full grain does: to the lines, to the paper's white, by its tooth, and to the pigment."""

POOLING, TIDE_MARKS, DARK_RIMS, THINNING = 0.13, 0.16, 0.6, 0.2
"""What a full wash adds to the density of the pigment, and takes from it."""

RIM_STEP = 0.06
TINT_DEPTH = 0.75


def with_margin(canvas: Canvas, style: InkStyle) -> tuple[Canvas, tuple[slice, slice]]:
    """The canvas that `finish` needs, as a wash looks around it, and where the first lies in it."""
    margin = 3 * round(canvas.zoom) if style.wash else 0
    inside = slice(margin, margin + canvas.height), slice(margin, margin + canvas.width)
    return canvas.grown(margin), inside


def in_palette(colours: Floats, style: InkStyle) -> Floats:
    """Planes of colours, moved to the style's palette if it has one."""
    if not style.palette:
        return colours
    return in_strips(lambda part: repaint(part, style.palette, style.palette_snap), 1, colours)


def finish(colours: Floats, lines: Floats, style: InkStyle, paper: Paper, canvas: Canvas) -> Pixels:
    """Apply the style's medium to colours and to the cover of the lines, both on the canvas."""
    density = _pigment(colours, style, paper, canvas) if style.wash or style.grain else None
    if style.hatching:
        lines = np.maximum(lines, _hatching(colours[0], paper, canvas) * style.hatching)
    tooth = canvas.smooth(paper.clouds(*TOOTH)) * style.grain if style.grain else None
    pixels = np.empty((*lines.shape, 3), np.uint8)
    for top in range(0, len(pixels), STRIP):
        rows = slice(top, top + STRIP)
        rgb, cover = to_rgb(colours[:, rows]), lines[rows] * style.ink_opacity
        if density is not None:
            # Bousseau's model: denser pigment deepens a colour, and white stays white.
            rgb -= rgb * (1 - rgb) * clamp(density[rows], -1, 1)
        if style.hatching:
            # The strokes now carry the dark, so the colour under them is lightened.
            rgb = mix(rgb, 1.0, HATCH_LIGHTENING * style.hatching)
        if tooth is not None:
            cover *= clamp(1 - SKIPPING * tooth[rows], 0, 1)
            rgb *= 1 - DULLING * style.grain - BUMPS * tooth[rows]
        for plane, ink, sheet in zip(rgb, *from_hex([style.ink, style.paper]).T):
            np.multiply(mix(plane, tinted_ink(plane, ink, style), cover), sheet, out=plane)
        pixels[rows] = to_pixels(rgb)
    return pixels


def tinted_ink(under: Floats, ink: Floats, style: InkStyle) -> Floats:
    """The colour of a line, which takes a dark shade of the RGB under it."""
    return under * under * (TINT_DEPTH * style.ink_tint) + ink * (1 - style.ink_tint)


def _pigment(colours: Floats, style: InkStyle, paper: Paper, canvas: Canvas) -> Floats:
    """How much more pigment than usual lies on each pixel."""
    density = paper.clouds(*GRANULES) * (GRANULATION * style.grain)
    if not style.wash:
        return canvas.smooth(density)
    # Two periods with no common factor, so that the pattern does not visibly repeat.
    pools = paper.clouds(6, 120) + paper.clouds(10, 200, 405)
    tide_marks = ramp(pools, 0.45, 0.6) * ramp(pools, 1.6, 0.6)
    density += style.wash * (POOLING * pools + TIDE_MARKS * tide_marks - THINNING)
    around = blur(colours, *(step * round(canvas.zoom) for step in (1, 1, 2, 2)))
    rims = ramp(norm(colours - around), 0, RIM_STEP)
    return canvas.smooth(density) + style.wash * DARK_RIMS * rims


def _hatching(light: Floats, paper: Paper, canvas: Canvas) -> Floats:
    """Strokes that thicken with the dark, and cross in the darkest places."""
    rising = ramp(light, *HATCHED) - paper.stripes(HATCH_SPACING, 1, canvas)
    falling = ramp(light, *CROSSHATCHED) - paper.stripes(HATCH_SPACING, -1, canvas)
    strokes = np.maximum(rising, falling)
    # Enlarged, a stroke keeps its amount of ink, and has an edge one pixel wide.
    return clamp(strokes * canvas.zoom - 0.3 * (canvas.zoom - 1), 0, 1)
