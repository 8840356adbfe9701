"""3 × 3 convolutions by Winograd's F(4 × 4, 3 × 3) (Lavin and Gray, 2016)."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ....raster.planes import Floats
from .products import product

BLOCK, SEEN = 4, 6
POINTS = np.array([0, 1, -1, 2, -2])
BAND_BLOCKS = 200
"""Blocks are transformed about this many at a time, so that they stay in the cache."""


def _evaluation(terms: int) -> np.ndarray:
    """From a polynomial's coefficients to its values at `POINTS`, and at infinity."""
    return np.vstack([np.vander(POINTS, terms, increasing=True), np.eye(terms)[-1]])


def _both_axes(matrix: np.ndarray) -> Floats:
    return np.kron(matrix, matrix).astype(np.float32)


# Toom-Cook multiplication of polynomials, transposed.
KERNEL = _both_axes(_evaluation(3))
INPUT = _both_axes(np.linalg.inv(_evaluation(SEEN)).T)
OUTPUT = _both_axes(_evaluation(BLOCK).T)


def transform_kernel(kernel: Floats) -> Floats:
    """From 3 × 3 × inputs × outputs to 36 × inputs × outputs."""
    return (KERNEL @ kernel.reshape(9, -1)).reshape(SEEN**2, *kernel.shape[2:])


def convolve(features: Floats, transformed: Floats) -> Floats:
    """Apply a transformed kernel to rows × columns × channels, padded with zeros."""
    height, width, channels = features.shape
    padded = np.pad(features, ((1, 1 + -height % BLOCK), (1, 1 + -width % BLOCK), (0, 0)))
    blocks = sliding_window_view(padded, (SEEN, SEEN), (0, 1))[::BLOCK, ::BLOCK]
    rows, columns = blocks.shape[:2]
    result = np.empty((rows, BLOCK, columns, BLOCK, transformed.shape[2]), np.float32)
    step = max(BAND_BLOCKS // columns, 1)
    for top in range(0, rows, step):
        seen = blocks[top : top + step].transpose(3, 4, 0, 1, 2).reshape(SEEN**2, -1)
        products = product(product(INPUT, seen).reshape(SEEN**2, -1, channels), transformed)
        band = product(OUTPUT, products.reshape(SEEN**2, -1)).reshape(
            BLOCK, BLOCK, -1, columns, result.shape[4]
        )
        result[top : top + step] = band.transpose(2, 0, 3, 1, 4)
    return result.reshape(rows * BLOCK, columns * BLOCK, -1)[:height, :width]
