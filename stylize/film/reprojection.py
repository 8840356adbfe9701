"""Follows each pixel of one view of a scene into another, by its depth and the two cameras."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..raster.planes import Floats
from .shot import Depth


class Landing(NamedTuple):
    """For each pixel of a view, where another view has it."""

    x: Floats
    y: Floats
    miss: Floats
    """How many pixels away that which the other view shows there belongs. Above 1, it is hidden."""


def landing(seen: Depth, other: Depth) -> Landing:
    """Places outside the other view are given as they are, and judged by its nearest pixel."""
    there = other.projection @ np.linalg.inv(seen.projection)
    scale = 1 / np.maximum(seen.transformed(there[3]), np.float32(1e-4))
    x, y, nearness = (seen.transformed(row) * scale for row in there[:3])
    height, width = other.nearness.shape
    index = (y.clip(0, height - 1) + 0.5).astype(np.int32) * width
    index += (x.clip(0, width - 1) + 0.5).astype(np.int32)
    nearness -= other.nearness.take(index)
    # How far a pixel moves in this view, for each unit of nearness in the other.
    back = np.linalg.inv(there)[:, 2].astype(np.float32)
    across = back[0] - back[3] * np.arange(seen.nearness.shape[1], dtype=np.float32)
    down = back[1] - back[3] * np.arange(seen.nearness.shape[0], dtype=np.float32)
    return Landing(x, y, np.abs(nearness) * np.sqrt(across**2 + down[:, None] ** 2) / scale)
