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
    packed = np.ascontiguousarray(pixels).view(np.uint32)[..., 0]
    opaque = ((packed | np.uint32(255 << 24)) * known)[..., None].view(np.uint8)
    spread = _spread(halve(np.moveaxis(opaque, 2, 0).astype(np.float32, order="C")), levels - 1)
    colours = (spread[:3] + 128e-30) * (255 / (spread[3] + 255e-30)) + 0.5
    filled = np.empty_like(opaque)
    for band, plane in enumerate(colours):
        filled[..., band] = double(plane, known.shape)
    np.copyto(filled.view(np.uint32)[..., 0], packed, where=known)
    return filled[..., :3]


def _spread(weighted: Floats, levels: int) -> Floats:
    near = blur(weighted, 1, 1)
    if levels:
        near += double(FARTHER * _spread(halve(near), levels - 1), near.shape)
    return near
