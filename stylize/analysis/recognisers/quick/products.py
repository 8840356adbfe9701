"""Matrix products that stay on the thread that asks for them.

OpenBLAS spreads a large product over every core, and its threads then spin while they wait for
each other, and for the copying between two products. A cell to each core is much quicker, and
QGIS offers no way to tell OpenBLAS so. It leaves small products alone, so these are cut up.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ....raster.planes import Floats

MOST_TERMS = 2**18
"""OpenBLAS uses one thread for up to this many multiplications."""

MOST_DEPTH, COLUMNS = 256, 64


def product(left: Floats, right: Floats) -> Floats:
    """`left @ right`, for matrices or for two stacks of them."""
    (height, depth), width = left.shape[-2:], right.shape[-1]
    if depth > MOST_DEPTH:
        total = product(left[..., : depth // 2], right[..., : depth // 2, :])
        total += product(left[..., depth // 2 :], right[..., depth // 2 :, :])
        return total
    columns = max(MOST_TERMS // (depth * height) // 16 * 16, min(COLUMNS, width))
    rows = min(height, MOST_TERMS // (depth * columns))
    result = np.empty((*left.shape[:-1], width), np.float32)
    for down, high in _runs(height, rows if rows == height else rows // 8 * 8):
        for across, wide in _runs(width, columns):
            np.matmul(
                _blocks(left[..., down, :], high, depth),
                _blocks(right[..., across], depth, wide),
                out=_blocks(result[..., down, across], high, wide),
            )
    return result


def _runs(length: int, size: int) -> Iterator[tuple[slice, int]]:
    """The part of an axis that holds whole blocks, and the rest, each with its size of block."""
    whole = length - length % size
    if whole:
        yield slice(whole), size
    if whole < length:
        yield slice(whole, length), length - whole


def _blocks(matrices: Floats, height: int, width: int) -> Floats:
    """A view of each matrix as rows × columns of blocks."""
    *stack, rows, columns = matrices.shape
    return matrices.reshape(*stack, rows // height, height, columns // width, width).swapaxes(
        -3, -2
    )
