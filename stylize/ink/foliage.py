"""Draws trees as round masses with clumps of light and shade."""

from __future__ import annotations

import numpy as np

from .colour import greenness
from .flow import Flow
from .planes import Floats, blur, double, mix, pad, ramp, slopes

THRESHOLD = 0.019
"""How much lighter or darker than its surroundings a clump is."""


class Foliage:
    """The green and tangled parts of a picture, found at half resolution."""

    def __init__(self, small: Floats, flow: Flow) -> None:
        soft = blur(small, 1, 1)
        share = flow.tangle(soft[0]) * greenness(soft)
        relief = _blobs(blur(soft[0], 1, 1)) * share / (0.4 + 1.3 * soft[0])
        # A lawn is tangled too, but only a tree has much light and shade on this scale.
        woody = ramp(blur(np.abs(relief).clip(0, 0.025), 1, 1, 2, 4, 4), 0.008, 0.012)
        self._relief = relief * woody
        self._crowns = mix(soft, blur(soft, 1, 1), woody)
        self._share = 0.9 * share

    def round_off(self, colours: Floats) -> None:
        """Blur the leaves away, in place, so that outlines go round crowns and not round twigs."""
        share = double(self._share, colours.shape)
        for plane, crowns in zip(colours, self._crowns):
            plane[:] = mix(plane, double(crowns, plane.shape), share)

    def clumps(self, domes: Floats) -> Floats:
        """1 on sunlit clumps, −1 in the gaps between them, and 0 elsewhere."""
        relief = double(self._relief, domes.shape)
        # Bumps in proportion to the relief scallop the clumps and leave calm places alone.
        relief += domes * np.abs(relief).clip(0, 0.6 * THRESHOLD) * 0.6
        dx, dy = slopes(relief)
        pixel = 0.4 * (np.abs(dx) + np.abs(dy)) + 0.002
        lit = ((relief - THRESHOLD) / pixel).clip(-0.5, 0.5)
        return lit + ((relief + THRESHOLD) / pixel).clip(-0.5, 0.5)


def _blobs(light: Floats) -> Floats:
    """How far each pixel stands out in every direction, as on a blob and not beside an edge."""
    height, width = light.shape
    around = pad(light, 4)

    def at(x: int, y: int) -> Floats:
        return around[4 + y : 4 + y + height, 4 + x : 4 + x + width]

    rises = [light - 0.5 * (at(x, y) + at(-x, -y)) for x, y in ((4, 0), (0, 4), (3, 3), (3, -3))]
    least, most = np.minimum.reduce(rises), np.maximum.reduce(rises)
    return 0.1 * (least + most) + least.clip(0, 1) + most.clip(-1, 0)
