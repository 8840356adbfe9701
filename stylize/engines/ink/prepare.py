"""Readies a tile's pixels, so that the filters see no edge that is not in the scene."""

from __future__ import annotations

import numpy as np

from ...array_types import NDArray
from ...raster.nodata import LOCAL, fill_nodata
from ...raster.pixels import Pixels
from ...raster.planes import blur
from ..contract import Tile
from .colour import to_pixels, to_planes
from .edges import Edges

MAX_BLOCK = 9
"""Larger blocks of magnified pixels are only softened."""


def apply_tone(tile: Tile) -> Pixels:
    """The tile of a photo as opaque RGBA, with the job's exposure and without magnified blocks."""
    pixels = fill_nodata(tile.pixels, LOCAL)
    if tile.tone.block > 1:
        # These steps make a bell about as wide as a block.
        steps = range(1, round(min(tile.tone.block, MAX_BLOCK) ** 0.75) + 1)
        pixels = to_pixels(blur(to_planes(pixels), *steps, *steps))
    developed = np.full((*pixels.shape[:2], 4), 255, np.uint8)
    for band, curve in enumerate(tile.tone.curves()):
        developed[..., band] = curve.take(pixels[..., band])
    return developed


def clear_of_nodata(tile: Tile, edges: Edges) -> NDArray[np.bool_]:
    """Which edge points lie more than two pixels from nodata, and so may be drawn."""
    missing = tile.pixels[..., 3] == 0
    if not missing.any():
        return np.ones(len(edges), bool)
    return blur(missing.astype(np.float32), 1, 1, 2).take(edges.pixel) == 0
