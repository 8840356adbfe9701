"""Dilation, erosion and flood fill in NumPy alone, for a QGIS that has no SciPy."""

from __future__ import annotations

import numpy as np

MOST_TURNS = 64
"""A flood stops after this many changes of direction, which only a maze has."""


def dilate(mask: np.ndarray, radius: int) -> np.ndarray:
    """Grow by a square."""
    for _ in range(2):
        mask, grown = mask.T.copy(), 0
        while grown < radius:
            step = min(grown + 1, radius - grown)
            before = mask.copy()
            mask[step:] |= before[:-step]
            mask[:-step] |= before[step:]
            grown += step
    return mask


def erode(mask: np.ndarray, radius: int) -> np.ndarray:
    """Shrink by a square. The picture's own edge takes nothing away."""
    return ~dilate(~mask, radius)


def flood(seeds: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The parts of a mask that are joined to a seed, found by whole runs of rows and columns."""
    across, down = _number_runs(mask), _number_runs(mask.T).T
    reached = seeds & mask
    for _ in range(MOST_TURNS):
        count = np.count_nonzero(reached)
        for runs in (across, down):
            wet = np.zeros(runs.max() + 1, bool)
            wet[runs[reached]] = True
            reached = wet[runs]
        if np.count_nonzero(reached) == count:
            break
    return reached


def _number_runs(mask: np.ndarray) -> np.ndarray:
    starts = mask.copy()
    starts[:, 1:] &= ~mask[:, :-1]
    return np.cumsum(starts, dtype=np.int32).reshape(mask.shape) * mask
