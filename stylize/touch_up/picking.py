"""Says what shape a click means: a guide's feature, a thing that is drawn, or one in the photo."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Callable, NamedTuple

import numpy as np
from shapely.geometry import JOIN_STYLE, LineString, Point, box
from shapely.geometry.base import BaseGeometry
from shapely.ops import unary_union

from ..analysis.cover import Cover
from ..analysis.regions import POSSIBLE
from ..analysis.scene import Buildings, Features, Figures, Trees
from ..errors import SourceError
from ..guides.geometries import polygon_of
from ..guides.imposing import REACH_METRES
from ..guides.marking import depths, drawn_widths
from ..guides.roles import LINES, POINTS, Role
from ..pipeline.scene_cells import SceneCells
from ..pipeline.source import Source, grid_of
from ..raster.canvas import Canvas
from ..raster.grid import Window
from ..raster.pixels import Pixels
from .growing import Candidate, Colours
from .placing import around, from_canvas
from .tracing import likeliest, squared, traced

SIDE, MOST_ZOOM = 1024, 2.0
"""What is in view is searched at no more than SAM's size, and enlarged no more than this."""

MOST_SHAPES = 5
SHORE_METRES, MOST_SHORE_PIXELS = 4.0, 4096
THINGS = Role.BUILDINGS, Role.WATER, Role.ROADS, Role.RAILWAYS
"""A guide of another role is land, on which the photo may show something smaller."""

Finder = Callable[[Pixels, int, int], list[Candidate]]
"""The shapes around a pixel of a picture."""


class Pick(NamedTuple):
    """The shapes that a click may mean, from the smallest up, in the source's pixels."""

    shapes: list[BaseGeometry]
    best: int
    is_trees: bool
    """Whether trees are drawn there, which a colour is then meant for."""


class View:
    """The part of a source that the user sees. What lies outside it is no part of any shape."""

    def __init__(self, source: Source, window: Window) -> None:
        self.window, self._source = window, source
        zoom = min(SIDE / max(window[2:]), MOST_ZOOM)
        size = (min(max(round(side * zoom), 2), SIDE) for side in window[2:])
        self.canvas = Canvas(*window[:2], *size, zoom, zoom)  # type: ignore[call-arg]

    @cached_property
    def pixels(self) -> Pixels:
        return self._source.read_finer(self.canvas)

    @cached_property
    def colours(self) -> Colours:
        return Colours(self.pixels)

    def shapes(self, x: float, y: float, is_roof: bool, find: Finder | None) -> list[BaseGeometry]:
        """What the picture shows around a place of the source, the likeliest first."""
        canvas, metres = self.canvas, self._source.ground.metres / self.canvas.zoom
        column = int(np.clip((x - canvas.left) * canvas.zoom, 0, canvas.width - 1))
        row = int(np.clip((y - canvas.top) * canvas.zoom, 0, canvas.height - 1))
        found = find(self.pixels, column, row) if find else self.colours.grow(column, row)
        shapes = (
            squared(candidate, self.pixels, metres) if is_roof else traced(candidate, metres)
            for candidate in likeliest(found, metres, is_roof)[:MOST_SHAPES]
        )
        return [from_canvas(shape, canvas) for shape in shapes if shape.area]


def pick(
    source: Source,
    scene_at: Callable[[Window], SceneCells],
    view: View,
    place: tuple[float, float],
    role: Role | None,
    find: Finder | None = None,
) -> Pick:
    """The shapes at a place of the source that is said to have a role, or to stay as it is."""
    ground = _Ground(source, scene_at(Canvas(*place, 0, 0).covering(1)), place)
    features, house = ground.features(), ground.building()
    # A touch-up is what is drawn there, but it hides nothing from one who corrects it.
    features = [(own, shape) for own, shape in features if role is None or not own.correction]
    shapes = [shape for _, shape in features]
    top = features[0][0] if features else None
    if role is None and house:
        shapes.insert(0, house)
    elif source.has_imagery and not (top and top.role in THINGS):
        seen = view.shapes(*place, role == Role.BUILDINGS, find)
        if house and role != Role.BUILDINGS:
            seen = [shape.union(house) for shape in seen] or [house]
        if seen and role not in (None, Role.WATER) and ground.is_water():
            seen[0] = _with_shores(seen[0], source, scene_at)
        is_meant = top and not top.loose and role not in THINGS
        shapes = shapes + seen if is_meant else seen + shapes
    kept = box(0, 0, source.width, source.height).buffer(SIDE // 4, join_style=JOIN_STYLE.mitre)
    if not (shapes := [shape for shape in (shape & kept for shape in shapes) if shape.area]):
        raise SourceError("No shape was found there. Zoom in, or use the brush or the polygon.")
    ordered = sorted({round(s.area, 1): s for s in reversed(shapes)}.values(), key=lambda s: s.area)
    return Pick(ordered, ordered.index(shapes[0]), not house and ground.has_tree())


def _with_shores(
    shape: BaseGeometry, source: Source, scene_at: Callable[[Window], SceneCells]
) -> BaseGeometry:
    """What was taken for water reaches a little past the shape, and would be left as puddles."""
    wider, picture = shape.buffer(SHORE_METRES / source.ground.metres, 2), grid_of(source)
    if max((window := around(wider).intersect(picture.whole))[2:]) > MOST_SHORE_PIXELS:
        return shape
    scene = scene_at(window)
    part = picture.canvas(window, scene.cover_grid).covering().intersect(scene.cover_grid.whole)
    wet = scene.cover(scene.cover_grid, part)[..., Cover.WATER] > POSSIBLE
    if not wet.any():
        return shape
    water = traced(Candidate(Window(0, 0, *part[2:]), wet, 1.0), 2 * scene.metres).buffer(1, 2)
    return shape | (wider & from_canvas(water, scene.cover_grid.canvas(part, picture)))


class _Ground:
    """What a scene has at one place of its source."""

    def __init__(self, source: Source, scene: SceneCells, place: tuple[float, float]) -> None:
        self._scene, (x, y) = scene, scene.cells.corner
        self._canvas = canvas = scene.grid.canvas(Window(-x, -y, 1, 1), grid_of(source))
        self._point = Point(*(np.subtract(place, canvas[:2]) * canvas[4:]))
        self._pixel = Window(math.floor(self._point.x) - x, math.floor(self._point.y) - y, 1, 1)
        cells = scene.cells.touching(Canvas(*self._pixel).covering(scene.reach))
        self._near = [scene.scene(cell) for cell in cells]

    def features(self) -> list[tuple[Features, BaseGeometry]]:
        """The user's own, the topmost first."""
        scene, found = self._scene, []
        if not scene.index:
            return []
        figures = scene.index.near(scene.grid, self._pixel, REACH_METRES / scene.metres)
        features = Features(*figures.table.T)
        widths = drawn_widths(features, scene.metres)
        for row in np.argsort(depths(features), kind="stable")[::-1].tolist():
            own, (line, *_) = Features(*figures.table[row]), figures.outlines.rings(row)
            if own.role == Role.LABELS and not own.correction:
                continue
            if own.dimension in (POINTS, LINES):
                shape = (LineString(line) if len(line) > 1 else Point(line[0])).buffer(
                    widths[row] / 2, 4
                )
            else:
                shape = polygon_of(figures.outlines, row).buffer(0)
            if shape.intersects(self._point):
                found.append((own, from_canvas(shape, self._canvas)))
        return found

    def building(self) -> BaseGeometry | None:
        """The one that is drawn there, with all its wings."""
        table, outlines = Figures.joined(
            [Figures.none(Buildings), *(s.buildings for s in self._near)]
        )
        (low, high), point = outlines.bounds(), np.array(self._point.coords)
        near = np.flatnonzero(((low <= point) & (high >= point)).all(1)).tolist()
        seeds = Buildings(*table.T).seed
        hit = [row for row in near if outlines.holds(row, point)[0]]
        wings = np.flatnonzero(np.isin(seeds, seeds[hit[:1]])).tolist()
        whole = unary_union([polygon_of(outlines, wing).buffer(0) for wing in wings])
        return from_canvas(whole, self._canvas) if wings else None

    def is_water(self) -> bool:
        odds = self._scene.cover(self._scene.grid, self._pixel)
        return bool(odds[0, 0].argmax() == Cover.WATER)

    def has_tree(self) -> bool:
        crowns = (Trees(*scene.trees.T) for scene in self._near)
        x, y = self._point.x, self._point.y
        return any((np.hypot(own.x - x, own.y - y) < own.radius).any() for own in crowns)
