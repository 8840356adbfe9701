"""Small filters on planes of floats.

The last two axes are rows and columns. Every filter has a finite reach and treats each pixel
with the same elementwise arithmetic, which is what makes neighbouring tiles agree.
"""

from __future__ import annotations

from typing import Any, Callable, cast

import numpy as np

from ..array_types import NDArray

Floats = NDArray["np.floating[Any]"]
"""Single precision throughout; the alias is wider because NumPy's own annotations are."""

Indices = NDArray["np.integer[Any]"]

STRIP = 96
"""The rows that `in_strips` filters at once."""

TINY = 1e-12
"""Keeps divisors above zero."""

QUICK_CLIP = np.lib.NumpyVersion(np.__version__) >= "2.1.0"


def pad(planes: NDArray[Any], margin: int) -> NDArray[Any]:
    """Repeat the outermost pixels, so that the edge of the picture is not an edge in it."""
    # `np.pad` spends longer in Python than this does in all, and so holds up the other lanes.
    *stack, height, width = planes.shape
    padded = np.empty((*stack, height + 2 * margin, width + 2 * margin), planes.dtype)
    rows = padded[..., margin : margin + height, :]
    rows[..., margin : margin + width] = planes
    rows[..., :margin], rows[..., margin + width :] = planes[..., :1], planes[..., -1:]
    padded[..., :margin, :], padded[..., margin + height :, :] = rows[..., :1, :], rows[..., -1:, :]
    return padded


def extreme(planes: NDArray[Any], radius: int, pick: np.ufunc = np.maximum) -> NDArray[Any]:
    """The greatest value in the square around each pixel, or what else `pick` prefers."""
    planes, span = pad(planes, radius), 1
    while step := min(span, 2 * radius + 1 - span):
        planes = pick(planes[..., step:, :], planes[..., :-step, :])
        planes = pick(planes[..., step:], planes[..., :-step])
        span += step
    return planes


def blur(planes: Floats, *steps: int) -> Floats:
    """Blur by averaging pairs of pixels that lie `steps` apart. Their sum is twice the reach."""
    planes = pad(planes, sum(steps) // 2)
    for step in steps:
        planes = planes[..., step:, :] + planes[..., :-step, :]
    for step in steps:
        planes = planes[..., step:] + planes[..., :-step]
    planes *= 0.25 ** len(steps)
    return planes


def halve(planes: Floats) -> Floats:
    """The mean of each block of 2 × 2 pixels."""
    height, width = planes.shape[-2:]
    if height % 2 or width % 2:
        planes = pad(planes, 1)[..., 1 : 1 + height + height % 2, 1 : 1 + width + width % 2]
    rows = planes[..., ::2, :] + planes[..., 1::2, :]
    halved = rows[..., ::2] + rows[..., 1::2]
    halved *= 0.25
    return halved


def double(planes: Floats, shape: tuple[int, ...]) -> Floats:
    """Enlarge halved planes to their former size, bilinearly."""
    far = pad(planes, 1) * np.float32(1 / 16)
    near = far[..., 1:-1] * 3
    wide = np.empty((*near.shape[:-1], 2 * near.shape[-1]), np.float32)
    np.add(near, far[..., :-2], out=wide[..., ::2])
    np.add(near, far[..., 2:], out=wide[..., 1::2])
    near = wide[..., 1:-1, :] * 3
    whole = np.empty((*near.shape[:-2], 2 * near.shape[-2], near.shape[-1]), np.float32)
    np.add(near, wide[..., :-2, :], out=whole[..., ::2, :])
    np.add(near, wide[..., 2:, :], out=whole[..., 1::2, :])
    return whole[..., : shape[-2], : shape[-1]]


def slopes(planes: Floats) -> tuple[Floats, Floats]:
    """The change across two pixels, rightwards and downwards."""
    around = pad(planes, 1)
    return (
        around[..., 1:-1, 2:] - around[..., 1:-1, :-2],
        around[..., 2:, 1:-1] - around[..., :-2, 1:-1],
    )


def dot(first: Floats, second: Floats) -> Floats:
    """The dot product along the first axis."""
    total = first[0] * second[0]
    for one, other in zip(first[1:], second[1:]):
        total += one * other
    return total


def norm(vectors: Floats) -> Floats:
    """The length along the first axis."""
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Floats) -> Floats:
    """Scale to length 1 along the first axis. Zero stays zero."""
    return vectors / (norm(vectors) + TINY)


def turn(vectors: Floats) -> Floats:
    """Turn (x, y) vectors by a right angle."""
    return np.stack([-vectors[1], vectors[0]])


def ramp(values: Floats, start: float, stop: float) -> Floats:
    """0 at `start`, 1 at `stop`, straight between them and level beyond."""
    scaled = values - start
    scaled *= 1 / (stop - start)
    return clamp(scaled, 0, 1, scaled)


def clamp(values: NDArray[Any], low: float, high: float, out: Any = None) -> NDArray[Any]:
    """`np.clip`, which is 30 times slower in the NumPy that most builds of QGIS have."""
    if QUICK_CLIP or not values.ndim:
        return values.clip(values.dtype.type(low), values.dtype.type(high), out=out)
    # Bounds are quickest as rows.
    lows, highs = (np.full(values.shape[-1], bound, values.dtype) for bound in (low, high))
    raised = np.maximum(values, lows, out=out)
    return np.minimum(raised, highs, out=raised)


def choose(wanted: NDArray[np.bool_], first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    """`np.where` for finite values. That branches on each one, and is several times slower."""
    return first * wanted + second * ~wanted


def mix(first: Floats, second: Floats | float, share: Floats | float) -> Floats:
    """Go a share of the way from the first to the second."""
    mixed = (second - first) * share
    mixed += first
    return mixed


def in_strips(function: Callable[..., Floats], reach: int, *planes: NDArray[Any]) -> Floats:
    """Apply a filter a strip at a time, for the same result from arrays that fit the cache."""
    height, whole = planes[0].shape[-2], None
    for top in range(0, height, STRIP):
        start, stop = max(top - reach, 0), top + STRIP + reach
        part = function(*(plane[..., start:stop, :] for plane in planes))
        if whole is None:
            whole = np.empty((*part.shape[:-2], height, part.shape[-1]), part.dtype)
        whole[..., top : top + STRIP, :] = part[..., top - start : top - start + STRIP, :]
    return cast(Floats, whole)
