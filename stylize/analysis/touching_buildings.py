"""Tells buildings apart, in the odds of a recogniser."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from ..raster.pixels import Pixels

SURE, CORE = 118, 105
"""The odds, of 255, of a building's pixel, and of one that is clear of its outline."""


def separate_buildings(building: Pixels, rim: Pixels) -> np.ndarray:
    """Number the buildings in planes of odds. Those that touch are parted along their rims."""
    inside = np.pad(building > SURE, 1)
    clear = building.astype(np.int16) - rim.astype(np.int16) * 29 // 32 > CORE
    labels, _ = ndimage.label(np.pad(clear, 1) & inside)
    flat, width = labels.ravel(), labels.shape[1]
    left = np.flatnonzero(inside & (labels == 0))
    for _ in range(3):
        flat[left] = np.maximum.reduce([flat[left + step] for step in (-width, -1, 1, width)])
        left = left[flat[left] == 0]
    return labels[1:-1, 1:-1]
