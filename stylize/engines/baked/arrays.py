"""The network's layers in NumPy, on arrays of channels × rows × columns."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...array_types import NDArray
from .weights import Weights

Array = NDArray[np.float32]

BAND_VALUES = 2**19
"""Neighbourhoods are gathered about this many values at a time, so that they stay in the cache."""

RUN = 48
"""The pixels in one matrix product. OpenBLAS gives a larger one to threads that spin while they
wait for each other, which on a busy machine is twenty times slower."""


@dataclass(frozen=True)
class ArrayLayers:
    """`network.Layers` for NumPy. A convolution is a matrix product with shifted copies."""

    weights: Weights

    def convolve(self, layer: str, features: Array, dilation: int = 1) -> Array:
        kernel, bias = self.weights[f"{layer}.kernel"], self.weights[f"{layer}.bias"]
        taps = _taps(features, kernel.shape[-1], dilation)
        height, width = taps.shape[-2:]
        # The bias is the weight of a last input that is always 1.
        matrix = np.column_stack([kernel.reshape(len(kernel), -1), bias])
        rows = min(max(BAND_VALUES // (width * matrix.shape[1]), 1), height)
        band = np.ones((matrix.shape[1], -(-rows * width // RUN) * RUN), np.float32)
        gathered = band[:-1, : rows * width].reshape(*taps.shape[:3], rows, width)
        result = np.empty((len(matrix), height * width + band.shape[1]), np.float32)
        for top in range(0, height, rows):
            gathered[..., : height - top, :] = taps[..., top : top + rows, :]
            target = result[:, top * width : top * width + band.shape[1]]
            np.matmul(matrix, _runs(band), out=_runs(target))
        return result[:, : height * width].reshape(-1, height, width)

    def rectify(self, features: Array) -> Array:
        return np.maximum(features, 0, out=features)


def _taps(features: Array, side: int, dilation: int) -> Array:
    """A view of what each weight of a kernel sees: channels × side × side × rows × columns."""
    span = dilation * (side - 1)
    shape = len(features), features.shape[1] - span, features.shape[2] - span
    return np.moveaxis(sliding_window_view(features, shape)[0, ::dilation, ::dilation], 2, 0)


def _runs(matrix: Array) -> Array:
    """A view of a wide matrix as a stack of narrow ones."""
    return matrix.reshape(len(matrix), -1, RUN).swapaxes(0, 1)
