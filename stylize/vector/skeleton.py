"""The straight skeleton of a polygon, which is the plan of its hipped roof.

Every edge moves inwards at one speed, and what it sweeps is its facet (Aichholzer and others,
1995). Points are complex numbers, and time is the distance that the edges have come.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

SHAKE = 1e-5
"""Each corner is moved by this share of the polygon's size, so that no two events coincide."""

TOLERANCE = 0.002
"""The share of the polygon's area by which its facets may miss it."""


class Skeleton(NamedTuple):
    """Facets and decks are rings of numbers of nodes. The polygon's corners are the first nodes."""

    nodes: list[complex]
    times: list[float]
    facets: list[list[int]]
    """One for each corner, which begins with the edge that leaves it."""
    decks: list[list[int]]
    """What was left when the edges stopped."""


def straight_skeleton(rings: Sequence[Sequence[complex]], limit: float) -> Skeleton | None:
    """Stop after `limit`. Gives None where rounding wins, as it may if rings touch."""
    try:
        skeleton = _Wavefront(rings, limit).run()
    except (KeyError, ZeroDivisionError):
        return None
    areas = [_area([skeleton.nodes[node] for node in ring]) for ring in skeleton.facets]
    decks = sum(_area([skeleton.nodes[node] for node in ring]) for ring in skeleton.decks)
    whole = sum(map(_area, rings))
    return skeleton if abs(sum(map(abs, areas)) + decks - whole) <= TOLERANCE * whole else None


def _dot(first: complex, second: complex) -> float:
    return first.real * second.real + first.imag * second.imag


def _area(ring: Sequence[complex]) -> float:
    return sum((a.conjugate() * b).imag for a, b in zip(ring, [*ring[1:], ring[0]])) / 2


class _Corner:
    """Where two moving edges meet."""

    __slots__ = (
        "after",
        "alive",
        "before",
        "next",
        "node",
        "place",
        "previous",
        "time",
        "velocity",
    )
    previous: _Corner
    next: _Corner

    def __init__(self, front: _Wavefront, node: int, before: int, after: int) -> None:
        self.node, self.before, self.after, self.alive = node, before, after, True
        self.place, self.time = front.nodes[node], front.times[node]
        middle = front.normals[before] + front.normals[after]
        self.velocity = 2 * middle / _dot(middle, middle)

    def at(self, time: float) -> complex:
        return self.place + self.velocity * (time - self.time)


class _Wavefront:
    def __init__(self, rings: Sequence[Sequence[complex]], limit: float) -> None:
        shake = SHAKE * math.sqrt(abs(_area(rings[0])))
        self.nodes = [
            point + shake * complex(math.sin(12.9 * n * n + 1), math.cos(78.2 * n * n))
            for n, point in enumerate(point for ring in rings for point in ring)
        ]
        self.times, self._limit = [0.0] * len(self.nodes), limit
        self._ends: list[int] = []
        for ring in rings:
            first = len(self._ends)
            self._ends += [*range(first + 1, first + len(ring)), first]
        steps = (self.nodes[end] - self.nodes[start] for start, end in enumerate(self._ends))
        self.normals = [1j * step / abs(step) for step in steps]
        self._around: dict[tuple[int, int], int] = {}
        """For a facet and one of its nodes, the next node."""
        self._events: list[tuple[float, int, _Corner, _Corner | int]] = []
        self._order = count()
        corners = {end: _Corner(self, end, edge, end) for edge, end in enumerate(self._ends)}
        self._pieces = [[corners[edge]] for edge in range(len(corners))]
        """For each edge, the corners at which its pieces begin."""
        for edge, end in enumerate(self._ends):
            self._link(corners[edge], corners[end], 0.0)
        for corner in corners.values():
            self._foresee_splits(corner)

    def run(self) -> Skeleton:
        while self._events:
            time, _, corner, other = heapq.heappop(self._events)
            if corner.alive and isinstance(other, int):
                self._split(corner, other, time)
            elif corner.alive and corner.next is other:
                self._collapse(corner, corner.next, time)
        decks = list(self._stop())
        return Skeleton(self.nodes, self.times, [*map(self._facet, range(len(self._ends)))], decks)

    def _link(self, first: _Corner, second: _Corner, time: float) -> None:
        """Make two corners neighbours, and foresee when the edge between them is gone."""
        first.next, second.previous = second, first
        along = -1j * self.normals[first.after]
        if (rate := _dot(along, first.velocity - second.velocity)) > 0:
            time += max(_dot(along, second.at(time) - first.at(time)), 0) / rate
            if time < self._limit:
                heapq.heappush(self._events, (time, next(self._order), first, second))

    def _foresee_splits(self, corner: _Corner) -> None:
        """Only an inner corner can run into another edge, and no new ones arise."""
        if (self.normals[corner.before].conjugate() * self.normals[corner.after]).imag >= 0:
            return
        for edge, (normal, start) in enumerate(zip(self.normals, self.nodes)):
            closing, gap = 1 - _dot(normal, corner.velocity), _dot(normal, corner.place - start)
            if 0 < gap < closing * self._limit and edge not in (corner.before, corner.after):
                heapq.heappush(self._events, (gap / closing, next(self._order), corner, edge))

    def _collapse(self, first: _Corner, second: _Corner, time: float) -> None:
        slower = first if abs(first.velocity) < abs(second.velocity) else second
        if second.next is first.previous:
            self._end(slower.at(time), time, first, second, second.next)
        else:
            node = self._end(slower.at(time), time, first, second)
            self._insert(node, first.previous, second.next)

    def _split(self, corner: _Corner, edge: int, time: float) -> None:
        place, along = corner.at(time), -1j * self.normals[edge]
        for start in self._pieces[edge]:
            end = start.next
            if (
                start.alive
                and corner.next is not start
                and corner.previous is not end
                and _dot(along, place - start.at(time)) >= 0 >= _dot(along, place - end.at(time))
            ):
                node = self._end(place, time, corner)
                self._insert(node, corner.previous, end)
                self._insert(node, start, corner.next)
                return

    def _insert(self, node: int, previous: _Corner, following: _Corner) -> None:
        corner = _Corner(self, node, previous.after, following.before)
        self._pieces[corner.after].append(corner)
        self._link(previous, corner, corner.time)
        self._link(corner, following, corner.time)

    def _end(self, place: complex, time: float, *corners: _Corner) -> int:
        """End the paths of some corners in a new node."""
        node = len(self.nodes)
        self.nodes.append(place)
        self.times.append(time)
        for corner in corners:
            corner.alive = False
            self._around[corner.before, corner.node] = node
            self._around[corner.after, node] = corner.node
        return node

    def _stop(self) -> Iterator[list[int]]:
        for corner in (corner for pieces in self._pieces for corner in pieces):
            ring = []
            while corner.alive:
                ring.append((corner.after, self._end(corner.at(self._limit), self._limit, corner)))
                corner = corner.next
            for (edge, node), (_, following) in zip(ring, ring[1:] + ring[:1]):
                self._around[edge, following] = node
            if ring:
                yield [node for _, node in ring]

    def _facet(self, edge: int) -> list[int]:
        ring = [edge, self._ends[edge]]
        while (node := self._around.pop((edge, ring[-1]))) != edge:
            ring.append(node)
        return ring
