"""The working colour space: lightness, red minus green, and yellow minus blue.

It is linear in gamma-encoded RGB from 0 to 1: cheap, and even enough to measure contrast in.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...analysis.tone import LUMA
from ...array_types import NDArray
from ...raster.pixels import Pixels
from ...raster.planes import Floats, clamp, ramp

STRAW = 0.22
"""The redness, as a share of the yellowness, at which green gives way to straw."""

PAST_STRAW, PAST_CYAN = (0.01, 0.05), (-0.015, 0.025)


def to_planes(pixels: NDArray[np.unsignedinteger[Any]], white: int = 255) -> Floats:
    """RGB or RGBA pixels as three planes of RGB from 0 to 1."""
    rgb = np.moveaxis(pixels[..., :3], -1, 0).astype(np.float32, order="C")
    rgb *= 1 / white
    return rgb


def to_pixels(rgb: Floats) -> Pixels:
    """Three planes of RGB from 0 to 1 as pixels."""
    pixels = np.empty((*rgb.shape[1:], 3), np.uint8)
    for band, plane in enumerate(rgb):
        pixels[..., band] = clamp(plane * 255 + 0.5, 0, 255)
    return pixels


def from_rgb(rgb: Floats | Sequence[Floats]) -> Floats:
    """Convert planes of RGB to the working space."""
    red, green, blue = rgb
    light = LUMA[0] * red + LUMA[1] * green + LUMA[2] * blue
    return np.stack([light, red - green, (red + green) * 0.5 - blue])


def to_rgb(colours: Floats) -> Floats:
    """Convert planes of the working space to RGB, clipped to what a screen shows."""
    light, redness, yellowness = colours
    green = light - (LUMA[0] + LUMA[2] / 2) * redness + LUMA[2] * yellowness
    rgb = np.stack([green + redness, green, green + 0.5 * redness - yellowness])
    # Clipping alone would turn a bright blue cyan, so such colours are also dimmed.
    rgb *= 1 / clamp(rgb.max(0), 1, 1.25)
    return clamp(rgb, 0, 1, rgb)


def from_hex(codes: Sequence[str]) -> Floats:
    """Colours written as "#rrggbb" as three rows of RGB."""
    return to_planes(np.array([list(bytes.fromhex(code[1:])) for code in codes], np.uint8))


def greenness(colours: Floats, straw: float = STRAW) -> Floats:
    """How surely a colour is that of plants: 1 from olive to blue-green, 0 for straw and cyan.

    A larger `straw` takes in yellower colours.
    """
    _, redness, yellowness = colours
    past_straw = ramp(straw * yellowness - redness, *PAST_STRAW)
    return past_straw * ramp(yellowness + 0.3 * redness, *PAST_CYAN)


def noticeable(light: Floats) -> Floats:
    """How large a difference must be to count, against that at middle grey (Weber's law)."""
    return 0.4 + 1.3 * light
