"""Runs DINOv2 and its head over a picture of any size, in overlapping windows."""

from __future__ import annotations

import math
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file

from ....progress import Report, quiet
from ....raster.pixels import Pixels
from ....raster.planes import Floats
from ...cover import BANDS
from ..odds import WEIGHTS
from .head import PATCH, Head, features, normalise

HEAD = WEIGHTS / "fine_head.safetensors"

WINDOW, OVERLAP = 34 * PATCH, 4 * PATCH
"""Attention costs the square of a window's area. Two of these span a cell and its margins."""


class DinoNetwork:
    """The `odds.Network` of `fine`, on the backbone's device and in its precision."""

    def __init__(self, backbone: Any, head: Path = HEAD) -> None:
        self._backbone, self._head = backbone, Head().eval()
        self._head.load_state_dict(load_file(head))
        self._head.to(backbone.device)

    @torch.inference_mode()
    def __call__(self, rgb: Pixels, report: Report = quiet) -> Floats:
        (rows, height), (columns, width) = (_windows(side) for side in rgb.shape[:2])
        padding = (0, rows[-1] + height - len(rgb)), (0, columns[-1] + width - rgb.shape[1]), (0, 0)
        pixels = torch.from_numpy(np.pad(rgb, padding, "symmetric")).to(self._backbone.device)
        image = normalise(pixels[None])
        total = image.new_zeros(BANDS + 1, image.shape[2] // 2, image.shape[3] // 2)
        taper = torch.outer(_taper(height // 2), _taper(width // 2)).to(image.device)
        for done, (y, x) in enumerate(product(rows, columns)):
            report("Recognising", done / (len(rows) * len(columns)))
            window = image[..., y : y + height, x : x + width]
            patches = features(self._backbone, window.to(self._backbone.dtype))
            place = total[:, y // 2 : (y + height) // 2, x // 2 : (x + width) // 2]
            place[:BANDS] += self._head(window, patches.float())[0] * taper
            place[BANDS] += taper
        logits = total[:BANDS] / total[BANDS]
        return logits[:, : len(rgb) // 2, : rgb.shape[1] // 2].cpu().numpy()


def _windows(length: int) -> tuple[list[int], int]:
    """Where the fewest windows that cover a length start, and their size."""
    count = max(math.ceil((length - OVERLAP) / (WINDOW - OVERLAP)), 1)
    size = math.ceil((length + (count - 1) * OVERLAP) / count / (2 * PATCH)) * 2 * PATCH
    return [index * (size - OVERLAP) for index in range(count)], size


def _taper(length: int) -> torch.Tensor:
    steps = torch.arange(length) + 0.5
    return torch.minimum(steps, steps.flip(0)).clamp(max=OVERLAP / 2) ** 2
