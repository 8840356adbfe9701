"""What the student is asked to get right."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional as F

STRUCTURE_WEIGHT, EDGE_WEIGHT = 1.0, 3.0
STRUCTURE_CELL, EDGE_CELL = 4, 8
FLAT = (2 * 0.03) ** 2
"""SSIM's floor under the variance, for values that span 2."""


def loss(student: Tensor, teacher: Tensor) -> Tensor:
    """The error in colour, in structure, and in the strength of the edges."""
    return (
        F.l1_loss(student, teacher)
        + STRUCTURE_WEIGHT * (1 - _structure(student, teacher))
        + EDGE_WEIGHT * F.l1_loss(_edge_strength(student), _edge_strength(teacher))
    )


def _structure(a: Tensor, b: Tensor) -> Tensor:
    """SSIM's term for contrast and structure, which weighs a faint line like a bold one."""
    moments = torch.cat([a, b, a * b, a * a + b * b], 1)
    means = F.avg_pool2d(moments, STRUCTURE_CELL, STRUCTURE_CELL // 2)
    mean_a, mean_b, product, squares = means.chunk(4, 1)
    covariance, variances = product - mean_a * mean_b, squares - mean_a**2 - mean_b**2
    return ((2 * covariance + FLAT) / (variances + FLAT)).mean()


def _edge_strength(images: Tensor) -> Tensor:
    """The RMS slope in each cell, wherever in the cell the edges lie.

    Unsure where a line goes, a student does best on the other terms by smearing it. Here a
    smeared line costs more than a crisp one that is a pixel off.
    """
    slopes = images.diff(dim=2)[..., 1:] ** 2 + images.diff(dim=3)[..., 1:, :] ** 2
    # The root has no gradient at zero.
    return (F.avg_pool2d(slopes, EDGE_CELL, ceil_mode=True) + 1e-5).sqrt()
