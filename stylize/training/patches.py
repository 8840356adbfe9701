"""Cuts random patches from pairs of tiles (Texler et al., SIGGRAPH 2020)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ..engine import Pixels
from .tensors import to_images


class Patches:
    """An endless supply from source, cartoon, source, cartoon..., all RGB."""

    def __init__(self, pictures: Sequence[Pixels], device: torch.device) -> None:
        pairs = [np.dstack(pair) for pair in zip(pictures[::2], pictures[1::2])]
        areas = np.array([pair.size for pair in pairs])
        self._pairs = [torch.from_numpy(pair).to(device) for pair in pairs]
        self._chances = areas / areas.sum()
        self._random = np.random.default_rng(0)

    def batch(self, count: int, side: int) -> tuple[Tensor, Tensor]:
        """Sources and their cartoons, as the network takes them."""
        chosen = self._random.choice(len(self._pairs), count, p=self._chances)
        images = to_images(torch.stack([self._patch(self._pairs[i], side) for i in chosen]))
        return images[:, :3], images[:, 3:]

    def _patch(self, pair: Tensor, side: int) -> Tensor:
        """Any offset and any turn, so that the student learns to ignore its own grid."""
        y, x = (self._random.integers(length - side + 1) for length in pair.shape[:2])
        turn, *mirror = self._random.integers(2, size=3)
        patch = pair[y : y + side, x : x + side].flip(np.flatnonzero(mirror).tolist())
        return patch.transpose(0, 1) if turn else patch
