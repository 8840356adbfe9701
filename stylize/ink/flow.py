"""The direction in which a picture runs, and smoothing along it."""

from __future__ import annotations

import numpy as np

from ..engine import Pixels
from .colour import to_planes
from .planes import TINY, Floats, blur, halve, pad, ramp, slopes, turn, unit

TAPS = (1.0, 2.2, 3.6)
"""How far along an edge its pixels are compared, each way."""

MARGIN = 5
MAX_CHANGE = 26
"""No tap pulls harder than this many levels, or corners and dashes would be smeared."""


def main_direction(xx: Floats, yy: Floats, xy: Floats) -> Floats:
    """The unit vector of greatest change, given the structure tensor."""
    lead = np.abs(xx - yy) + np.sqrt((xx - yy) ** 2 + 4 * xy * xy)
    upright = xx > yy
    return unit(np.stack([np.where(upright, lead, 2 * xy), np.where(upright, 2 * xy, lead)]))


class Flow:
    """The structure of the lightness at half resolution."""

    def __init__(self, light: Floats) -> None:
        dx, dy = slopes(blur(light, 1, 1))
        tensor = np.stack([halve(dx * dx), halve(dy * dy), halve(dx * dy)])
        # Weighing by contrast, not by its square, keeps a faint edge alive beside a strong one.
        tensor /= np.sqrt(tensor[0] + tensor[1] + 1e-6)
        xx, yy, xy = blur(tensor, 1, 1, 2)
        self.contrast = xx + yy
        self.order = np.sqrt((xx - yy) ** 2 + 4 * xy * xy) / (self.contrast + 1e-4)
        """1 along a straight edge, 0 in a texture with no direction."""
        self.along = turn(main_direction(xx, yy, xy))

    def tangle(self) -> Floats:
        """How surely a place is rough with no direction, as a tree is and a lawn or roof is not."""
        rough, contrast = blur(np.stack([self.contrast * (1 - self.order), self.contrast]), 2, 4)
        return ramp(rough, 0.009, 0.022) * ramp(rough / (contrast + TINY), 0.28, 0.48)

    def comb(self, pixels: Pixels) -> Floats:
        """Average RGBA pixels along the flow, which mends ragged edges. Returns planes of RGB."""
        height, width = pixels.shape[:2]
        # One lookup moves all four bytes of a pixel.
        packed = pad(pixels.view(np.uint32)[..., 0], MARGIN)
        places = np.arange(packed.size).reshape(packed.shape)[MARGIN:-MARGIN, MARGIN:-MARGIN]
        low = pixels.clip(np.uint8(MAX_CHANGE), np.uint8(255)) - np.uint8(MAX_CHANGE)
        high = pixels.clip(np.uint8(0), np.uint8(255 - MAX_CHANGE)) + np.uint8(MAX_CHANGE)
        stride = self.along * (0.3 + 0.9 * self.order * np.sqrt(self.order))
        total = pixels.astype(np.uint16)
        for tap in TAPS:
            x, y = np.rint(stride * tap).astype(np.int32)
            jump = (y * packed.shape[1] + x).repeat(2, 1).repeat(2, 0)[:height, :width]
            for taken in (packed.take(places + jump), packed.take(places - jump)):
                total += np.minimum(np.maximum(taken[..., None].view(np.uint8), low), high)
        rgb = to_planes(total)
        rgb *= 1 / (2 * len(TAPS) + 1)
        return rgb
