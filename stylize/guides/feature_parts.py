"""Turns a layer's records into plain parts: valid polygons, short lines, and points."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from shapely import wkb
from shapely.errors import ShapelyError
from shapely.geometry import Polygon
from shapely.geometry.base import BaseGeometry
from shapely.ops import unary_union

from .correction_records import records_in_order
from .geometries import coordinates, repaired, rings_of, single_parts
from .guide_layers import GuideLayer
from .roles import LINES, POLYGONS, Role
from .tags import Facts, facts_of

TRIANGLE_BYTES = 77
"""A shorter WKB that cannot be read has no area, so nothing is lost with it."""

SLACK, TRACED_SLACK = 0.25, 0.75
"""How far a footprint is simplified, in metres. One that was traced from pixels has no corners."""

TRACED_EDGE = 2.2
"""The mean length of a traced footprint's edges is less than this, in metres."""

WIDEST_BUILDING = 5000
"""In metres. Every tile that shows a building draws all of it."""

LONGEST_PIECE = 4096
"""In pixels. Longer lines are cut, or each tile would lay the sleepers of a whole railway."""

LONGEST_LINE = 1e8
"""In metres. A longer line has a point that is not on the Earth."""


class Part(NamedTuple):
    """A point, a line, or a polygon's shell and holes, in the map's units."""

    facts: Facts
    dimension: int
    rings: list[np.ndarray]
    seed: int


class LayerParts:
    """The parts of a layer. `metre` and `pixel` are their lengths in the map's units."""

    def __init__(self, layer: GuideLayer, metre: float, pixel: float) -> None:
        self._layer, self._metre, self._pixel = layer, metre, pixel
        self._broken = self._oversized = 0

    def __iter__(self) -> Iterator[Part]:
        for data, attributes in records_in_order(self._layer):
            try:
                geometry = wkb.loads(data)
                parts = list(single_parts(geometry))
            except (ShapelyError, NotImplementedError):
                if len(data) >= TRIANGLE_BYTES and facts_of(attributes, POLYGONS, self._layer):
                    self._broken += 1
                continue
            facts = {size: facts_of(attributes, size, self._layer) for size in dict(parts)}
            if len(parts) > 1 and _is_building(facts.get(POLYGONS)) and not geometry.is_valid:
                parts = _faces_joined(parts)
            for seed, (dimension, part) in enumerate(parts, zlib.crc32(data)):
                if own := facts[dimension]:
                    for rings in self._figures(part, dimension, own):
                        yield Part(own, dimension, rings, seed)

    def notices(self) -> list[str]:
        """Sentences on what was left out, once all the parts have been taken."""
        faults = {
            "cannot be read": self._broken,
            f"are over {WIDEST_BUILDING:,} m wide, and so are no buildings": self._oversized,
        }
        return [
            f'Geometries of "{self._layer.name}" that {fault}: {count:,}.'
            for fault, count in faults.items()
            if count
        ]

    def _figures(self, part: BaseGeometry, dimension: int, facts: Facts) -> list[list[np.ndarray]]:
        if dimension == POLYGONS and _is_building(facts):
            return [rings for polygon in repaired(part) if (rings := self._footprint(polygon))]
        if dimension == POLYGONS:
            return [rings_of(polygon) for polygon in repaired(part)]
        if facts.correction:
            return []
        return self._pieces(part) if dimension == LINES else [[coordinates(part)]]

    def _footprint(self, polygon: Polygon) -> list[np.ndarray]:
        rings, girth = rings_of(polygon), polygon.length / self._metre
        if girth > WIDEST_BUILDING and np.ptp(rings[0], 0).max() > WIDEST_BUILDING * self._metre:
            self._oversized += 1
            return []
        if (corners := sum(map(len, rings))) <= 4:
            return rings
        slack = TRACED_SLACK if girth < TRACED_EDGE * corners else SLACK
        return rings_of(polygon.simplify(slack * self._metre))

    def _pieces(self, line: BaseGeometry) -> list[list[np.ndarray]]:
        """The cuts depend on the line alone, so that two sheets agree on them."""
        points, length, longest = coordinates(line), line.length, LONGEST_PIECE * self._pixel
        if length <= longest:
            return [[points]]
        if not length < LONGEST_LINE * self._metre:
            self._broken += 1
            return []
        reached = np.append(0, np.cumsum(np.hypot(*np.diff(points, axis=0).T)))
        cuts = np.linspace(0, reached[-1], math.ceil(length / longest) + 1)
        ends = np.column_stack([np.interp(cuts, reached, values) for values in points.T])
        firsts, lasts = np.searchsorted(reached, cuts, "right"), np.searchsorted(reached, cuts[1:])
        return [
            [np.vstack([start, points[first:last], end])]
            for start, end, first, last in zip(ends, ends[1:], firsts, lasts)
        ]


def _is_building(facts: Facts | None) -> bool:
    return facts is not None and facts.role == Role.BUILDINGS


def _faces_joined(parts: list[tuple[int, BaseGeometry]]) -> list[tuple[int, BaseGeometry]]:
    """The footprint of a 3D model, whose floor, walls and roof lie on each other."""
    faces = [face for size, part in parts if size == POLYGONS for face in repaired(part)]
    return list(single_parts(unary_union(faces)))
