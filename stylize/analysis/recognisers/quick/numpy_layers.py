"""Runs `resnet` in NumPy, on arrays of rows × columns × channels."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ....raster.pixels import Pixels
from ....raster.planes import Floats
from ..odds import WEIGHTS
from . import winograd
from .products import product
from .resnet import MEAN, SPREAD, forward

FILE = WEIGHTS / "quick.npz"

BAND_VALUES = 2**19
"""Neighbourhoods are gathered about this many values at a time, so that they stay in the cache."""


class NumpyLayers:
    """`resnet.Layers`. Kernels are rows × columns × inputs × outputs."""

    def __init__(self, file: Path) -> None:
        with np.load(file) as saved:
            self._weights = {name: saved[name].astype(np.float32) for name in saved.files}
        self._transformed: dict[str, Floats] = {}

    def __call__(self, rgb: Pixels) -> Floats:
        """The `odds.Network`."""
        return forward((rgb - np.float32(MEAN)) * np.float32(1 / SPREAD), self)

    def convolve(
        self,
        layer: str,
        features: Floats,
        stride: int = 1,
        plus: Floats | None = None,
        rectify: bool = True,
    ) -> Floats:
        kernel, bias = self._weights[f"{layer}.kernel"], self._weights[f"{layer}.bias"]
        if len(kernel) == 3 and stride == 1:
            if layer not in self._transformed:
                self._transformed[layer] = winograd.transform_kernel(kernel)
            result = winograd.convolve(features, self._transformed[layer])
        else:
            result = np.concatenate([*_im2col(features, kernel, stride)])
        result += bias
        if plus is not None:
            result += plus
        return np.maximum(result, 0, out=result) if rectify else result

    def enter(self, layer: str, image: Floats) -> Floats:
        def pooled(band: Floats) -> Floats:
            rows = np.maximum(band[::2], band[1::2])
            return np.maximum(rows[:, ::2], rows[:, 1::2])

        bands = _im2col(image, self._weights[f"{layer}.kernel"], 2)
        result = np.concatenate([*map(pooled, bands)]) + self._weights[f"{layer}.bias"]
        return np.maximum(result, 0, out=result)

    def double(self, features: Floats) -> Floats:
        return features.repeat(2, 1).repeat(2, 0)

    def unfold(self, features: Floats) -> Floats:
        """As `pixel_shuffle`, and like it gives channels × rows × columns."""
        height, width = features.shape[:2]
        blocks = features.reshape(height, width, -1, 2, 2).transpose(2, 0, 3, 1, 4)
        return blocks.reshape(-1, 2 * height, 2 * width)


def _im2col(features: Floats, kernel: Floats, stride: int) -> Iterator[Floats]:
    """Any convolution, in bands of rows, as products with copies of each pixel's neighbourhood."""
    side, matrix = len(kernel), kernel.reshape(-1, kernel.shape[3])
    padded = np.pad(features, ((side // 2,), (side // 2,), (0,))) if side > 1 else features
    taps = sliding_window_view(padded, kernel.shape[:3])[::stride, ::stride, 0]
    rows = 2 * max(BAND_VALUES // (2 * taps.shape[1] * len(matrix)), 1)
    for top in range(0, len(taps), rows):
        band = taps[top : top + rows]
        yield product(band.reshape(-1, len(matrix)), matrix).reshape(*band.shape[:2], -1)


@lru_cache(maxsize=1)
def quick_network() -> NumpyLayers:
    """The network with the bundled weights."""
    return NumpyLayers(FILE)
