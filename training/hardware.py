"""Where training runs: on an NVIDIA GPU if there is one, fed with crops by the spare cores."""

from __future__ import annotations

import os
from collections.abc import Iterator

import cv2
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from .crops import Crops
from .places import Place

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")

CUTTERS = max((os.cpu_count() or 1) - 2, 0) if DEVICE.type == "cuda" else 0
"""How many processes cut crops. Without a GPU, the networks need every core."""


def precision() -> torch.dtype:
    """bfloat16, except without the instructions for it, where it is several times slower."""
    if DEVICE.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def low_precision() -> torch.autocast:
    """Arithmetic in `precision`, on weights that stay in float32."""
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=precision() == torch.bfloat16)


def crop_batches(
    places: list[Place], side: int, metres: tuple[float, float], seed: int, batch: int
) -> Iterator[list[Tensor]]:
    """Endless batches on the device: pixels, and labels and odds at half their size."""
    supply = _Supply(places, side, metres, seed)
    for parts in DataLoader(supply, batch, num_workers=CUTTERS, pin_memory=CUTTERS > 0):
        yield [part.to(DEVICE, non_blocking=True) for part in parts]


class _Supply(IterableDataset):
    def __init__(self, places: list[Place], side: int, metres: tuple[float, float], seed: int):
        self._settings, self._seed = (places, side, metres), seed

    def __iter__(self) -> Iterator[list[Tensor]]:
        if cutter := get_worker_info():
            cv2.setNumThreads(0)
        crops = Crops(*self._settings, self._seed + (cutter.id if cutter else 0))
        while True:
            crop = crops.next()
            parts = crop.pixels, crop.labels[1::2, 1::2], crop.odds
            yield [torch.from_numpy(part.copy()) for part in parts]
