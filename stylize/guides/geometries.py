"""Turns any geometry, however broken, into plain points, lines and rings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
from shapely.geometry import LineString, Polygon
from shapely.geometry.base import BaseGeometry
from shapely.ops import polygonize, unary_union

from ..vector.outlines import Outlines, is_inside
from .roles import LINES, POINTS, POLYGONS

DIMENSION_OF = {"Point": POINTS, "LineString": LINES, "LinearRing": LINES, "Polygon": POLYGONS}


def single_parts(geometry: BaseGeometry) -> Iterator[tuple[int, BaseGeometry]]:
    """Each part that is not empty, with its dimension."""
    if (dimension := DIMENSION_OF.get(geometry.geom_type)) is None:
        for part in geometry.geoms:
            yield from single_parts(part)
    elif not geometry.is_empty:
        yield dimension, geometry


def coordinates(line: BaseGeometry) -> np.ndarray:
    """Points × (x, y) of a point, a line or a ring."""
    return np.asarray(line.coords)[:, :2]


def rings_of(polygon: Polygon) -> list[np.ndarray]:
    """The shell, then the holes."""
    rings = polygon.exterior, *polygon.interiors
    return [coordinates(ring)[:-1] for ring in rings]


def repaired(polygon: Polygon) -> list[Polygon]:
    """Valid polygons for what is inside an odd number of its rings, as in a bow tie."""
    if polygon.is_valid:
        return [polygon]
    rings = rings_of(polygon)
    if not all(np.isfinite(ring).all() for ring in rings):
        return []
    pieces = list(polygonize(unary_union([LineString([*ring, ring[0]]) for ring in rings])))
    inner = np.array([coordinates(piece.representative_point())[0] for piece in pieces])
    return [piece for piece, inside in zip(pieces, is_inside(rings, inner)) if inside]


def polygon_of(outlines: Outlines, figure: int) -> Polygon:
    """One figure, for Shapely."""
    shell, *holes = outlines.rings(figure)
    return Polygon(shell, holes)


def outlines_of(geometries: Iterable[BaseGeometry]) -> Outlines:
    """The polygons in some geometries."""
    parts = (part for geometry in geometries for part in single_parts(geometry))
    return Outlines.of([rings_of(part) for size, part in parts if size == POLYGONS]).oriented()
