"""The edge tangent flow of a picture, from its structure tensor, and smoothing along it."""

from __future__ import annotations

from functools import reduce

import numpy as np

from ...array_types import NDArray
from ...raster.pixels import Pixels
from ...raster.planes import (
    TINY,
    Floats,
    Indices,
    blur,
    halve,
    in_strips,
    pad,
    ramp,
    slopes,
    turn,
    unit,
)
from .colour import from_rgb, noticeable, to_planes

TAPS = (1.3, 3.0)
"""How far along an edge its pixels are compared, each way."""

MARGIN = 4
MAX_CHANGE = 26
"""No tap pulls harder than this many levels, or corners and dashes would be smeared."""

LEAST_STRIDE, COHERENT_STRIDE = 0.3, 0.9
"""The share of `TAPS` that is taken anywhere, and what a straight edge adds."""

ROUGH_CONTRAST, ROUGH_SHARE = (0.008, 0.02), (0.28, 0.48)
"""From smooth to rough: the contrast that has no direction, and its share of all contrast."""


def main_direction(xx: Floats, yy: Floats, xy: Floats) -> Floats:
    """The unit vector of greatest change, given the structure tensor."""
    lead = np.abs(xx - yy) + np.sqrt((xx - yy) ** 2 + 4 * xy * xy)
    upright = xx > yy
    return unit(np.stack([np.where(upright, lead, 2 * xy), np.where(upright, 2 * xy, lead)]))


class Flow:
    """The structure tensor of the lightness at half resolution."""

    def __init__(self, pixels: Pixels) -> None:
        # Green stands in for lightness, at a third of the cost.
        dx, dy = slopes(blur(pixels[..., 1].astype(np.float32) / 255, 1, 1))
        tensor = np.stack([halve(dx * dx), halve(dy * dy), halve(dx * dy)])
        # Weighing by contrast, not by its square, keeps a faint edge alive beside a strong one.
        tensor /= np.sqrt(tensor[0] + tensor[1] + 1e-6)
        xx, yy, xy = blur(tensor, 1, 1, 2)
        self.contrast = xx + yy
        self.coherence = np.sqrt((xx - yy) ** 2 + 4 * xy * xy) / (self.contrast + 1e-4)
        """1 along a straight edge, 0 in a texture with no direction."""
        self.along = turn(main_direction(xx, yy, xy))

    def roughness(self, light: Floats) -> Floats:
        """How surely a place is rough with no direction, as a tree is and a lawn or roof is not."""
        rough, contrast = blur(
            np.stack([self.contrast * (1 - self.coherence), self.contrast]), 2, 4
        )
        return ramp(rough / noticeable(light), *ROUGH_CONTRAST) * ramp(
            rough / (contrast + TINY), *ROUGH_SHARE
        )

    def smooth(self, pixels: Pixels) -> Floats:
        """Line integral convolution of RGBA, which mends ragged edges. Returns working colours."""
        height, width = pixels.shape[:2]
        stride = self.along * (
            LEAST_STRIDE + COHERENT_STRIDE * self.coherence * np.sqrt(self.coherence)
        )
        steps = (np.rint(stride * tap).astype(np.int32) for tap in TAPS)
        jumps = np.stack([y * (width + 2 * MARGIN) + x for x, y in steps]).repeat(2, 2).repeat(2, 1)
        # Packed, one lookup moves all four bytes of a pixel.
        return in_strips(_smooth, MARGIN, pixels.view(np.uint32)[..., 0], jumps[:, :height, :width])


def _smooth(packed: NDArray[np.uint32], jumps: Indices) -> Floats:
    pixels, around = packed[..., None].view(np.uint8), pad(packed, MARGIN)
    places = np.arange(around.size).reshape(around.shape)[MARGIN:-MARGIN, MARGIN:-MARGIN]
    taps = [
        around.take(place)[..., None].view(np.uint8)
        for jump in jumps
        for place in (places + jump, places - jump)
    ]
    # A pixel that is unlike all of its taps is a speck.
    pixels = _between(pixels, reduce(np.minimum, taps), reduce(np.maximum, taps))
    low = pixels.clip(np.uint8(MAX_CHANGE), np.uint8(255)) - np.uint8(MAX_CHANGE)
    high = pixels.clip(np.uint8(0), np.uint8(255 - MAX_CHANGE)) + np.uint8(MAX_CHANGE)
    total = pixels.astype(np.uint16)
    for tap in taps:
        total += _between(tap, low, high)
    return from_rgb(to_planes(total, 255 * (len(taps) + 1)))


def _between(pixels: Pixels, low: Pixels, high: Pixels) -> Pixels:
    """`np.clip`, which is many times slower when its bounds are arrays."""
    return np.minimum(np.maximum(pixels, low), high)
