"""Finds what stays visible on paving once its shadows are lifted: cars, markings and walls."""

from __future__ import annotations

import numpy as np

from ...raster.planes import Floats, clamp, extreme, norm, ramp, slopes

WIDEST_DETAIL_METRES, MOST_DETAIL_REACH = 2.6, 8
"""A car is narrower than this, and most shadows are wider."""

KERB_ZONE = 3, 5
"""The pixels from a kerb over which the photo's own lines come back."""


def narrow_detail(light: Floats, usual: Floats, metres: float) -> Floats:
    """How much lighter a narrow thing is than the paving on both sides. A step gives 0.

    This is the morphological top-hat. Between parked cars it finds both the cars and the gaps,
    so the `usual` lightness of the paving says which of them is the ground.
    """
    reach = int(np.clip(round(WIDEST_DETAIL_METRES / 2 / metres), 1, MOST_DETAIL_REACH))
    levels = (clamp(light, 0, 1) * 255).astype(np.uint8)
    opened = extreme(extreme(levels, reach, np.minimum), reach)
    closed = extreme(extreme(levels, reach), reach, np.minimum)
    return (levels - np.minimum(np.maximum(usual * 255, opened), closed)) / np.float32(255)


def off_kerb(street: Floats) -> Floats:
    """0 along the border of a street, whose odds are at half size, and 1 away from it."""
    return ramp(np.abs(street - 0.5) / (norm(np.stack(slopes(street))) / 4 + 1e-3), *KERB_ZONE)
