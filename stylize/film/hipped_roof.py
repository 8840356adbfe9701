"""The faces of a hipped roof over any footprint."""

from __future__ import annotations

import numpy as np
from shapely.geometry import LinearRing, MultiPolygon, Polygon
from shapely.geometry.polygon import orient

from ..array_types import NDArray

SLOPE = 0.7
MOST_RUN = 5.0
"""In metres. A wider building gets a flat top inside its slopes."""

EAVES = 0.35
HALVINGS = 8


def hipped_roof(footprint: Polygon, height: float, metre: float) -> MultiPolygon:
    """Slopes rise from walls of some height until two meet. `metre` is in the footprint's units."""
    footprint = orient(footprint.simplify(0.05 * metre))
    rings = [np.array(ring.coords)[:-1, :2] for ring in (footprint.exterior, *footprint.interiors)]
    mitres = [_mitres(ring) for ring in rings]

    def inset(run: float) -> list[NDArray[np.float64]]:
        return [ring + mitre * run * metre for ring, mitre in zip(rings, mitres)]

    run, step = 0.0, MOST_RUN
    for _ in range(HALVINGS):
        if run + step <= MOST_RUN and _keeps_shape(rings, inset(run + step)):
            run += step
        step /= 2
    low = [np.column_stack([ring, np.full(len(ring), height)]) for ring in inset(-EAVES)]
    high = [np.column_stack([r, np.full(len(r), height + SLOPE * run)]) for r in inset(run)]
    faces = [Polygon(high[0], high[1:])]
    for below, above in zip(low, high):
        faces += map(Polygon, zip(below, np.roll(below, -1, 0), np.roll(above, -1, 0), above))
    return MultiPolygon(faces)


def _edges(ring: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.roll(ring, -1, 0) - ring


def _mitres(ring: NDArray[np.float64]) -> NDArray[np.float64]:
    """How far each corner moves when every wall moves inwards by 1. Spikes are cut short."""
    edges = _edges(ring)
    after = edges[:, ::-1] * (-1, 1) / np.maximum(np.hypot(*edges.T), 1e-30)[:, None]
    before = np.roll(after, 1, 0)
    return (before + after) / np.maximum(1 + (before * after).sum(1), 0.25)[:, None]


def _keeps_shape(rings: list[NDArray[np.float64]], moved: list[NDArray[np.float64]]) -> bool:
    forwards = all(((_edges(a) * _edges(b)).sum(1) > 0).all() for a, b in zip(rings, moved))
    return forwards and LinearRing(moved[0]).is_ccw and Polygon(moved[0], moved[1:]).is_valid
