"""Holds the colours of a cartoon to those of its source."""

from __future__ import annotations

from torch import Tensor
from torch.nn import functional as F


def hold_colours(cartoon: Tensor, source: Tensor, fidelity: float) -> Tensor:
    """Move the low frequencies of the cartoon towards the source's."""
    drift = F.avg_pool2d(source - cartoon, 32, ceil_mode=True)
    drift = F.avg_pool2d(drift, 3, 1, 1, count_include_pad=False)
    return cartoon + fidelity * F.interpolate(drift, cartoon.shape[2:], mode="bilinear")
