"""The measures that need no trained model.

Each takes RGB or RGBA pictures of one size, ignores transparent pixels, and returns None where
the pictures offer nothing to measure.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from skimage.color import rgb2gray
from skimage.feature import canny
from skimage.filters import window
from skimage.metrics import structural_similarity
from skimage.registration import phase_cross_correlation

from ..stylize.raster.pixels import Pixels
from .pieces import Mask, opaque, pieces, pooled

SSIM_WINDOW = 7
EDGE_SIGMA = 2.0
EDGE_THRESHOLDS = 0.08, 0.16
EDGE_TOLERANCE = 2
SHIFT_LEAST_SIDE = 16
SEAM_NEIGHBOURS = 4
SEAM_FLOOR = 0.1
"""Steps are rounded to whole levels, so a ratio of two far smaller means would be noise."""

TONE_GAP, TONE_CELL = 48, 16
"""Tones are read in square cells that begin this far from a border, beyond the widest fade."""
TONE_ALIKE = 8
"""The most levels by which the source may differ between two cells that are compared."""
TONE_STRETCH, TONE_LEAST = 16, 8
"""A step is sought in each run of this many cells, which must give this many pairs."""


def ssim(source: Pixels, result: Pixels) -> float | None:
    """Structural similarity (Wang et al., 2004) over RGB, with scikit-image's defaults."""

    def maps() -> Iterator[NDArray[np.float64]]:
        for (first, second), known in pieces(source, result):
            inside = _shrunk(known, SSIM_WINDOW // 2)
            if inside.any():
                yield structural_similarity(first, second, channel_axis=2, full=True)[1][inside]

    return pooled(maps())


def edge_recall(source: Pixels, result: Pixels) -> float | None:
    """The share of the source's Canny edges that have one of the result within two pixels."""

    def found() -> Iterator[Mask]:
        for pair, known in pieces(source, result):
            wanted, drawn = (canny(rgb2gray(p), EDGE_SIGMA, *EDGE_THRESHOLDS, known) for p in pair)
            yield ndimage.maximum_filter(drawn, 2 * EDGE_TOLERANCE + 1)[wanted]

    return pooled(found())


def shift(source: Pixels, result: Pixels) -> float | None:
    """How far the result has moved, in pixels, by phase correlation: the median of its pieces."""
    moves = []
    for pair, known in pieces(source, result):
        greys = [rgb2gray(part) for part in pair]
        if min(known.shape) < SHIFT_LEAST_SIDE or not all(np.ptp(grey[known]) for grey in greys):
            continue
        # The rim of the piece and of the nodata is the same in both, and would vote for no shift.
        taper = window("hann", known.shape) * ndimage.gaussian_filter(_shrunk(known, 8) * 1.0, 3)
        if taper.any():
            tapered = [(grey - grey[known].mean()) * taper for grey in greys]
            moves.append(phase_cross_correlation(*tapered, upsample_factor=100)[0])
    return float(np.hypot(*np.median(moves, axis=0))) if moves else None


def seam_ratio(result: Pixels, columns: Sequence[int], rows: Sequence[int]) -> float | None:
    """The mean step across the worst border, over that of the lines beside it. 1 is no seam.

    A border at n lies between the columns, or the rows, n − 1 and n.
    """
    ratios = [_seam(result, row) for row in rows]
    ratios += [_seam(result.swapaxes(0, 1), column) for column in columns]
    return max((ratio for ratio in ratios if ratio is not None), default=None)


def tone_step(
    source: Pixels, result: Pixels, columns: Sequence[int], rows: Sequence[int]
) -> float | None:
    """The largest change of tone across a border that the source does not have, in levels.

    It compares the two sides beyond any fade, so it sees a step that feathering hides from
    `seam_ratio`. It takes means of cells, which dither does not move.
    """
    steps = [step for row in rows for step in _tone_steps(source, result, row)]
    turned = source.swapaxes(0, 1), result.swapaxes(0, 1)
    steps += [step for column in columns for step in _tone_steps(*turned, column)]
    return max(steps, default=None)


def flatness(picture: Pixels) -> float | None:
    """The share of pixels within two levels of their eight neighbours, in every band."""

    def flat() -> Iterator[Mask]:
        for (part,), known in pieces(picture):
            highest = ndimage.maximum_filter(part, (3, 3, 1))
            lowest = ndimage.minimum_filter(part, (3, 3, 1))
            yield (np.maximum(highest - part, part - lowest).max(2) <= 2)[_shrunk(known, 1)]

    return pooled(flat())


def colourfulness(picture: Pixels) -> float | None:
    """The measure of Hasler and Süsstrunk (2003), which is 0 for grey."""
    moments, count = np.zeros((2, 2)), 0
    for (part,), known in pieces(picture):
        red, green, blue = part[known].T.astype(float)
        opponents = np.stack([red - green, (red + green) / 2 - blue])
        moments += opponents.sum(1), (opponents**2).sum(1)
        count += len(red)
    if not count:
        return None
    mean, square = moments / count
    return float(np.sqrt(max((square - mean**2).sum(), 0)) + 0.3 * np.hypot(*mean))


def _seam(picture: Pixels, row: int) -> float | None:
    top = max(row - 1 - SEAM_NEIGHBOURS, 0)
    band = picture[top : row + 1 + SEAM_NEIGHBOURS]
    if not 0 < row < len(picture) or len(band) < 3:
        return None
    band = band[:, opaque(band).all(0), :3]
    if not band.size:
        return None
    steps = np.abs(np.diff(band.astype(np.int16), axis=0)).mean((1, 2)) + SEAM_FLOOR
    return float(steps[row - 1 - top] / np.delete(steps, row - 1 - top).mean())


def _tone_steps(source: Pixels, result: Pixels, row: int) -> Iterator[float]:
    reach, count = TONE_GAP + TONE_CELL, result.shape[1] // TONE_CELL
    if not reach <= row <= len(result) - reach or count < TONE_LEAST:
        return
    lines = np.r_[row - reach : row - TONE_GAP, row + TONE_GAP : row + reach]
    sides = [picture[lines, : count * TONE_CELL] for picture in (source, result)]
    shape = 2, TONE_CELL, count, TONE_CELL
    own, drawn = (side[..., :3].reshape(*shape, 3).mean((1, 3)) for side in sides)
    own[~opaque(*sides).reshape(shape).all((1, 3))] = np.nan
    for start in range(0, count, TONE_STRETCH // 2):
        run = slice(start, start + TONE_STRETCH)
        if len(changes := _changes(own[:, run], drawn[:, run])) >= TONE_LEAST:
            # A seam moves nearly all the cells one way. Things that lie on the border do not.
            low, high = np.quantile(changes, [0.15, 0.85], axis=0)
            yield float(np.maximum(low, -high).max(initial=0))


def _changes(own: NDArray[np.float64], drawn: NDArray[np.float64]) -> NDArray[np.float64]:
    """Pair each cell with the one across the border that is most like it in the source.

    For each pair that is alike, return what the result adds to the source's difference.
    """
    distance = np.nan_to_num(np.abs(own[0][:, None] - own[1]).max(2), nan=np.inf)
    near, far = np.nonzero(distance <= TONE_ALIKE)
    # On even ground every pair is as alike as any other, and cells that face each other win.
    distance += 0.01 * np.abs(np.subtract(*np.indices(distance.shape)))
    best = (distance.argmin(1)[near] == far) | (distance.argmin(0)[far] == near)
    added = drawn - own
    return added[1][far[best]] - added[0][near[best]]


def _shrunk(known: Mask, margin: int) -> Mask:
    return ndimage.minimum_filter(known, 2 * margin + 1, mode="constant")
