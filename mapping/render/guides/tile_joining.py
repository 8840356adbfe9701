"""Joins the features that the borders of vector tiles have cut apart."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from qgis.core import QgsGeometry, QgsPointXY, QgsRectangle, QgsSpatialIndex

from ....stylize.guides.roles import LINES, POINTS

STEPS = 4096
"""Tiles round their coordinates to this many a side."""

MOST_SLIP = 6
"""In steps, along the border, of a line that crosses it at a shallow angle."""

Attributes = tuple[tuple[str, Any], ...]
Feature = tuple[QgsGeometry, Attributes]


class Joiner:
    """Takes the pieces of one sub-layer. Those that are alike, and meet along a border, are one."""

    def __init__(self) -> None:
        self._whole: list[Feature] = []
        self._cut: dict[tuple[int, Attributes], list[tuple[QgsGeometry, QgsRectangle]]] = (
            defaultdict(list)
        )

    def add(self, geometry: QgsGeometry, attributes: Attributes, tile: QgsRectangle) -> None:
        """A tile holds a margin of its neighbours too, which is dropped."""
        step, dimension = tile.width() / STEPS, int(geometry.type())
        inside, grown = tile.buffered(-step / 2), tile.buffered(step / 100)
        for part in geometry.asGeometryCollection():
            box = part.boundingBox()
            if dimension == POINTS:
                across = tile.xMinimum() <= box.xMinimum() < tile.xMaximum()
                if across and tile.yMinimum() <= box.yMinimum() < tile.yMaximum():
                    self._whole.append((part, attributes))
            elif not part.length() > 0:
                continue
            elif inside.contains(box):
                self._whole.append((part, attributes))
            else:
                own = part.makeValid().intersection(QgsGeometry.fromRect(grown))
                pieces = (p for p in own.asGeometryCollection() if int(p.type()) == dimension)
                self._cut[dimension, attributes] += [(p, tile) for p in pieces if not p.isEmpty()]

    def features(self) -> Iterator[Feature]:
        yield from self._whole
        for (dimension, attributes), pieces in self._cut.items():
            join = _join_lines if dimension == LINES else _join_polygons
            yield from ((geometry, attributes) for geometry in join(pieces))


def _join_lines(pieces: list[tuple[QgsGeometry, QgsRectangle]]) -> list[QgsGeometry]:
    """Each tile rounds a line's crossing in its own way, so the ends are brought together first."""
    index = QgsSpatialIndex()
    ends: list[tuple[QgsPointXY, QgsRectangle]] = []
    lines = [piece.asPolyline() for piece, _ in pieces]
    for line, (_, tile) in zip(lines, pieces):
        for end in (0, -1):
            near = index.nearestNeighbor(line[end], 4, MOST_SLIP * tile.width() / STEPS)
            if across := [ends[n][0] for n in near if ends[n][1] != tile]:
                line[end] = min(across, key=line[end].distance)
            else:
                index.addFeature(len(ends), QgsRectangle(line[end], line[end]))
                ends.append((line[end], tile))
    lines = [line for line in lines if len(line) > 2 or line[0] != line[-1]]
    return QgsGeometry.fromMultiPolylineXY(lines).mergeLines().asGeometryCollection()


def _join_polygons(pieces: list[tuple[QgsGeometry, QgsRectangle]]) -> list[QgsGeometry]:
    """The houses of a terrace touch too, but across a border only at a corner."""
    index, groups = QgsSpatialIndex(), [[number] for number in range(len(pieces))]
    for number, (piece, tile) in enumerate(pieces):
        step = tile.width() / STEPS
        for other in index.intersects(piece.boundingBox()):
            neighbour, its_tile = pieces[other]
            if its_tile == tile or groups[other] is groups[number]:
                continue
            # Pieces overlap in a strip a 50th of a step wide, as long as their common edge.
            if piece.intersection(neighbour).area() / (step / 50) > 2 * step:
                joined = groups[other] + groups[number]
                for member in joined:
                    groups[member] = joined
        index.addFeature(number, piece.boundingBox())
    distinct = {id(group): group for group in groups}.values()
    return [QgsGeometry.unaryUnion([pieces[n][0] for n in group]) for group in distinct]
