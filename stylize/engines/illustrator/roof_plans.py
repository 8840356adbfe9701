"""Divides footprints into the slopes of their roofs, and the flat decks between those."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...vector.outlines import Outlines, counting
from ...vector.skeleton import Skeleton, straight_skeleton

MOST_CORNERS = 400
"""A footprint with more has a flat roof, as a skeleton's cost grows with their square."""

ASKEW = 0.2
"""How far a box's opposite sides may differ, as a share of its width."""

SQUARE_END = 0.3
"""A gable needs corners whose cosine is less than this."""


class RoofPlans(NamedTuple):
    """A facet's first two points are its eaves. An upright gable has no area."""

    facets: Outlines
    run: np.ndarray
    """For each point of a facet, how far up the slope it lies."""
    building: np.ndarray
    """Of each facet."""
    decks: Outlines
    deck_building: np.ndarray


def plan_roofs(footprints: Outlines, limit: np.ndarray, gabled: np.ndarray) -> RoofPlans:
    """For each footprint, the longest run of its slopes, and whether they end in gables."""
    is_box, boxes, box_runs = _boxes(footprints, limit, gabled)
    facets, sizes, owners = [np.column_stack([boxes, box_runs])], [np.full(len(boxes) // 4, 4)], []
    decks, deck_owners = [], []
    for building in np.flatnonzero(~is_box).tolist():
        part = slice(*footprints.starts[building : building + 2])
        origin, opens = footprints.points[part.start], footprints.opens[part].tobytes()
        shape = np.round(footprints.points[part] - origin, 3).tobytes()
        points, counts, rings = _plan(shape, opens, float(limit[building]), bool(gabled[building]))
        facets.append(points + np.append(origin, 0))
        sizes.append(counts)
        owners += [building] * len(counts)
        if rings:
            decks.append([ring + origin for ring in rings])
            deck_owners.append(building)
    points, (facet, corner) = np.concatenate(facets), counting(np.concatenate(sizes))
    return RoofPlans(
        Outlines(points[:, :2], corner == 0, facet),
        points[:, 2],
        np.array([*np.flatnonzero(is_box).repeat(4), *owners], np.intp),
        Outlines.of(decks),
        np.array(deck_owners, np.intp),
    )


def _boxes(
    footprints: Outlines, limit: np.ndarray, gabled: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Most houses are rectangles, whose four facets need no skeleton."""
    is_box = np.diff(footprints.starts) == 4
    corners = footprints.only(is_box).points.reshape(-1, 4, 2) @ (1, 1j)
    lengths = np.abs(np.roll(corners, -1, 1) - corners).round(3)
    corners = np.where(lengths[:, :1] < lengths[:, 1:2], np.roll(corners, -1, 1), corners)
    a, b, c, d = corners.T
    start, end = (a + d) / 2, (b + c) / 2
    along = (end - start) / (np.abs(end - start) + 1e-9)
    run = ((c + d - a - b) * along.conj()).imag / 4
    fits = (np.abs(a - b + c - d) < 2 * ASKEW * run) & (run <= limit[is_box])
    hip = along * np.minimum(run, 0.45 * np.abs(end - start)) * ~gabled[is_box]
    start, end = start + hip, end - hip
    facets = np.column_stack(
        [a, b, end, start, b, c, end, end, c, d, start, end, d, a, start, start]
    )
    is_box[is_box] = fits
    points, runs = facets[fits].ravel(), np.outer(run[fits].repeat(4), (0, 0, 1, 1))
    return is_box, np.column_stack([points.real, points.imag]), runs.ravel()


@lru_cache(4096)
def _plan(
    shape: bytes, opens: bytes, limit: float, gabled: bool
) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
    """The points of the facets, with their runs; how many each has; and the rings of the deck."""
    corners = np.frombuffer(shape, np.complex128)
    rings = np.split(corners, np.flatnonzero(np.frombuffer(opens, bool))[1:])
    fits = len(corners) <= MOST_CORNERS
    if not fits or not (skeleton := straight_skeleton([ring.tolist() for ring in rings], limit)):
        return np.empty((0, 3)), np.empty(0, np.intp), [ring[:, None].view(float) for ring in rings]
    if gabled:
        _raise_gables(skeleton)
    nodes = np.array(skeleton.nodes)
    nodes[: len(corners)] = corners
    points = np.column_stack([nodes.real, nodes.imag, skeleton.times])
    facets = points[[node for facet in skeleton.facets for node in facet]]
    decks = [points[ring, :2] for ring in skeleton.decks]
    return facets, np.array([*map(len, skeleton.facets)]), decks


def _raise_gables(skeleton: Skeleton) -> None:
    """Move the top of each square, hipped end out to its wall."""
    nodes, moved = skeleton.nodes, set[int]()
    walls = {facet[0]: nodes[facet[1]] - nodes[facet[0]] for facet in skeleton.facets}
    before = {facet[1]: facet[0] for facet in skeleton.facets}
    for start, end, *tops in sorted(skeleton.facets, key=lambda facet: abs(walls[facet[0]])):
        turns = walls[start] / walls[before[start]], walls[end] / walls[start]
        is_square = all(turn.imag > 0 and abs(turn.real) < SQUARE_END * abs(turn) for turn in turns)
        if len(tops) == 1 and is_square and not moved & {before[start], end}:
            nodes[tops[0]] = (nodes[start] + nodes[end]) / 2
            moved.add(start)
