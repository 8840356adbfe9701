"""The edge tangent flow of a picture, from its structure tensor, and smoothing along it."""

from __future__ import annotations

from functools import reduce
from operator import add, sub

import numpy as np

from ...array_types import NDArray
from ...raster.pixels import Pixels
from ...raster.planes import (
    TINY,
    Floats,
    Indices,
    blur,
    choose,
    clamp,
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
    excess, twice, upright = xx - yy, 2 * xy, xx > yy
    lead = np.abs(excess) + np.sqrt(excess * excess + twice * twice)
    return unit(np.stack([choose(upright, lead, twice), choose(upright, twice, lead)]))


class Flow:
    """The structure tensor of the lightness at half resolution."""

    def __init__(self, pixels: Pixels) -> None:
        # Green stands in for lightness, at a third of the cost.
        dx, dy = slopes(blur(pixels[..., 1].astype(np.float32), 1, 1) * (1 / 255))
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
        steps = (np.rint(stride * tap).astype(np.intp) for tap in TAPS)
        jumps = np.stack([y * (width + width % 2 + 2 * MARGIN) + x for x, y in steps]).repeat(2, 1)
        return in_strips(_smooth, MARGIN, pixels.view(np.uint32)[..., 0], jumps[:, :height])


def _smooth(packed: NDArray[np.uint32], jumps: Indices) -> Floats:
    height, width = packed.shape
    around = pad(packed, MARGIN + 1)[1:-1, 1 : 1 + width + width % 2 + 2 * MARGIN].ravel()
    # Two pixels side by side share their jumps, so one lookup moves all eight bytes.
    pairs = np.stack([around[:-1], around[1:]], 1).view(np.uint64)
    rows = np.arange(MARGIN, MARGIN + height)[:, None] * (len(around) // (height + 2 * MARGIN))
    places = rows + np.arange(MARGIN, MARGIN + width, 2)
    pixels, *taps = (
        pairs.take(place, mode="wrap").view(np.uint8)
        for place in (places, *(move(places, jump) for jump in jumps for move in (add, sub)))
    )
    # A pixel that is unlike all of its taps is a speck.
    pixels = _between(pixels, reduce(np.minimum, taps), reduce(np.maximum, taps))
    low = clamp(pixels, MAX_CHANGE, 255) - np.uint8(MAX_CHANGE)
    high = clamp(pixels, 0, 255 - MAX_CHANGE) + np.uint8(MAX_CHANGE)
    total = pixels.astype(np.uint16)
    for tap in taps:
        total += _between(tap, low, high)
    bands = total.reshape(height, -1, 4)[:, :width]
    return from_rgb(to_planes(bands, 255 * (len(taps) + 1)))


def _between(pixels: Pixels, low: Pixels, high: Pixels) -> Pixels:
    """`np.clip`, which is many times slower when its bounds are arrays."""
    return np.minimum(np.maximum(pixels, low), high)
