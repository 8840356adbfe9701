"""Judges raw raster values: what is transparency, and what range is black to white."""

from __future__ import annotations

import numpy as np

FULL_SCALES = (1, 255, 65535)
CLIPPED_PERCENT = 0.5
ROUGH_SHARE = 0.1


def is_transparency(band: np.ndarray) -> bool:
    """Whether samples of a band that is tagged as alpha really are, and are not near infrared.

    Transparency is mostly all or nothing, or else smooth. A picture is neither.
    """
    values = band.ravel().astype(np.float32)
    shown = values[values > 0]
    if shown.size < 3 or np.mean(shown == shown.max()) > 0.5:
        return True
    rough = np.abs(np.diff(shown, 2)) > max(shown.max() / 255, 1)
    return bool(rough.mean() < ROUGH_SHARE)


def display_range(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values of black and of white for each band, from valid samples as bands × pixels.

    A colour picture that fills a usual scale is taken as it is. Anything else is raw
    measurement, and each band is stretched alone, which also removes a sensor's colour cast.
    """
    low, high = np.percentile(values, [CLIPPED_PERCENT, 100 - CLIPPED_PERCENT], axis=1)
    if len(values) == 3 and values.min() >= 0:
        for scale in FULL_SCALES:
            if scale / 2 <= values.max() <= scale and high.max() > scale / 3:
                return np.zeros(3), np.full(3, scale)
    flat = high <= low
    return np.where(flat, low - 1, low), np.where(flat, low + 1, high)
