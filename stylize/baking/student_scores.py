"""Measures how closely the student follows the teacher."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..analysis.tone import LUMA
from ..array_types import NDArray
from ..raster.pixels import Pixels
from .teacher import Pair

Plane = NDArray[np.float64]

WINDOW = 7
EDGE_SHARE = 0.1


class Scores(NamedTuple):
    """Both are 1 for a perfect copy."""

    ssim: float
    sharpness: float
    """The student's edge sharpness over the teacher's; a blurred copy is below 1."""


def score(pairs: Sequence[Pair], students: Sequence[Pixels]) -> Scores:
    """Compare over all pixels that have data."""
    similar, taught, learnt = [], [], []
    for (source, teacher), student in zip(pairs, students):
        valid, rim = source[..., 3] > 0, WINDOW // 2
        similar.append(ssim_map(teacher, student)[valid[rim:-rim, rim:-rim]])
        taught.append(gradient(teacher)[valid[:-1, :-1]])
        learnt.append(gradient(student)[valid[:-1, :-1]])
    wanted, reached = (_steepest(np.concatenate(slopes)) for slopes in (taught, learnt))
    return Scores(float(np.concatenate(similar).mean()), reached / wanted if wanted else 1.0)


def ssim_map(first: Pixels, second: Pixels) -> Plane:
    """SSIM (Wang et al. 2004) of each whole window and colour, with scikit-image's defaults.

    QGIS has no scikit-image, and a bake is scored there too.
    """
    a, b = first / 255, second / 255
    mean_a, mean_b, unbiased = _box(a), _box(b), WINDOW**2 / (WINDOW**2 - 1)
    product, squares = mean_a * mean_b, mean_a**2 + mean_b**2
    covariance = unbiased * (_box(a * b) - product)
    variances = unbiased * (_box(a * a + b * b) - squares)
    c1, c2 = 0.01**2, 0.03**2
    return (2 * product + c1) * (2 * covariance + c2) / ((squares + c1) * (variances + c2))


def gradient(pixels: Pixels) -> Plane:
    """The slope of brightness between adjacent pixels. A wider stencil would forgive blur."""
    luma = pixels @ np.array(LUMA)
    return np.hypot(luma[:-1, 1:] - luma[:-1, :-1], luma[1:, :-1] - luma[:-1, :-1])


def _steepest(slopes: Plane) -> float:
    """The mean over the edges alone, so that grain on flat ground does not pass for sharpness."""
    first = int(len(slopes) * (1 - EDGE_SHARE))
    return float(np.partition(slopes, first)[first:].mean())


def _box(values: Plane) -> Plane:
    for _ in range(2):
        length = len(values) - WINDOW + 1
        values = np.swapaxes(sum(values[i : i + length] for i in range(WINDOW)), 0, 1)
    return values / WINDOW**2
