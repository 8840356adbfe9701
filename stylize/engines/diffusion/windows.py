"""Places MultiDiffusion's windows on a latent."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

import torch
from torch import Tensor

OVERLAP = 24
"""The least that neighbouring windows share, in latent pixels."""


def starts(length: int, window: int) -> list[int]:
    """Spread the fewest windows that overlap enough from edge to edge."""
    if length <= window:
        return [0]
    gaps = math.ceil((length - window) / (window - OVERLAP))
    return [index * (length - window) // gaps for index in range(gaps + 1)]


class Windows:
    """Equal rectangles that cover a latent. Iterating gives an index for each."""

    def __init__(self, latent: Tensor, window: int) -> None:
        height, width = latent.shape[2:]
        self._latent_width = width
        self._height, self._width = min(height, window), min(width, window)
        self._corners = list(product(starts(height, window), starts(width, window)))
        self.weight = torch.outer(_taper(self._height), _taper(self._width)).to(latent.device)
        """How much each pixel of a window counts. Equal weights would leave a line at its rim."""

    def __iter__(self) -> Iterator[tuple[Any, slice, slice]]:
        return self._scaled(1)

    def crop(self, whole: Tensor) -> Tensor:
        """Stack the windows of the latent, or of the image that it stands for."""
        scale = whole.shape[-1] // self._latent_width
        return torch.cat([whole[window] for window in self._scaled(scale)])

    def _scaled(self, scale: int) -> Iterator[tuple[Any, slice, slice]]:
        for y, x in self._corners:
            rows = slice(y * scale, (y + self._height) * scale)
            yield ..., rows, slice(x * scale, (x + self._width) * scale)


def _taper(length: int) -> Tensor:
    from_start = torch.arange(length) + 0.5
    return (torch.minimum(from_start, from_start.flip(0)) / OVERLAP).clamp(max=1)
