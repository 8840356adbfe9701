"""Tells flat artwork, such as a street map, from photos, and finds magnified pixels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..array_types import NDArray

Samples = Sequence[NDArray[np.uint8]]

PROBES = 40_000
LINES = 64
CLASSES = 16
NEAR = 6
"""Colours within this many levels count as one, which allows for JPEG."""

ARMS = np.array([(0, 0), (0, 1), (1, 0), (0, -2), (-2, 0), (0, 3), (3, 0), (0, -4), (-4, 0)])
"""The (row, column) of the pixels that are compared with a probe. The first five are close."""


def block_size(samples: Samples) -> float:
    """The side of the blocks in imagery magnified without interpolation, or 1 if there are none.

    Such imagery consists of runs of equal pixels that all have about the same length.
    """
    runs = np.concatenate([_runs(view) for tile in samples for view in (tile, tile.swapaxes(0, 1))])
    if not len(runs) or np.median(runs) < 2:
        return 1.0
    usual = runs[np.abs(runs - np.median(runs)) <= 1]
    return float(usual.mean()) if len(usual) > 0.7 * len(runs) else 1.0


def _runs(tile: NDArray[np.uint8]) -> NDArray[np.intp]:
    lines = np.ascontiguousarray(tile[:: max(len(tile) // LINES, 1)]).view(np.uint32)[..., 0]
    line, column = np.nonzero(lines[:, 1:] != lines[:, :-1])
    return np.diff(column)[np.diff(line) == 0]


def is_artwork(samples: Samples, block: float) -> bool:
    """Whether the picture is made of a few flat colours, or of thin lines on one.

    The commonest flat colour proves nothing: it may be snow, sea or a collar. So the question is
    what the rest is made of.
    """
    area = sum(np.count_nonzero(tile[..., 3]) for tile in samples)
    probes = np.concatenate(
        [_probes(tile, max(round((area / PROBES) ** 0.5), 1)) for tile in samples], 2
    )
    colours = probes[:, 0]
    flat = np.ptp(probes[:, :5], axis=1).max(0) <= 2
    # One magnified pixel is not a class.
    classes = _classes(colours, flat, max(0.002, 6 * block**2 / area) * len(flat))
    sharp = np.ptp(probes, axis=1).max(0) > 2 * NEAR
    if not classes or sharp.mean() < 0.001:
        return False
    rest = _apart(colours, classes[0]) > NEAR
    if np.count_nonzero(rest) <= 0.002 * len(rest):
        return False
    classed = np.min([_apart(colours[:, rest], colour) for colour in classes], axis=0) <= NEAR
    apart = _apart(probes[..., rest], classes[0])
    on_line = (apart.min(0) <= NEAR) & (apart.max(0) > 3 * NEAR)
    return bool(classed.mean() > 0.25 or on_line.mean() > 0.8)


def _probes(tile: NDArray[np.uint8], step: int) -> NDArray[np.int16]:
    """Bands × arms × probes, on a grid of opaque pixels."""
    rows, columns = np.nonzero(tile[::step, ::step, 3])
    rows = (rows * step + ARMS[:, :1]).clip(0, tile.shape[0] - 1)
    columns = (columns * step + ARMS[:, 1:]).clip(0, tile.shape[1] - 1)
    found = tile[rows, columns]
    # Empty space is the paper of a map that has no background.
    found[found[..., 3] == 0] = 255
    return np.moveaxis(found[..., :3], -1, 0).astype(np.int16, order="C")


def _classes(
    colours: NDArray[np.int16], flat: NDArray[np.bool_], least: float
) -> list[NDArray[np.int16]]:
    """The flat colours that are sharp peaks of the histogram, commonest first."""
    classes, left = [], colours[:, flat]
    for _ in range(CLASSES):
        if left.shape[1] < max(least, 1):
            break
        keys = left[0].astype(np.int32) << 16 | left[1].astype(np.int32) << 8 | left[2]
        _, first, counts = np.unique(keys, return_index=True, return_counts=True)
        colour = left[:, first[counts.argmax()]]
        apart, near = _apart(left, colour), _apart(colours, colour) <= NEAR
        peak = np.count_nonzero(apart <= 1)
        # A gradient or a calm photo has as many pixels beside a peak as on it.
        if peak >= max(least, 0.6 * np.count_nonzero(near & flat), 0.15 * np.count_nonzero(near)):
            classes.append(colour)
        left = left[:, apart > NEAR]
    return classes


def _apart(colours: NDArray[np.int16], colour: NDArray[np.int16]) -> NDArray[np.int16]:
    return np.maximum.reduce([np.abs(band - level) for band, level in zip(colours, colour)])
