"""Joins painted windows into one picture."""

from __future__ import annotations

from typing import Callable

import numpy as np

from ..raster.grid import Tiling, Window
from ..raster.pixels import Pixels
from .tone_matching import ToneMatcher


def blend(
    tiling: Tiling,
    painted: Callable[[Window], Pixels | None],
    area: Window,
    tones: ToneMatcher | None = None,
) -> Pixels:
    """Mix the windows that share an area into RGBA, transparent where none was painted."""
    feathered = tiling.columns.layout.feather > 0
    mixed = np.zeros((area.height, area.width, 4), np.float32 if feathered else np.uint8)
    for column, row in tiling.touching(area):
        window = tiling.window(column, row)
        pixels = painted(window)
        if pixels is None:
            continue
        across = tiling.columns.weights(column, area.x, area.width)
        down = tiling.rows.weights(row, area.y, area.height)
        xs, ys = np.flatnonzero(across), np.flatnonzero(down)
        share = Window(area.x + xs[0], area.y + ys[0], len(xs), len(ys))
        if feathered:
            weight = np.outer(down[ys], across[xs])[..., None]
            own = pixels[share.within(window)].astype(np.float32)
            if tones and len(tiling) > 1:
                own[..., :3] += tones.correction((column, row), share)
            mixed[share.within(area)] += own.clip(0, 255, out=own) * weight
        else:
            mixed[share.within(area)] = pixels[share.within(window)]
    if not feathered:
        return mixed
    # Plain rounding would flip every odd difference in the middle column of a fade: a faint line.
    dither = np.random.default_rng(area).random((area.height, area.width, 1), np.float32)
    return (mixed + (0.01 + 0.98 * dither)).astype(np.uint8)
