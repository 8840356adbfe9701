"""The faces of a house over any footprint: walls, windows and a hipped roof. All is in metres."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from shapely.geometry import Polygon
from shapely.geometry.polygon import orient

from ..array_types import NDArray

Ring = NDArray[np.float64]
Face = list[Ring]
"""Rings of x, y and z, with the outer one first and anticlockwise from outside."""

FOOTING = 1.5
"""Walls begin this far below the ground, so that none floats on a slope."""

STOREY, BAY, WINDOW, PROUD = 3.2, 3.4, (0.6, 0.7), 0.08
"""A window has these half sizes, and stands this far out of its wall."""

SLOPE, EAVES, MOST_RUN = 0.7, 0.35, 6.0
"""A building that is wider than twice the run gets a flat top inside its slopes."""

SLACK, HAIR, HALVINGS = 0.25, 0.02, 6


def rings_of(footprint: Polygon) -> list[Ring]:
    """Without needless corners, and with the building on their left."""
    footprint = orient(footprint.simplify(SLACK))
    return [np.array(ring.coords)[:-1, :2] for ring in (footprint.exterior, *footprint.interiors)]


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
    """Every side moves inwards and upwards, until opposite ones meet. Short ones end on the way."""
    fronts, run = [_Front(ring, height) for ring in rings], 0.0
    while run < MOST_RUN - HAIR and min(front.alive.sum() for front in fronts) > 2:
        step = wanted = min(MOST_RUN - run, *(front.next_end() for front in fronts))
        if not _is_valid(fronts, wanted):
            step = 0.0
            for half in wanted / 2 ** np.arange(1, HALVINGS + 1):
                step += half * _is_valid(fronts, step + half)
        run += step
        for front in fronts:
            front.advance(step, height + SLOPE * run)
        if step < wanted:
            break
    for front in fronts:
        yield from front.slopes()
    if len((top := [front.top() for front in fronts])[0]) > 2:
        yield [ring for ring in top if len(ring) > 2]


class _Front:
    """The corners of one ring, on their way up a roof."""

    def __init__(self, ring: Ring, height: float) -> None:
        edges = np.roll(ring, -1, 0) - ring
        self._along = edges / np.hypot(*edges.T)[:, None]
        self.alive, self.corners = np.ones(len(ring), bool), ring
        eaves = ring - EAVES * self.speeds()
        self._trails = [np.column_stack([eaves, np.full(len(ring), height - SLOPE * EAVES)])]

    def speeds(self) -> Ring:
        """How far each corner moves when the sides move by 1. Spikes are cut short."""
        sides, inwards = np.flatnonzero(self.alive), self._along[:, ::-1] * (-1, 1)
        place = np.searchsorted(sides, np.arange(len(inwards)))
        before, after = inwards[sides[place - 1]], inwards[sides[place % len(sides)]]
        return (before + after) / np.maximum(1 + (before * after).sum(1), 0.1)[:, None]

    def next_end(self) -> float:
        """The run after which the first side has shrunk to nothing."""
        closing = -self._lengths(self.speeds())
        ending = self.alive & (closing > 1e-9)
        return float((self._lengths(self.corners)[ending] / closing[ending]).min(initial=np.inf))

    def advance(self, step: float, z: float) -> None:
        self.corners = self.corners + step * self.speeds()
        self.alive &= self._lengths(self.corners) > HAIR
        self._trails.append(np.column_stack([self.corners, np.full(len(self.corners), z)]))

    def slopes(self) -> Iterator[Face]:
        trails = np.stack(self._trails, 1)
        for left, right in zip(trails, np.roll(trails, -1, 0)):
            # Above the end of its side, the two trails are one.
            steps = int((np.abs(left - right).sum(1) > 2 * HAIR).sum()) + 1
            if len(face := _distinct(np.vstack([right[:steps], left[:steps][::-1]]))) > 2:
                yield [face]

    def top(self) -> Ring:
        return self._trails[-1][self.alive] if len(self._trails) > 1 else self._trails[0]

    def _lengths(self, corners: Ring) -> NDArray[np.float64]:
        return ((np.roll(corners, -1, 0) - corners) * self._along).sum(1)


def _is_valid(fronts: list[_Front], step: float) -> bool:
    """Just short of the step, since sides may end exactly there."""
    outer, *inner = ((f.corners + (step - HAIR / 4) * f.speeds())[f.alive] for f in fronts)
    return bool(Polygon(outer, inner).is_valid)


def _distinct(ring: Ring) -> Ring:
    return ring[np.abs(ring - np.roll(ring, 1, 0)).sum(1) > 2 * HAIR]


def _sides(rings: list[Ring]) -> Iterator[tuple[Ring, Ring]]:
    return (side for ring in rings for side in zip(ring, np.roll(ring, -1, 0)))
