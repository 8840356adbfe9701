"""Cuts long edges into steps, so that every tile draws them alike.

Agg clips an edge at its border and rounds it there, which tilts all of it a little.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.path import Path

from .outlines import PlainPath, counting

STEP = 16
"""In pixels of the canvas."""

MOST_STEPS = 4096
ZIGZAG = 2e-4
"""Of a step. Where a stroke goes exactly straight on, rounding decides the place of its join."""


def in_steps(templates: list[Any], matrices: np.ndarray, wanted: np.ndarray) -> None:
    """Replace, in place, those of the `wanted` templates that have long, straight edges."""
    chosen = np.flatnonzero(wanted).tolist()
    if not chosen:
        return
    sizes = np.array([len(templates[index].codes) for index in chosen])
    points = np.concatenate([templates[index].vertices for index in chosen])
    codes = np.concatenate([templates[index].codes for index in chosen])
    edges = points - np.roll(points, 1, 0)
    scale = np.repeat(matrices[chosen, :2, :2], sizes, 0)
    length = np.abs((scale * edges[:, None]).sum(2)).max(1).round(2)
    is_straight = (codes == Path.LINETO) | (codes == Path.CLOSEPOLY)
    steps = np.where(is_straight, np.ceil(length / STEP), 1).clip(1, MOST_STEPS).astype(np.intp)
    point, step = counting(steps)
    left = 1 - (step + 1) / steps[point]
    aside = ZIGZAG * (step % 2 - 0.5) / steps[point] * (left > 0)
    points = points[point] - edges[point] * left[:, None]
    points += edges[point, ::-1] * np.outer(aside, (1, -1))
    codes = codes[point]
    codes[left > 0] = Path.LINETO
    ends = np.cumsum(steps)[np.cumsum(sizes) - 1].tolist()
    for index, size, start, end in zip(chosen, sizes.tolist(), [0, *ends], ends):
        if end - start > size:
            templates[index] = PlainPath(points[start:end], codes[start:end])
