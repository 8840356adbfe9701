"""Fits the head of `fine` on DINOv2's features, computed once for a fixed set of crops."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor

from ..stylize.analysis.recognisers.fine.head import Head, features, normalise
from .hardware import DEVICE, crop_batches, low_precision
from .objective import LOG, fit, partial_label_loss
from .places import Place

SIDE, METRES = 280, (0.24, 0.62)
CROPS, STEPS, BATCH = 4400, 4000, 8

Examples = tuple[Tensor, Tensor, Tensor]
"""Pixels, labels at half their size, and features, for each crop."""


@torch.no_grad()
def examples(places: list[Place], backbone: Any, count: int, seed: int = 0) -> Examples:
    """Cut crops, and look at them with DINOv2."""
    supply, seen = crop_batches(places, SIDE, METRES, seed, 4), []
    for done, (pixels, labels, _) in zip(range(0, count, 4), supply):
        patches = features(backbone, normalise(pixels).to(backbone.dtype))
        seen.append((pixels, labels, patches.permute(0, 2, 3, 1).bfloat16()))
        if done % 200 == 0:
            LOG.info("%d of %d crops seen", done, count)
    pixels, labels, patches = map(torch.cat, zip(*seen))
    return pixels, labels, patches


def train_head(seen: Examples, file: Path, steps: int = STEPS) -> None:
    """Fit the head, and save it."""
    torch.manual_seed(0)
    head = Head().to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def loss() -> Tensor:
        picks = torch.randint(len(seen[0]), (BATCH,), device=DEVICE)
        # Mirrored features are not those of a mirrored crop, but they are as good a lesson.
        mirror = [axis for axis in (1, 2) if torch.rand(()) < 0.5]
        pixels, labels, patches = (part[picks].flip(mirror) for part in seen)
        with low_precision():
            logits = head(normalise(pixels), patches.permute(0, 3, 1, 2).float())
        return partial_label_loss(logits.float().contiguous(), labels)

    list(fit([{"params": head.parameters(), "lr": 3e-3}], loss, steps))
    save_file({name: t.half().contiguous() for name, t in head.state_dict().items()}, file)
