"""Draws trees as round masses with clumps of light and shade."""

from __future__ import annotations

import numpy as np

from .colour import greenness
from .flow import Flow
from .paper import Paper
from .planes import Floats, blur, double, halve, mix, slopes

THRESHOLD = 0.034
"""How much lighter or darker than its surroundings a clump is. The mottling of a lawn is less."""


class Foliage:
    """The green and tangled parts of a picture."""

    def __init__(self, colours: Floats, flow: Flow) -> None:
        self._soft = blur(halve(colours), 1, 1)
        self._share = flow.tangle() * greenness(self._soft)

    def rounded(self, colours: Floats) -> Floats:
        """Blur the leaves away, so that outlines go round crowns and not round twigs."""
        shape = colours.shape
        return mix(colours, double(self._soft, shape), double(0.9 * self._share, shape))

    def clumps(self, flat: Floats, paper: Paper) -> Floats:
        """1 on sunlit clumps, −1 in the gaps between them, and 0 elsewhere."""
        light = self._soft[0]
        around = 0.5 * (blur(light, 1, 1, 2, 4, 4) + blur(halve(flat), 1, 1))
        relief = double((light - around) * self._share, flat.shape)
        # Bumps in proportion to the relief scallop the clumps and leave calm places alone.
        relief += paper.domes() * np.abs(relief).clip(0, THRESHOLD) * 0.45
        dx, dy = slopes(relief)
        pixel = 0.6 * np.sqrt(dx * dx + dy * dy) + 0.004
        lit = ((relief - THRESHOLD) / pixel).clip(-0.5, 0.5)
        return lit + ((relief + THRESHOLD) / pixel).clip(-0.5, 0.5)
