"""The faces of a house over any footprint: walls, windows and a hipped roof. All is in metres."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from shapely.geometry import JOIN_STYLE, LinearRing, Polygon
from shapely.geometry.polygon import orient

from ..array_types import NDArray
from ..guides.geometries import single_parts
from ..vector.skeleton import straight_skeleton

Ring = NDArray[np.float64]
Face = list[Ring]
"""Rings of x, y and z, with the outer one first and anticlockwise from outside."""

FOOTING = 1.5
"""Walls begin this far below the ground, so that none floats on a slope."""

STOREY, BAY, WINDOW, PROUD = 3.2, 3.4, (0.6, 0.7), 0.08
"""A window has these half sizes, and stands this far out of its wall."""

SLOPE, EAVES, MOST_RUN = 0.7, 0.35, 6.0
"""A building that is wider than twice the run gets a flat top inside its slopes."""

MITRE_LIMIT = 4
"""At a sharp corner, the eaves reach out no more than so many times their width."""

SLACK, SAME_POINT = 0.25, 0.01


def rings_of(footprint: Polygon) -> list[Ring]:
    """Without needless corners, and with the building on their left."""
    return _oriented_rings(footprint.simplify(SLACK))


def walls(rings: list[Ring], height: float) -> Iterator[Face]:
    """One for each side."""
    for start, end in _sides(rings):
        yield [np.column_stack([[start, end, end, start], [-FOOTING] * 2 + [height] * 2])]


def windows(rings: list[Ring], height: float) -> Iterator[Face]:
    """A row on each storey of each wall that has room."""
    storeys = max(int(height // STOREY), 1)
    for start, end in _sides(rings):
        length = float(np.hypot(*(end - start)))
        along, bays = (end - start) / length, int(length // BAY) * (height > 2 * WINDOW[1])
        pane = np.outer([-1, 1, 1, -1], along * WINDOW[0]) + along[::-1] * (PROUD, -PROUD)
        for storey, bay in np.ndindex(storeys, bays):
            z = (storey + 0.5) * height / storeys + np.array([-1, -1, 1, 1]) * WINDOW[1]
            yield [np.column_stack([pane + start + along * length * (bay + 0.5) / bays, z])]


def roof(rings: list[Ring], height: float) -> Iterator[Face]:
    """A slope from each side of the eaves, and any flat tops."""
    footprint = Polygon(rings[0], rings[1:])
    eaves = footprint.buffer(EAVES, join_style=JOIN_STYLE.mitre, mitre_limit=MITRE_LIMIT)
    for _, part in single_parts(eaves):
        yield from _hipped(_oriented_rings(part), height)


def _hipped(eaves: list[Ring], height: float) -> Iterator[Face]:
    """Where no skeleton is found, the roof is flat."""
    corners = [(ring @ (1, 1j)).tolist() for ring in eaves]
    if not (skeleton := straight_skeleton(corners, EAVES + MOST_RUN)):
        yield [np.column_stack([ring, np.full(len(ring), height)]) for ring in eaves]
        return
    nodes, runs = np.array(skeleton.nodes), np.array(skeleton.times) - EAVES
    points = np.column_stack([nodes.real, nodes.imag, height + SLOPE * runs])
    yield from ([slope] for slope in _distinct_rings(points, skeleton.facets))
    tops = [(ring, LinearRing(ring)) for ring in _distinct_rings(points, skeleton.decks)]
    holes = [(ring, outline) for ring, outline in tops if not outline.is_ccw]
    for ring, outline in tops:
        if outline.is_ccw:
            yield [ring, *(hole for hole, own in holes if Polygon(outline).contains(own))]


def _oriented_rings(polygon: Polygon) -> list[Ring]:
    polygon = orient(polygon)
    return [np.array(ring.coords)[:-1, :2] for ring in (polygon.exterior, *polygon.interiors)]


def _distinct_rings(points: Ring, rings: list[list[int]]) -> Iterator[Ring]:
    """Where several sides end at once, a skeleton has nodes that all but coincide."""
    for ring in (points[nodes] for nodes in rings):
        if len(kept := ring[np.abs(ring - np.roll(ring, 1, 0)).sum(1) > SAME_POINT]) > 2:
            yield kept


def _sides(rings: list[Ring]) -> Iterator[tuple[Ring, Ring]]:
    return (side for ring in rings for side in zip(ring, np.roll(ring, -1, 0)))
