"""Cuts random patches from pairs of tiles (Texler et al., SIGGRAPH 2020)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ....raster.pixels import Pixels
from ..network import REACH, trim
from .tensors import to_images


class Patches:
    """An endless supply from source, cartoon, source, cartoon..., all RGB."""

    def __init__(
        self, pictures: Sequence[Pixels], device: torch.device, count: int, side: int
    ) -> None:
        self._count, self._side = count, side + 2 * REACH
        pairs = [np.dstack(pair) for pair in zip(pictures[::2], pictures[1::2])]
        areas = np.array([pair.size for pair in pairs])
        self._pairs = [torch.from_numpy(pair).to(device) for pair in pairs]
        self._chances = areas / areas.sum()
        self._random = np.random.default_rng(0)

    def batch(self) -> tuple[Tensor, Tensor]:
        """Sources with the rim that the network needs, and their cartoons without it."""
        chosen = self._random.choice(len(self._pairs), self._count, p=self._chances)
        patches = torch.stack([self._patch(self._pairs[i]) for i in chosen])
        return to_images(patches[..., :3]), trim(to_images(patches[..., 3:]), REACH)

    def _patch(self, pair: Tensor) -> Tensor:
        """From anywhere, turned and mirrored at random: a view from above has no upright."""
        side = self._side
        y, x = (self._random.integers(length - side + 1) for length in pair.shape[:2])
        turn, *mirror = self._random.integers(2, size=3)
        patch = pair[y : y + side, x : x + side].flip(np.flatnonzero(mirror).tolist())
        return patch.transpose(0, 1) if turn else patch
