"""Joins points of ink into lines, each of one width."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from .chains import Chains, in_chains
from .curves import fit_curves, unit

TOLERANCE, GAP = 0.3, 2.6
THINNEST, LEAST_INK = 0.06, 0.7
"""The least width of a line, and the least area that it covers."""

SPLIT_GAIN = 0.7
"""A line is split where two widths save this much squared error over one."""

WIDTH_STEP = 1.15
"""Widths are powers of this, so that all lines of one weight can be selected together."""


class Dots(NamedTuple):
    """Points of ink. Each has a number, and those of its neighbours along its line, or -1."""

    number: np.ndarray
    neighbours: np.ndarray
    """Points × 2."""
    place: np.ndarray
    width: np.ndarray
    """That of an opaque line with as much ink."""
    colour: np.ndarray

    def only(self, wanted: np.ndarray) -> Dots:
        return Dots(*(column[wanted] for column in self))


NO_DOTS = Dots(
    np.empty(0, np.int64),
    np.empty((0, 2), np.int64),
    np.empty(0, complex),
    np.empty(0),
    np.empty((0, 3), np.uint8),
)


def pixel_numbers(column: np.ndarray, row: np.ndarray) -> np.ndarray:
    """One for each pixel, which is the same in every tile, and above 1."""
    return (row.astype(np.int64) + 2) * 2**26 + column


def joined(parts: Sequence[Dots]) -> Dots:
    """The points of several parts, one after another."""
    return Dots(*map(np.concatenate, zip(NO_DOTS, *parts)))


def trace_lines(dots: Dots, overshoot: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The path, width and colour of each line. Its ends lie `overshoot` past its last points."""
    dots = dots.only(dots.width > THINNEST)
    dots = dots.only(np.argsort(dots.number))
    found = np.searchsorted(dots.number, dots.neighbours).clip(0, len(dots.number) - 1)
    own = np.indices(found.shape)[0]
    mutual = (dots.neighbours[found] == dots.number[:, None, None]).any(2)
    linked = (dots.number[found] == dots.neighbours) & mutual & (found > own)
    links = np.stack([own[linked], found[linked]])
    order, loops = in_chains(len(dots.number), *links)
    bridges = order[_bridges(dots.place[order], loops)]
    order, loops = in_chains(len(dots.number), *np.concatenate([links, bridges], 1))
    kept, chains = Chains(loops.sizes, False).only(
        (loops.sizes > 1) & (np.bincount(loops.owner, dots.width[order], len(loops)) > LEAST_INK)
    )
    if not len(chains):
        return np.empty(0, object), np.empty(0), np.empty((0, 3))
    dots = dots.only(order[kept])
    points = chains.smoothed(dots.place.astype(np.complex128))
    for ends, inward in ((chains.starts, chains.after), (chains.ends, chains.before)):
        points[ends] += overshoot * unit(points[ends] - points[inward[inward[ends]]])

    pieces = _of_even_width(chains, dots.width)
    width, colour = pieces.sums(dots.width) / pieces.sizes, pieces.sums(dots.colour.astype(float))
    # Each piece runs on to the start of the next.
    extended = Chains(pieces.sizes + ~np.isin(pieces.ends, chains.ends), False)
    points = points[pieces.starts[extended.owner] + extended.steps]
    paths = fit_curves(points, extended, TOLERANCE, np.arange(len(extended)))
    width = WIDTH_STEP ** np.rint(np.log(width) / np.log(WIDTH_STEP))
    return paths, width, colour / pieces.sizes[:, None]


def _bridges(points: np.ndarray, chains: Chains) -> np.ndarray:
    """Pairs of ends that nearly touch, and point at each other: 2 × pairs."""
    wanted = ~chains.closed & (chains.sizes > 2)
    ends = np.concatenate([chains.starts[wanted], chains.ends[wanted]])
    if not len(ends):
        return np.empty((2, 0), np.intp)
    inner = ends + np.repeat([2, -2], wanted.sum())
    heading, places = (
        unit(points[ends] - points[inner]),
        np.column_stack([points.real, points.imag]),
    )
    other, own = cKDTree(places[ends]).query(places[ends], 2)[1][:, 1], np.arange(len(ends))
    gap = points[ends[other]] - points[ends]
    fits = (other[other] == own) & (other > own) & (np.abs(gap) < GAP)
    fits &= ((heading * heading[other].conj()).real < -0.5) & ((gap * heading.conj()).real > 0)
    return np.stack([ends[fits], ends[other[fits]]])


def _of_even_width(chains: Chains, width: np.ndarray) -> Chains:
    total = np.cumsum(width, dtype=np.float64) - width
    while True:
        size, before = chains.sizes[chains.owner], chains.steps
        excess = total - total[chains.starts][chains.owner]
        excess -= before * (chains.sums(width) / chains.sizes)[chains.owner]
        gain = excess**2 * size / np.maximum(before * (size - before), 1)
        gain *= np.minimum(before, size - before) >= 3
        splits = chains.greatest(gain)
        if not len(splits := splits[gain[splits] > SPLIT_GAIN]):
            return chains
        chains = Chains(np.diff(np.union1d(chains.starts, splits), append=len(width)), False)
