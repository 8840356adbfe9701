"""Finds imagery that was magnified, and so holds less than its pixels promise."""

from __future__ import annotations

import numpy as np

from .artwork_detection import LINES, Samples

STEPS = (1, 2, 4, 8, 16, 32)
SMOOTH = 1.15
"""Curvature grows with the step to about the power 0.5 in a photo, and 1.5 between its pixels."""

ROUNDING = 0.4
"""The share of the squared curvature that 8-bit levels cause."""

LEAST_CURVATURE = 4.0
"""In levels, at the longest step. Less is a plain subject, of which nothing can be told."""


def magnification(samples: Samples) -> float:
    """How many pixels span one of the original, if they were interpolated; otherwise 1."""
    lines = [
        view[:: max(len(view) // LINES, 1)]
        for tile in samples
        for view in (tile, tile.swapaxes(0, 1))
    ]
    curvatures = np.array([_curvature(lines, step) for step in STEPS])
    powers = np.diff(np.log2(curvatures))
    if curvatures[-1] < LEAST_CURVATURE or powers.max() < SMOOTH:
        return 1.0
    last = np.flatnonzero(powers >= SMOOTH)[-1]
    if last == len(powers) - 1:
        return float(STEPS[last])
    return float(
        1.1 * STEPS[last] * 2 ** ((powers[last] - SMOOTH) / (powers[last] - powers[last + 1]))
    )


def _curvature(lines: Samples, step: int) -> float:
    """The root mean square of the second difference of green, among opaque pixels."""
    total, count = 0.0, 1
    for line in lines:
        green, known = line[..., 1].astype(np.float32), line[..., 3] == 255
        before, middle, after = slice(None, -2 * step), slice(step, -step), slice(2 * step, None)
        whole = known[:, before] & known[:, middle] & known[:, after]
        total += float(
            ((green[:, before] - 2 * green[:, middle] + green[:, after])[whole] ** 2).sum()
        )
        count += int(whole.sum())
    return max(total / count - ROUNDING, 0.1) ** 0.5
