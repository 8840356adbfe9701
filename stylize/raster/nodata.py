"""Continues the picture under its transparent pixels, so that engines see no edge there."""

from __future__ import annotations

import numpy as np

from .pixels import Pixels
from .planes import Floats, blur, double, halve

LOCAL = 3
"""The `levels` of a fill that reaches 16 pixels or more, and feels nothing beyond 30."""

FARTHER = 0.02
"""The weight of each wider blur, which so counts only where the narrower ones find nothing."""


def fill_nodata(pixels: Pixels, levels: int = 11) -> Pixels:
    """Return RGB in which transparent pixels take the colour of the nearest opaque ones.

    This is pull-push interpolation on a pyramid of `levels` halvings; beyond it the fill is grey.
    Tiles that start at multiples of 2 ** `levels` agree.
    """
    known = pixels[..., 3] > 0
    if known.all():
        return pixels[..., :3]
    weighted = np.moveaxis(pixels, 2, 0).astype(np.float32, order="C") * known
    weighted[3] = known
    spread = _spread(weighted, levels)
    colours = (spread[:3] + 128e-30) / (spread[3] + 1e-30) + 0.5
    return np.where(known[..., None], pixels[..., :3], np.moveaxis(colours.astype(np.uint8), 0, 2))


def _spread(weighted: Floats, levels: int) -> Floats:
    near = blur(weighted, 1, 1)
    if levels:
        near += double(FARTHER * _spread(halve(near), levels - 1), near.shape)
    return near
