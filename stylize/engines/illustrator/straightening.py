"""Takes the wobble out of a recognised border, by averaging along it. Corners stay."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from ...raster.planes import Floats, blur, halve, ramp, slopes

MOST_REACH, TAPS = 22, 4
"""In pixels, and the samples that are taken each way."""

ALIGNED = 0.45, 0.8
"""How alike the directions around a place must be, for it to be straightened at all, and fully."""

STEP = 4


def straightened(odds: Floats, reach: float) -> Floats:
    """A plane of odds, averaged over `reach` pixels each way along its contours."""
    row, column = np.nonzero((odds > 0.01) & (odds < 0.99))
    result = odds.copy()
    if not len(row):
        return result
    dx, dy = slopes(halve(odds))
    tensor = halve(np.stack([dx * dx - dy * dy, 2 * dx * dy, dx * dx + dy * dy]))
    reach = min(reach, MOST_REACH)
    tensor = blur(tensor, 1, 1, 2, *[2, 2] * (reach > 10))
    places = (np.stack([row, column]) + 0.5) / STEP - 0.5
    cos, sin, total = (_at(plane, places) for plane in tensor)
    across = np.arctan2(sin, cos) / 2
    length = reach / TAPS * ramp(np.hypot(cos, sin) / (total + 1e-4), *ALIGNED)
    step = np.stack([np.cos(across), -np.sin(across)]) * length
    taps = (_at(odds, np.add((row, column), tap * step)) for tap in range(-TAPS, TAPS + 1))
    result[row, column] = sum(taps) / (2 * TAPS + 1)
    return result


def _at(plane: Floats, places: np.ndarray) -> Floats:
    return ndimage.map_coordinates(plane, places, order=1, mode="nearest")
