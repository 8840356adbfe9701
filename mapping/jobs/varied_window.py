"""Finds the part of a picture that shows the most of what is in it."""

from __future__ import annotations

import numpy as np

from ...stylize.raster.grid import Window
from ...stylize.raster.pixels import Pixels

SAMPLE, STRIDE = 4, 32
"""In pixels: between those that are looked at, and between the windows that are tried."""

HUE_STEP, LIGHT_STEP = 20, 64
"""Tones count for less than hues, or a patch of mud in sun and shade would look varied."""

OFF_CENTRE = 0.15
"""The share of its score that a window loses at the picture's edge."""


def most_varied_window(pixels: Pixels, width: int, height: int) -> Window:
    """The window with the greatest variety of colours, and the least nodata."""
    rows, columns = pixels.shape[:2]
    width, height = min(width, columns), min(height, rows)
    red, green, blue, alpha = np.moveaxis(pixels[::SAMPLE, ::SAMPLE].astype(np.int32), 2, 0)
    warmth, greenness = (
        (band + 255 + HUE_STEP // 2) // HUE_STEP for band in (red - blue, green - red)
    )
    colours = (warmth * 32 + greenness) * 4 + green // LIGHT_STEP

    def score(window: Window) -> float:
        part = np.s_[
            window.y // SAMPLE : (window.y + height) // SAMPLE + 1,
            window.x // SAMPLE : (window.x + width) // SAMPLE + 1,
        ]
        seen = alpha[part] > 0
        counts = np.bincount(colours[part][seen])
        shares = counts[counts > 0] / seen.size
        off = np.hypot((2 * window.x + width) / columns - 1, (2 * window.y + height) / rows - 1)
        return (1 - shares @ np.log(shares)) * seen.mean() ** 4 * (1 - OFF_CENTRE * off)

    stride = max(STRIDE, max(rows, columns) // 24)
    xs, ys = range(0, columns - width + 1, stride), range(0, rows - height + 1, stride)
    return max((Window(x, y, width, height) for x in xs for y in ys), key=score)
