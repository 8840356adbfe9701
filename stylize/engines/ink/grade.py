"""Gives the colours of a photo, or the classes of a map, the look of a style."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ...analysis.tone import Tone
from ...raster.planes import Floats, Indices, clamp, mix, norm, ramp
from ...styles import InkStyle
from .colour import from_hex, from_rgb, greenness
from .palette import repaint

LEVELS = np.linspace(0, 1, 1024)

PALE_LEAF, LEAF_DIMMING = 0.47, 0.45
SHADE_LIGHT, SHADE_BLUE = (0.45, 0.25), (0.02, -0.04)
"""The lightness and the yellowness from sunlit ground to shadow."""

WOODED = 0.45, 0.8
"""The greenery of a job over which its shadows come to be taken for leaves."""

REAL_CHROMA = 0.02, 0.11
GREY_GAIN, REAL_GAIN, SHADE_LOSS, ROLL_OFF = 0.7, 1.05, 0.65, 1.5
OWN_HUE = 0.75
"""How far a real colour escapes the tint of the greys."""

TOWARDS_GREENS = 0.55
MAP_TOWARDS_GREYS, MAP_TOWARDS_GREENS, MAP_TOWARDS_PALETTE = 0.4, 0.45, 0.6


def grade(colours: Floats, style: InkStyle, tone: Tone) -> Floats:
    """Lift the shadows, tint the greys, strengthen real colours and clean the greens."""
    light, hue = clamp(colours[0], 0, 1), colours[1:]
    green, chroma = greenness(colours), norm(hue)
    # Pale leaves look bleached, so green has a lower ceiling.
    light -= LEAF_DIMMING * green * clamp(light - PALE_LEAF, 0, 1)
    # Skylight makes shadows blue. Strengthened, they would pass for water, above all in a wood.
    shade = ramp(light, *SHADE_LIGHT) * ramp(hue[1], *SHADE_BLUE) * (1 - green)
    green = np.maximum(green, shade * float(np.interp(tone.greenery, WOODED, [0, 1])))
    light = light + (1.7 * style.brightness - 0.7) * light * (1 - light)
    light = mix(light, 1.0, 0.02 + 0.3 * style.brightness)
    level = _level(light)
    # Faint colour is mostly noise, and strong colour has no room left: the middle gains most.
    real = ramp(chroma, *REAL_CHROMA)
    hue = hue * (
        (GREY_GAIN + REAL_GAIN * real * (1 - SHADE_LOSS * shade)) / (1 + ROLL_OFF * chroma**2)
    )
    if style.greys:
        hue += _gradient(style.greys).take(level, 1) * (1 - OWN_HUE * real)
    if style.greens:
        hue = mix(hue, _gradient(style.greens).take(level, 1), TOWARDS_GREENS * green)
    hue *= vividness(style)
    return np.concatenate([light[None], hue])


def grade_classes(colours: Floats, style: InkStyle) -> Floats:
    """Strengthen the pale colours of a map. No two of them become one."""
    light, hue = clamp(colours[0], 0, 1), colours[1:]
    chroma, green = norm(hue), greenness(colours)
    # Maps crowd their classes near white, so the curve is steepest there.
    light = light - (0.9 - 0.9 * style.brightness + 0.5 * green) * light * light * (1 - light)
    hue, level = hue * ((0.7 + 1.6 * light) / (1 + (2.2 + 2 * green) * chroma)), _level(light)
    if style.greys:
        hue += _gradient(style.greys).take(level, 1) * MAP_TOWARDS_GREYS
    if style.greens:
        hue = mix(hue, _gradient(style.greens).take(level, 1), MAP_TOWARDS_GREENS * green)
    graded = np.concatenate([light[None], hue * vividness(style)])
    if not style.palette:
        return graded
    return mix(graded, repaint(graded, style.palette, 0), MAP_TOWARDS_PALETTE)


def towards_greens(colours: Floats, style: InkStyle, share: float) -> Floats:
    """The two colour planes, with those of plants moved towards the style's greens."""
    if not style.greens:
        return colours[1:]
    greens = _gradient(style.greens).take(_level(clamp(colours[0], 0, 1)), 1)
    return mix(colours[1:], greens, share * greenness(colours))


def _level(light: Floats) -> Indices:
    return (light * (len(LEVELS) - 1)).astype(np.intp)


def vividness(style: InkStyle) -> float:
    """The factor on chroma: 0 gives grey, and the middle of the slider gives 1."""
    return style.colour * (2.6 - 1.2 * style.colour)


@lru_cache
def _gradient(codes: tuple[str, ...]) -> Floats:
    """The two colour planes of a gradient at each of the `LEVELS` of lightness."""
    stops = from_rgb(from_hex(codes))
    light, *hue = stops[:, np.argsort(stops[0])]
    return np.array([np.interp(LEVELS, light, plane) for plane in hue], np.float32)
