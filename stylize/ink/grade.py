"""Gives a photo's colours the look of a style."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..styles import InkStyle
from .colour import from_hex, from_rgb, greenness
from .planes import Floats, Indices, mix, norm, ramp

LEVELS = np.linspace(0, 1, 1024)


def grade(colours: Floats, style: InkStyle) -> Floats:
    """Lift the shadows, tint the greys, strengthen real colours and clean the greens."""
    light, hue = colours[0].clip(0, 1), colours[1:]
    green, chroma = greenness(colours), norm(hue)
    light = light + (2 * style.brightness - 0.8) * light * (1 - light)
    light = mix(light, np.float32(1), 0.04 + 0.16 * style.brightness)
    level = (light * (len(LEVELS) - 1)).astype(np.intp)
    # Faint colour is mostly noise, and strong colour has no room left: the middle gains most.
    real = ramp(chroma, 0.02, 0.11)
    hue = hue * ((0.7 + 1.05 * real) / (1 + 1.5 * chroma * chroma))
    if style.greys:
        hue += _hues(style.greys, level) * (1 - 0.75 * real)
    if style.greens:
        hue = mix(hue, _hues(style.greens, level), 0.6 * green)
    hue *= vividness(style)
    return np.concatenate([light[None], hue])


def vividness(style: InkStyle) -> float:
    """The factor on chroma: 0 gives grey, and the middle of the slider gives 1."""
    return style.colour * (2.6 - 1.2 * style.colour)


def _hues(codes: Sequence[str], level: Indices) -> Floats:
    """The two colour planes of a gradient, at each pixel's lightness."""
    stops = from_rgb(from_hex(codes))
    light, *hue = stops[:, np.argsort(stops[0])]
    return np.array([np.interp(LEVELS, light, plane) for plane in hue], np.float32).take(level, 1)
