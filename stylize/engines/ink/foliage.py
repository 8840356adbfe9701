"""Draws trees as round masses with clumps of light and shade."""

from __future__ import annotations

from functools import reduce

import numpy as np

from ...raster.grid import Window
from ...raster.planes import Floats, blur, clamp, double, mix, pad, ramp, slopes
from .colour import greenness, noticeable
from .flow import Flow

THRESHOLD = 0.019
"""How much lighter or darker than its surroundings a clump is."""

DEEPER = np.array([-0.03, -0.035, -0.01], np.float32)[:, None, None]
"""Trees are drawn darker and greener than they are, to stand out from the ground."""

PALE_LEAF, DIMMING = 0.4, 0.35
"""Leaves lighter than this lose a share of the excess."""

OLIVE = 0.45
TOO_PALE = 0.86, 0.72
WOODY = 0.007, 0.011
"""The mean relief of a lawn, and of a tree."""

LEAF_RELIEF, CROWN_RELIEF = 0.8, 0.35
ROUNDING, SCALLOP = 0.9, 0.6


class Foliage:
    """The green and rough parts of a picture, found at half resolution."""

    def __init__(self, small: Floats, flow: Flow) -> None:
        soft = blur(small, 1, 1)
        softer = blur(soft, 1, 1)
        light = softer[0]
        share = flow.roughness(soft[0]) * greenness(soft, straw=OLIVE) * ramp(soft[0], *TOO_PALE)
        leaves = _blobs(light) * share / noticeable(soft[0])
        # A lawn is rough too, but only a tree has much light and shade on this scale.
        woody = ramp(blur(clamp(np.abs(leaves), 0, 0.025), 1, 1, 2, 4, 4), *WOODY)
        self._relief = (LEAF_RELIEF * leaves + CROWN_RELIEF * _volume(light, share)) * woody
        deeper = softer + DEEPER
        deeper[0] -= DIMMING * clamp(light - PALE_LEAF, 0, 1)
        self._crowns = mix(soft, deeper, woody)
        self._share = ROUNDING * share

    def round_off(self, colours: Floats) -> None:
        """Blur the leaves away, in place, so that outlines go round crowns and not round twigs."""
        share = double(self._share, colours.shape)
        for plane, crowns in zip(colours, self._crowns):
            change = double(crowns, plane.shape)
            change -= plane
            change *= share
            plane += change

    def clumps(self, domes: Floats, part: Window) -> Floats:
        """1 on sunlit clumps, −1 in the gaps between them, and 0 elsewhere in a part."""
        domes = domes[part.slices]
        relief = double(self._relief[part.halved().slices], domes.shape)
        # Bumps in proportion to the relief scallop the clumps and leave calm places alone.
        relief += domes * clamp(np.abs(relief), 0, SCALLOP * THRESHOLD) * SCALLOP
        dx, dy = slopes(relief)
        pixel = 0.4 * (np.abs(dx) + np.abs(dy)) + 0.002
        lit = clamp((relief - THRESHOLD) / pixel, -0.5, 0.5)
        return lit + clamp((relief + THRESHOLD) / pixel, -0.5, 0.5)


def _volume(light: Floats, share: Floats) -> Floats:
    """The sunny and the shady side of a crown: its lightness against that of the leaves around."""
    total, weight = blur(np.stack([light * share, share]), 2, 4, 4, 6)
    return clamp(light - total / (weight + 1e-4), -0.1, 0.1) * share


def _blobs(light: Floats) -> Floats:
    """How far each pixel stands out in every direction, as on a blob and not beside an edge."""
    height, width = light.shape
    around = pad(light, 4)

    def at(x: int, y: int) -> Floats:
        return around[4 + y : 4 + y + height, 4 + x : 4 + x + width]

    rises = [light - 0.5 * (at(x, y) + at(-x, -y)) for x, y in ((4, 0), (0, 4), (3, 3), (3, -3))]
    least, most = reduce(np.minimum, rises), reduce(np.maximum, rises)
    return 0.1 * (least + most) + clamp(least, 0, 1) + clamp(most, -1, 0)
