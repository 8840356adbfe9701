"""Puts colour and lines on paper. Photos and maps end alike."""

from __future__ import annotations

import numpy as np

from ...raster.pixels import Pixels
from ...styles import InkStyle
from .colour import from_hex, to_pixels, to_rgb
from .palette import repaint
from .paper import Paper
from .planes import Floats, blur, in_strips, mix, norm, ramp

HATCH_SPACING = 6


def finish(colours: Floats, lines: Floats, style: InkStyle, paper: Paper) -> Pixels:
    """Apply the style's medium to graded colours and to the cover of the lines."""
    if style.palette:
        colours = in_strips(
            lambda part: repaint(part, style.palette, style.palette_snap), 1, colours
        )
    rgb = in_strips(to_rgb, 0, colours)
    if style.wash or style.grain:
        density = _pigment(colours, style, paper)
        # Bousseau's model: denser pigment deepens a colour, and white stays white.
        rgb -= rgb * (1 - rgb) * density.clip(-1, 1)
    if style.hatching:
        lines = np.maximum(lines, _hatching(colours[0], paper) * style.hatching)
        # The strokes now carry the dark, so the colour under them is lightened.
        rgb = mix(rgb, 1.0, 0.35 * style.hatching)
    if style.grain:
        tooth = paper.clouds(2, 3) * style.grain
        lines = lines * (1 - 0.3 * tooth).clip(0, 1)
        rgb *= 1 - 0.012 * style.grain - 0.018 * tooth
    ink, sheet = from_hex([style.ink, style.paper]).T[..., None, None]
    for plane, ink_level, sheet_level in zip(rgb, ink, sheet):
        tinted = plane * plane * (0.75 * style.ink_tint) + ink_level * (1 - style.ink_tint)
        plane[:] = mix(plane, tinted, lines * style.ink_opacity) * sheet_level
    return to_pixels(rgb)


def _pigment(colours: Floats, style: InkStyle, paper: Paper) -> Floats:
    """How much more pigment than usual lies on each pixel."""
    density = paper.clouds(2.5, 5) * (0.1 * style.grain)
    if style.wash:
        # Two periods with no common factor, so that the pattern does not visibly repeat.
        pools = paper.clouds(6, 120) + paper.clouds(10, 200, 405)
        rims = ramp(norm(colours - blur(colours, 1, 1, 2, 2)), 0, 0.06)
        tide_marks = ramp(pools, 0.45, 0.6) * ramp(pools, 1.6, 0.6)
        density += style.wash * (0.13 * pools + 0.16 * tide_marks + 0.6 * rims - 0.2)
    return density


def _hatching(light: Floats, paper: Paper) -> Floats:
    """Strokes that thicken with the dark, and cross in the darkest places."""
    rising = ramp(light, 0.76, 0.5) - paper.stripes(HATCH_SPACING, 1)
    falling = ramp(light, 0.55, 0.3) - paper.stripes(HATCH_SPACING, -1)
    return np.maximum(rising, falling).clip(0, 1)
