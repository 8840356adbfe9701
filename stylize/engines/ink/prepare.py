"""Readies a tile's pixels, so that the filters see no edge that is not in the scene."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...array_types import NDArray
from ...raster.nodata import LOCAL, fill_nodata
from ...raster.pixels import Pixels
from ...raster.planes import blur, in_strips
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
    curves = tile.tone.curves().astype(np.uint32) << np.array([[0], [8], [16]], np.uint32)

    def develop(rgb: Pixels) -> NDArray[Any]:
        red, green, blue = (curve.take(band, mode="wrap") for curve, band in zip(curves, rgb))
        return red | green | blue | np.uint32(255 << 24)

    return in_strips(develop, 0, np.moveaxis(pixels, 2, 0))[..., None].view(np.uint8)


def clear_of_nodata(tile: Tile, edges: Edges) -> NDArray[np.bool_]:
    """Which edge points lie more than two pixels from nodata, and so may be drawn."""
    missing = tile.pixels[..., 3] == 0
    if not missing.any():
        return np.ones(len(edges), bool)
    return blur(missing.astype(np.float32), 1, 1, 2).take(edges.pixel) == 0
