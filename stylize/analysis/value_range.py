"""Judges raw raster values: what is transparency, and what range is black to white."""

from __future__ import annotations

import numpy as np

FULL_SCALES = (1, 255, 65535)
CLIPPED_PERCENT = 0.5
ROUGH_SHARE = 0.1
OVERSHOOT = 0.03
"""Resampling and colour correction push values this far past the ends of their scale."""
HIGHEST_GROUND = 9000
"""In metres. One band with higher values is a picture, whose bright parts may be cloud."""
OTHER_UNIT = 100
"""Colours that are this many times another picture's are in another unit, and not just lighter."""

ValueRange = tuple[float, ...]
"""The raw values of black in each band, then those of white."""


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
    scale = _full_scale(values)
    # Reflectance lies in the bottom of its scale, where a graded picture does not.
    graded = scale == 255 or 0 < scale < 5 * np.percentile(values, 25)
    if not graded and (cloud := _cloud(values)).any():
        values, scale = values[:, ~cloud], 0
    if scale:
        return np.zeros(3), np.full(3, scale)
    low, high = np.percentile(values, [CLIPPED_PERCENT, 100 - CLIPPED_PERCENT], axis=1)
    flat = high <= low
    return np.where(flat, low - 1, low), np.where(flat, low + 1, high)


def are_comparable(first: ValueRange, second: ValueRange) -> bool:
    """Whether one stretch can serve two rasters. Reflectance and raw counts cannot share one."""
    if len(first) != len(second):
        return False
    # One band may be heights, which on a coast are a tiny share of those inland.
    if len(first) <= 2:
        return True
    small, large = sorted(max(map(abs, limits)) for limits in (first, second))
    return large < OTHER_UNIT * small


def matched_range(own: ValueRange, like: ValueRange) -> ValueRange:
    """The stretch that makes a raster match another, or its own if the other's would blank it."""
    if not own or not are_comparable(own, like):
        return own
    bands = len(own) // 2
    # A file may declare that its lowest value is white.
    inverted = (own[0] > own[bands]) != (like[0] > like[bands])
    return like[bands:] + like[:bands] if inverted else like


def outlying_fill(values: np.ndarray) -> float | None:
    """The lowest or highest value, if it is common and further from the rest than they are wide."""
    for value in (values.min(), values.max()):
        fill = (values == value).all(axis=0)
        if not CLIPPED_PERCENT / 200 < fill.mean() < 1:
            continue
        rest = values[:, ~fill].astype(np.float64)
        low, high = np.percentile(rest, [CLIPPED_PERCENT, 100 - CLIPPED_PERCENT])
        apart = np.abs(rest - float(value)).min() > high - low
        # A map of classes has gaps too, and cloud that saturates a sensor is not missing.
        if apart and len(np.unique(rest[0])) > 16 and (value <= 0 or len(values) == 1):
            return float(value)
    return None


def _full_scale(values: np.ndarray) -> int:
    """The usual scale that a colour picture fills, or 0. A few stray values change nothing."""
    low, high, peak = np.percentile(values, [0.1, 100 - CLIPPED_PERCENT, 99.95], axis=1)
    for scale in FULL_SCALES if len(values) == 3 else ():
        within = low.min() >= -OVERSHOOT * scale and high.max() <= (1 + OVERSHOOT) * scale
        if within and high.max() > scale / 3 and peak.max() >= scale / 2:
            return scale
    return 0


def _cloud(values: np.ndarray) -> np.ndarray:
    """The pixels that are white, smooth and many times brighter than the ground varies."""
    light = values.mean(axis=0, dtype=np.float64)
    none = np.zeros(light.shape, bool)
    low, top = np.percentile(light, [CLIPPED_PERCENT, 100 - CLIPPED_PERCENT])
    if len(values) == 1 and (values.dtype != np.uint16 or top < HIGHEST_GROUND):
        return none
    fence = middle = low + (top - low) / 3
    for _ in range(3):
        middle = np.median(light[light <= fence])
        fence = middle + 2.5 * (middle - low)
    cloud = (light > fence) & (values.min(axis=0) > 0.7 * values.max(axis=0))
    # Reflectance starts near 0, but raw counts may have a large offset.
    wider, brighter = (top - low) / ((fence - low) or np.inf), top / max(middle, 1e-9)
    decides_stretch = (wider > 2 and brighter > 3.5) or (wider > 4 and brighter > 1.8)
    if not decides_stretch or not CLIPPED_PERCENT / 100 < cloud.mean() < 0.9:
        return none
    # A town beside a dark sea is as bright and as grey, but rough.
    steps = np.abs(np.diff(light))[cloud[1:]] / (light[1:][cloud[1:]] - low)
    return cloud if np.median(steps) < 0.1 else none
