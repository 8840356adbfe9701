"""How much a film changes from frame to frame, apart from the motion of its camera."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import map_coordinates

from ..raster.pixels import Pixels
from .reprojection import Places, landing
from .shot import Depth


def warped_change(frames: Sequence[Pixels], depths: Sequence[Depth]) -> float:
    """The mean difference in levels between each frame and the one before, warped onto it.

    It counts the pixels of the scene that both frames show, and so not the sky.
    """
    changes = []
    for before, after, seen_before, seen in zip(frames, frames[1:], depths, depths[1:]):
        x, y, miss, inside = landing(Places.of(seen), seen_before)
        shared = (inside >= 0) & (np.abs(miss) < 1) & (seen.nearness > 0)
        for band in range(3):
            warped = map_coordinates(before[..., band], [y[shared], x[shared]], np.float32, order=1)
            changes.append(np.abs(warped - after[..., band][shared]).mean())
    return float(np.mean(changes))
