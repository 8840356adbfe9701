"""The network's layers in NumPy, on arrays of channels × rows × columns."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .weights import Weights

Array = NDArray[np.float32]

BAND_VALUES = 2**19
"""Neighbourhoods are gathered about this many values at a time, so that they stay in the cache."""


@dataclass(frozen=True)
class ArrayLayers:
    """`network.Layers` for NumPy. A convolution is a matrix product with shifted copies."""

    weights: Weights

    def convolve(self, layer: str, features: Array, dilation: int = 1) -> Array:
        kernel = self.weights[f"{layer}.kernel"]
        matrix, span = kernel.reshape(len(kernel), -1), dilation * (kernel.shape[-1] - 1)
        height, width = features.shape[1] - span, features.shape[2] - span
        shifted = sliding_window_view(features, (len(features), height, width))[0]
        taps = np.moveaxis(shifted[::dilation, ::dilation], 2, 0)
        result = np.empty((len(matrix), height * width), np.float32)
        rows = max(1, BAND_VALUES // (width * matrix.shape[1]))
        for top in range(0, height, rows):
            band = taps[..., top : top + rows, :].reshape(matrix.shape[1], -1)
            np.matmul(matrix, band, out=result[:, top * width : (top + rows) * width])
        result += self.weights[f"{layer}.bias"][:, None]
        return result.reshape(-1, height, width)

    def rectify(self, features: Array) -> Array:
        return np.maximum(features, 0, out=features)
