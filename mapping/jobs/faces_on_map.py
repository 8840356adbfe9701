"""Puts faces that were built in metres on the map, as geometries with heights."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable, Iterator

import numpy as np
from qgis.core import QgsGeometry, QgsLineString, QgsPolygon

from ...stylize.film.houses import Face, Ring

POINT, LINE, POLYGON, LINES, POLYGONS = 1001, 1002, 1003, 1005, 1006
"""Well-known binary's numbers for them, with z."""


class Placing:
    """Holds near one place. Heights stretch as the CRS stretches lengths there."""

    def __init__(self, start: Ring, end: Ring, matrix: Ring) -> None:
        self._start, self._end, self._matrix = start, end, matrix
        self.metre = math.sqrt(abs(np.linalg.det(matrix)))

    def point(self, x: float, y: float, z: float) -> bytes:
        return struct.pack("<BI", 1, POINT) + self._put(np.array([[x, y, z]]))

    def polygons(self, faces: Iterable[Face]) -> bytes:
        return _joined(POLYGONS, [_joined(POLYGON, [*map(self._ring, face)]) for face in faces])

    def outlines(self, faces: Iterable[Face]) -> bytes:
        head = struct.pack("<BI", 1, LINE)
        return _joined(LINES, [head + self._ring(ring) for face in faces for ring in face])

    def _ring(self, ring: Ring) -> bytes:
        return struct.pack("<I", len(ring) + 1) + self._put(np.vstack([ring, ring[:1]]))

    def _put(self, points: Ring) -> bytes:
        level = (points[:, :2] - self._start) @ self._matrix + self._end
        return np.column_stack([level, points[:, 2] * self.metre]).astype("<f8").tobytes()


def triangles(faces: Iterable[Face]) -> Iterator[Face]:
    """Of faces that are not upright. QGIS's own 3D tessellator spills, or never ends, on some."""
    for outer, *inner in faces:
        polygon = QgsPolygon()
        polygon.setExteriorRing(QgsLineString(outer.tolist()))
        for ring in inner:
            polygon.addInteriorRing(QgsLineString(ring.tolist()))
        for part in QgsGeometry(polygon).makeValid().asGeometryCollection():
            for piece in part.constrainedDelaunayTriangulation().asGeometryCollection():
                corners = np.array([(p.x(), p.y(), p.z()) for p in piece.vertices()])[:3]
                (a, b), (c, d) = corners[1:, :2] - corners[0, :2]
                yield [corners if a * d > b * c else corners[::-1]]


def _joined(kind: int, parts: list[bytes]) -> bytes:
    return struct.pack("<BII", 1, kind, len(parts)) + b"".join(parts)
