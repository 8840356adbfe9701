"""Continues the picture under its transparent pixels, so that engines see no edge there."""

from __future__ import annotations

import numpy as np

from ..array_types import NDArray


def fill_nodata(pixels: NDArray[np.uint8], levels: int = 12) -> NDArray[np.uint8]:
    """Return RGB in which transparent pixels take the mean colour of the nearest opaque block.

    Blocks are aligned squares of up to 2 ** `levels` pixels; beyond them the fill is grey.
    """
    known = pixels[..., 3:] > 0
    if known.all():
        return pixels[..., :3]
    weighted = np.concatenate([pixels[..., :3] * known, known], axis=-1, dtype=np.float32)
    return np.rint(_spread(weighted, levels)).astype(np.uint8)


def _spread(weighted: NDArray[np.float32], levels: int) -> NDArray[np.float32]:
    height, width = weighted.shape[:2]
    weight = weighted[..., 3:]
    coarse = np.full((1, 1, 3), 128, np.float32)
    if levels and not weight.all():
        even = np.pad(weighted, ((0, height % 2), (0, width % 2), (0, 0)))
        halved = even[::2, ::2] + even[::2, 1::2] + even[1::2, ::2] + even[1::2, 1::2]
        coarse = _spread(halved, levels - 1).repeat(2, 0).repeat(2, 1)[:height, :width]
    return np.where(weight > 0, weighted[..., :3] / np.maximum(weight, 1), coarse)
