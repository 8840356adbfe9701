"""Holds a cartoon's broad colours to its source's. Images are 1 × RGB × rows × columns."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional as F

CELL, SIGMA = 8, 3
"""The correction is worked out on cells of this many pixels, and blurred over this many cells."""


def hold(cartoon: Tensor, source: Tensor, fidelity: float) -> Tensor:
    """Move the low frequencies of the cartoon towards the source's, and keep its lines."""
    cells = _blur(F.avg_pool2d(source - cartoon, CELL, ceil_mode=True))
    return cartoon + fidelity * F.interpolate(cells, cartoon.shape[2:], mode="bilinear")


def _blur(cells: Tensor) -> Tensor:
    """A Gaussian blur that weighs only what lies inside the tile."""

    def matrix(length: int) -> Tensor:
        place = torch.arange(length, device=cells.device)
        return (-(((place[:, None] - place) / SIGMA) ** 2) / 2).softmax(1)

    return matrix(cells.shape[2]) @ cells @ matrix(cells.shape[3]).T
