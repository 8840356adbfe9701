"""Finds edges to a fraction of a pixel and links them into chains.

The method is that of Canny and Devernay, on the colour gradient of Di Zenzo.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...array_types import NDArray
from ...raster.planes import (
    TINY,
    Floats,
    Indices,
    blur,
    clamp,
    dot,
    double,
    halve,
    in_strips,
    norm,
    slopes,
    turn,
)
from .flow import main_direction

NEIGHBOURS = ((1, 0), (0, 1), (1, 1), (-1, 1))
"""The (x, y) of half of a pixel's neighbours, so that each pair is met once."""

DOUBLINGS = 4
"""Rounds of pointer jumping, which follow a chain for 2 ** 4 − 1 points each way."""

SPAN = 2 ** (DOUBLINGS + 1) - 1

CLUTTER = 0.3
"""An edge must exceed this share of the mean gradient around it."""

LEAST_AGREEMENT, LEAST_ADVANCE = 0.55, 0.45
"""Cosines that a link needs: between its points' tangents, and between each and the step."""


@dataclass(frozen=True)
class Edges:
    """Points on edges, at most one to a pixel. Vectors are arrays of (x, y) × points.

    Positions are kept as a pixel and an offset, so that rounding is the same in every tile.
    """

    shape: tuple[int, ...]
    pixel: Indices
    """The index in the flattened picture."""
    offset: Floats
    normal: Floats
    """Points to the lighter side."""
    contrast: Floats
    links: Indices
    """The chains as one linked list, which is followed by pointer jumping.

    Entry i is point i going forwards, and i + `len` the same point going backwards. Each holds
    the next entry. The last, 2 × `len`, is a sentinel beyond the ends of every chain.
    """

    def __len__(self) -> int:
        return len(self.pixel)

    def sample(self, plane: Floats, distance: float) -> Floats:
        """Read one plane or several at a distance from each point, towards its lighter side."""
        height, width = self.shape
        x, y = np.rint(self.offset + self.normal * distance).astype(np.int32)
        row, column = self.place
        pixel = clamp(row + y, 0, height - 1) * width + clamp(column + x, 0, width - 1)
        return plane.reshape(*plane.shape[:-2], -1).take(pixel, -1)

    @cached_property
    def place(self) -> tuple[Indices, Indices]:
        """The row and column of each point."""
        row = self.pixel // self.shape[1]
        return row.astype(np.int32), (self.pixel - row * self.shape[1]).astype(np.int32)

    def totals(self, *values: Floats) -> Floats:
        """Sum each value over the `SPAN` points of the chain around each point."""
        jumps = [self.links]
        for _ in range(DOUBLINGS - 1):
            jumps.append(_pick(jumps[-1], jumps[-1]))
        totals = np.empty((len(values), len(self)), np.float32)
        # As complex numbers, two values move at once, and their sums stay in the cache.
        for first in range(0, len(values), 2):
            pair = slice(first, first + 2)
            sums = np.zeros(len(self.links), np.complex64)
            own = sums[: len(self)]
            own.real, own.imag = values[pair][0], values[pair][-1]
            sums[len(self) : -1] = own = own.copy()
            for links in jumps:
                sums += _pick(sums, links)
            both = sums[: len(self)] + sums[len(self) : -1] - own
            totals[pair][0], totals[pair][-1] = both.real, both.imag
        return totals

    def in_long_chains(self) -> Indices:
        """The points of chains of five points or more."""
        steps, links = np.zeros(len(self.links), np.int8), self.links
        for _ in range(4):
            steps += links < 2 * len(self)
            links = self.links.take(links)
        return np.flatnonzero(steps[: len(self)] + steps[len(self) : -1] >= 4)

    def only(self, wanted: Indices) -> Edges:
        """Some of the points. Chains end where a point is left out."""
        states = np.concatenate([wanted, wanted + len(self), [2 * len(self)]])
        renumbered = np.full(len(self.links), 2 * len(wanted))
        renumbered[states] = np.arange(len(states))
        offset, normal, contrast = (
            values.take(wanted, -1) for values in (self.offset, self.normal, self.contrast)
        )
        links = renumbered.take(self.links.take(states))
        return Edges(self.shape, self.pixel.take(wanted), offset, normal, contrast, links)


def _pick(values: NDArray[Any], indices: Indices) -> NDArray[Any]:
    """`take` for indices that are known to fit, which is quickest when told to wrap them."""
    return values.take(indices, mode="wrap")


def find_edges(colours: Floats, floor: float) -> tuple[Edges, Floats]:
    """The ridges of the gradient that rise above `floor`, and the mean gradient around each."""
    size, lean = in_strips(_gradient, 1, colours)
    upright, width = lean > 0, size.shape[1]
    clutter = double(blur(halve(size), 1, 1, 2, 4), size.shape)
    pixel = np.flatnonzero(_ridges(size, upright) & (size > floor + CLUTTER * clutter))
    upright = upright.take(pixel)
    across = width - (width - 1) * upright
    before, peak, after = size.take(pixel - across), size.take(pixel), size.take(pixel + across)
    vertex = 0.5 * (after - before) / ((peak - before) + (peak - after) + TINY)
    offset = np.stack([vertex * upright, vertex * ~upright])
    row = colours.reshape(3, -1)
    dx, dy = (row.take(pixel + jump, 1) - row.take(pixel - jump, 1) for jump in (1, width))
    normal = main_direction(dot(dx, dx), dot(dy, dy), dot(dx, dy))
    normal *= np.copysign(np.float32(1), normal[0] * dx[0] + normal[1] * dy[0])
    links = _link(size.shape, pixel, offset, turn(normal))
    return Edges(size.shape, pixel, offset, normal, peak, links), clutter.take(pixel)


def _gradient(colours: Floats) -> Floats:
    """Its size, and by how much the change across exceeds the change down."""
    across, down = (dot(slope, slope) for slope in slopes(colours))
    return np.stack([np.sqrt(across + down), across - down])


def _ridges(size: Floats, upright: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The pixels that are peaks of their row, on an upright edge, or else of their column."""
    middle, upright = size[1:-1, 1:-1], upright[1:-1, 1:-1]
    in_row = (middle > size[1:-1, :-2]) & (middle >= size[1:-1, 2:])
    in_column = (middle > size[:-2, 1:-1]) & (middle >= size[2:, 1:-1])
    ridges = np.zeros(size.shape, bool)
    ridges[1:-1, 1:-1] = (in_row & upright) | (in_column & ~upright)
    return ridges


def _link(shape: tuple[int, ...], pixel: Indices, offset: Floats, tangent: Floats) -> Indices:
    """Link each point to the neighbour that best continues it, where the choice is mutual."""
    count = len(pixel)
    points = np.full(shape[0] * shape[1], -1, np.int32)
    points[pixel] = np.arange(count)
    reverse = np.concatenate([np.arange(count, 2 * count), np.arange(count), [2 * count]])
    links, best = np.full(2 * count + 1, 2 * count), np.zeros(2 * count, np.float32)
    for x, y in NEIGHBOURS:
        there = _pick(points[y * shape[1] + x :], pixel)
        here = np.flatnonzero(there >= 0)
        there = there.take(here).astype(np.intp)
        step = offset.take(there, 1) - offset.take(here, 1) + np.array([[x], [y]], np.float32)
        leaving, arriving, score = _fit(step, tangent.take(here, 1), tangent.take(there, 1))
        start, end = here + count * (leaving < 0), there + count * (arriving < 0)
        for state, following in ((start, end), (reverse.take(end), reverse.take(start))):
            better = np.flatnonzero(score > best.take(state))
            winners = state.take(better)
            best[winners], links[winners] = score.take(better), following.take(better)
    return 2 * count + (links - 2 * count) * (links.take(reverse.take(links)) == reverse)


def _fit(step: Floats, first: Floats, second: Floats) -> tuple[Floats, Floats, Floats]:
    """How far a step goes along each of two tangents, and how well it joins them."""
    leaving, arriving, distance = dot(step, first), dot(step, second), norm(step)
    agreement = dot(first, second) * np.copysign(np.float32(1), leaving * arriving)
    fits = (agreement > LEAST_AGREEMENT) & (
        np.minimum(np.abs(leaving), np.abs(arriving)) > LEAST_ADVANCE * distance
    )
    return leaving, arriving, fits * agreement / (1 + distance)
