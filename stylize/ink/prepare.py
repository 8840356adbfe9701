"""Readies a tile's pixels, so that the filters see no edge that is not in the scene."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ..engine import Pixels, Tile
from .colour import to_pixels, to_planes
from .edges import Edges
from .planes import TINY, blur

MAX_BLOCK = 10
"""Larger blocks of magnified pixels are only softened."""


def develop(tile: Tile) -> Pixels:
    """The tile of a photo as opaque RGBA, with the job's exposure and without magnified blocks."""
    pixels = continued(tile)
    if tile.tone.block > 1.2:
        size = min(round(tile.tone.block), MAX_BLOCK)
        pixels = to_pixels(blur(to_planes(pixels), *_steps(size) * 2))
    developed = np.full((*pixels.shape[:2], 4), 255, np.uint8)
    for band, curve in enumerate(tile.tone.curves()):
        developed[..., band] = curve.take(pixels[..., band])
    return developed


def _steps(size: int) -> list[int]:
    return [max(size >> n, 1) for n in range(1, max(size.bit_length(), 2))]


def continued(tile: Tile) -> Pixels:
    """Continue the colours smoothly under nodata, as far as any filter looks."""
    known = tile.pixels[..., 3] > 0
    if known.all():
        return tile.pixels
    weighted = np.concatenate([to_planes(tile.pixels) * known, known[None]], dtype=np.float32)
    # Each wider blur weighs far less, so it counts only where the narrower ones find nothing.
    near = blur(weighted, 1, 1, 2)
    total = weighted + 1e-3 * near + 1e-6 * blur(near, 4, 8, 8)
    return to_pixels(total[:3] / (total[3] + TINY * 1e-3))


def clearance(tile: Tile, edges: Edges) -> NDArray[np.bool_]:
    """Which edge points lie more than two pixels from nodata, and so may be drawn."""
    missing = tile.pixels[..., 3] == 0
    if not missing.any():
        return np.ones(len(edges), bool)
    return blur(missing.astype(np.float32), 1, 1, 2).take(edges.pixel) == 0
