"""What the student is asked to get right."""

from __future__ import annotations

from torch import Tensor


def loss(student: Tensor, teacher: Tensor) -> Tensor:
    """The error in the colours, and in the slopes between adjacent pixels."""
    error = student - teacher
    return error.abs().mean() + sum(error.diff(dim=axis).abs().mean() for axis in (2, 3))
