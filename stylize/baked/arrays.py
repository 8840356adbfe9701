"""The network's operations in NumPy, on arrays of rows × columns × channels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .weights import Weights

Array = NDArray[np.float32]

BAND_VALUES = 2**19
"""Neighbourhoods are gathered about this many values at a time, so that they stay in the cache."""


@dataclass(frozen=True)
class ArrayOperations:
    """`network.Operations` for NumPy. `before_layer` is a chance to report, or to cancel."""

    weights: Weights
    before_layer: Callable[[], None]

    def convolve(self, layer: str, features: Array) -> Array:
        self.before_layer()
        kernel, bias = self.weights[f"{layer}.kernel"], self.weights[f"{layer}.bias"]
        height, width, channels = features.shape
        outputs, side = kernel.shape[:2]
        matrix = kernel.reshape(outputs, -1).T
        padded = np.pad(features, ((side // 2,), (side // 2,), (0,)))
        around = sliding_window_view(padded, (side, side, channels))
        result = np.empty((height, width, outputs), np.float32)
        rows = max(1, BAND_VALUES // (width * len(matrix)))
        for top in range(0, height, rows):
            band = result[top : top + rows].reshape(-1, outputs)
            np.matmul(around[top : top + rows].reshape(len(band), -1), matrix, out=band)
            band += bias
        return result

    def rectify(self, features: Array) -> Array:
        return np.maximum(features, 0, out=features)

    def halve(self, features: Array) -> Array:
        rows = features[::2] + features[1::2]
        return (rows[:, ::2] + rows[:, 1::2]) / 4

    def double(self, features: Array) -> Array:
        return features.repeat(2, 1).repeat(2, 0)

    def fold(self, features: Array) -> Array:
        height, width, channels = features.shape
        blocks = features.reshape(height // 2, 2, width // 2, 2, channels)
        return blocks.transpose(0, 2, 4, 1, 3).reshape(height // 2, width // 2, -1)

    def unfold(self, features: Array) -> Array:
        height, width = features.shape[:2]
        blocks = features.reshape(height, width, -1, 2, 2)
        return blocks.transpose(0, 3, 1, 4, 2).reshape(2 * height, 2 * width, -1)
