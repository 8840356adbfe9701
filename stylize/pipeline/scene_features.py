"""A scene as editable features: the layers of `geotoon recognise`'s GeoPackage."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, Callable, NamedTuple

import numpy as np
from shapely.affinity import affine_transform
from shapely.geometry import MultiPolygon, Point, box
from shapely.geometry.base import BaseGeometry
from shapely.ops import unary_union

from ..analysis.cover import STREET, Cover
from ..analysis.regions import IS_STREET
from ..analysis.scene import Buildings, Look, Scene, Trees
from ..guides.geometries import polygon_of, single_parts
from ..progress import Report
from ..raster.grid import Window
from ..raster.pixels import Pixels
from .land_cover import LandCover, classes_of
from .source import grid_of

LAYERS: dict[str, tuple[str, dict[str, type]]] = {
    "ground": ("MultiPolygon", {"cover": str}),
    "water": ("MultiPolygon", {}),
    "roads": ("MultiPolygon", {}),
    "buildings": ("MultiPolygon", {"colour": str, "height_m": float}),
    "trees": ("Point", {"radius_m": float, "height_m": float}),
}
"""Each layer's kind of geometry, and its fields."""

Polygoniser = Callable[[Pixels], Iterable[tuple[BaseGeometry, int]]]
"""GDAL's: the polygons of each value but 0 in a plane, in its pixels."""

ROAD = STREET + 1
USUAL_TREE = 2.6
"""The height of a tree that no guide gives one, in radii."""

SLACK = 0.9
"""How far an outline may be simplified, in pixels of the odds."""


class Feature(NamedTuple):
    """A geometry in the source's CRS, and the values of its layer's fields."""

    layer: str
    geometry: BaseGeometry
    values: tuple[Any, ...] = ()


def scene_features(
    land: LandCover, geotransform: Sequence[float], polygonise: Polygoniser, report: Report
) -> Iterator[list[Feature]]:
    """The features, a cell at a time. Ground and roads are cut at the cells' borders."""
    understanding, source = land.understanding, land.source
    grid, cells = understanding.grid, understanding.cells.all()
    corner = grid.canvas(Window(0, 0, 1, 1), grid_of(source))
    left, a, b, top, d, e = geotransform
    picture = box(0, 0, source.width, source.height)

    def on_map(layer: str, shape: BaseGeometry, *values: Any) -> list[Feature]:
        shape = affine_transform(shape, [1 / corner.zoom_x, 0, 0, 1 / corner.zoom_y, *corner[:2]])
        shape = shape.intersection(picture)
        if layer != "trees":
            shape = MultiPolygon([part for _, part in single_parts(shape) if part.area > 0])
        if shape.is_empty:
            return []
        return [Feature(layer, affine_transform(shape, [a, b, d, e, left, top]), values)]

    lakes = []
    for done, cell in enumerate(cells):
        report("Saving", done / len(cells))
        scene, (x, y, _, _) = understanding.scene(cell), cell.intersect(grid.whole)
        found = _things(scene, (grid.columns.first, grid.rows.first), understanding.metres)
        cover = understanding.cover(understanding.cover_grid, understanding.cells.odds_window(cell))
        for shape, value in polygonise(_with_roads(cover)):
            shape = affine_transform(shape, [2, 0, 0, 2, x, y])
            if value == Cover.WATER + 1:
                lakes.append(shape)
            elif value == ROAD:
                found.append(("roads", shape.simplify(2 * SLACK)))
            else:
                found.append(("ground", shape, Cover(value - 1).name.lower()))
        yield [feature for entry in found for feature in on_map(*entry)]
    joined = (lake.simplify(2 * SLACK) for _, lake in single_parts(unary_union(lakes)))
    yield [feature for lake in joined for feature in on_map("water", lake)]


def _with_roads(odds: Pixels) -> Pixels:
    classes = classes_of(odds)
    classes[(classes == Cover.PAVED + 1) & (odds[..., STREET] >= IS_STREET)] = ROAD
    return classes


def _things(scene: Scene, first: tuple[int, int], metres: float) -> list[tuple[Any, ...]]:
    buildings, trees = Buildings(*scene.buildings.table.T), Trees(*scene.trees.T)
    outlines = scene.buildings.outlines.at(scene.buildings.outlines.points - first)
    areas, found = outlines.areas(), []
    colours = np.rint(scene.buildings.table[:, :3]).astype(np.uint8)
    order = np.lexsort((-areas, buildings.seed)).tolist()
    for _, group in groupby(order, buildings.seed.__getitem__):
        main, *_ = wings = list(group)
        shape = unary_union([polygon_of(outlines, wing).buffer(0) for wing in wings])
        colour = "#" + colours[main].tobytes().hex() if buildings.look[main] != Look.FREE else ""
        found.append(("buildings", shape, colour, round(float(buildings.height[main]), 1)))
    radius = trees.radius * metres
    height = np.where(trees.height > 0, trees.height, USUAL_TREE * radius)
    places = np.column_stack([trees.x - first[0], trees.y - first[1], radius, height]).tolist()
    return found + [("trees", Point(x, y), round(r, 1), round(h, 1)) for x, y, r, h in places]
