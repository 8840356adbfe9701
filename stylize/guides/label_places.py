"""Chooses which names to letter, and where: the most important first, and none over another."""

from __future__ import annotations

import math
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
from shapely.geometry import LineString, Polygon, box
from shapely.geometry.base import BaseGeometry
from shapely.ops import linemerge, polylabel

from ..analysis.scene import Features, Figures
from ..raster.resampling import Grid
from ..styles import InkStyle
from .geometries import coordinates, polygon_of, single_parts
from .index import FeatureIndex
from .lettering import Label, Lettering, font_for, text_width
from .roles import LINES, POLYGONS, Role
from .tags import Kind, folded


class Manner(NamedTuple):
    """How one kind of name is lettered. Higher ranks are placed first."""

    rank: float
    size: float
    colour: str = ""
    least_side: float = 0.0
    """An area is named if it is larger than a square of this side, in pixels."""


MANNERS = {
    (Role.LABELS, Kind.TOWN): Manner(9, 26),
    (Role.LABELS, Kind.QUARTER): Manner(8, 20),
    (Role.WATER, Kind.PLAIN): Manner(7, 16, "#1c5f96", 30),
    (Role.GRASS, Kind.PARK): Manner(6, 15, "#23632f", 55),
    (Role.TREES, Kind.PLAIN): Manner(6, 15, "#23632f", 90),
    (Role.BUILDINGS, Kind.LANDMARK): Manner(5.5, 13, "#7c2f35", 45),
    (Role.ROADS, Kind.MOTORWAY): Manner(5, 13.5),
    (Role.ROADS, Kind.MAIN_ROAD): Manner(5, 13.5),
    (Role.ROADS, Kind.AVENUE): Manner(4, 12.5),
    (Role.PAVED, Kind.PLAIN): Manner(3.5, 12.5, "", 60),
    (Role.ROADS, Kind.STREET): Manner(3, 12),
    (Role.LABELS, Kind.SIGHT): Manner(2.5, 13, "#7c2f35"),
    (Role.ROADS, Kind.PATH): Manner(2, 11.5),
    (Role.BUILDINGS, Kind.PLAIN): Manner(1.5, 12, "#7c2f35", 95),
    (Role.LABELS, Kind.PLAIN): Manner(1, 12.5, "", 20),
}
HIGHLIGHTED = Manner(10, 17)
MUTED_INK = "#8f8a93"

ROOM_FOR_POINTS = 200
"""Points of one kind are named only if each has a square of this side to itself, on average."""

LEAST_WIDTH = {Kind.PATH: 5.0, Kind.STREET: 3.0}
"""The true width in pixels that these ways need for a name."""

REPEAT, AREA_REPEAT = 520, 900
"""The least distance between two labels of one name."""

LINE_LETTERS, LEADING, LETTER = 15, 1.12, 0.5
BEND, OVERHANG = 0.45, 0.8
"""A street may stray this far from a label, in the size of its type, and be this much as long."""

SQUARE, GAP = 7, 9
"""Room is kept in squares of this side, with this gap around a label."""


class _Candidate(NamedTuple):
    rank: float
    name: str
    manner: Manner
    middle: tuple[float, float]
    along: tuple[float, float] | None = None
    """The direction of a line, which is as long as its straight stretch."""


def place_labels(
    index: FeatureIndex, grid: Grid, zoom: float, metres: float, style: InkStyle
) -> Lettering:
    """The labels on a grid, which has `zoom` pixels for each drawn one, of `metres`."""
    size = np.divide(grid.whole[2:], zoom)
    corner = np.array([grid.columns.first - grid.columns.phase, grid.rows.first - grid.rows.phase])
    highlighted = set(map(folded, style.highlight))
    muted = index.highlights(style.highlight)
    candidates: list[_Candidate] = []
    for names, figures in index.named(grid):
        figures = figures.at((figures.outlines.points - corner) / zoom)
        Features(*figures.table.T).highlight[[n.casefold() in highlighted for n in names]] = 1
        candidates += _candidates(names, figures, size, metres, style.rise)
    for manner in MANNERS[Role.LABELS, Kind.PLAIN], MANNERS[Role.LABELS, Kind.SIGHT]:
        others = [found for found in candidates if found.manner is not manner]
        if (len(candidates) - len(others)) * ROOM_FOR_POINTS**2 > max(size.prod(), 1e6):
            candidates = others
    room, labels = _Room(size), []
    for candidate in sorted(candidates, key=lambda found: (-found.rank, found.name, found.middle)):
        manner = candidate.manner
        colour = MUTED_INK if muted and manner is not HIGHLIGHTED else manner.colour or style.ink
        labels += [
            Label(text, x * zoom, y * zoom, angle, manner.size * zoom, colour, style.paper, font)
            for text, x, y, angle, font in room.take(candidate)
        ]
    return Lettering(labels, room.without_font)


def _candidates(
    names: list[str], figures: Figures, size: np.ndarray, metres: float, rise: float
) -> Iterator[_Candidate]:
    features, outlines = Features(*figures.table.T), figures.outlines
    low, high = outlines.bounds()
    view, sides = box(0, 0, *size), np.sqrt(features.area) / metres
    inside = np.flatnonzero(((high > 0) & (low < size)).all(1)).tolist()
    for name, rows in groupby(inside, names.__getitem__):
        ways: dict[Manner, list[np.ndarray]] = defaultdict(list)
        for row in rows:
            role, kind = Role(int(features.role[row])), Kind(int(features.kind[row]))
            manner = _manner(role, kind, features.highlight[row], features.correction[row])
            if manner is None:
                continue
            if features.dimension[row] == LINES:
                is_wide = features.width[row] / metres >= LEAST_WIDTH.get(kind, 0)
                if is_wide or manner is HIGHLIGHTED:
                    ways[manner] += outlines.rings(row)
            elif features.dimension[row] != POLYGONS:
                if role == Role.LABELS or manner is HIGHLIGHTED:
                    yield _Candidate(manner.rank, name, manner, tuple(low[row]))
            elif sides[row] > manner.least_side:
                part = _largest_part(polygon_of(outlines, row).buffer(0) & view)
                if part.area > manner.least_side**2:
                    x, y = _middle(part, manner.size)
                    y -= rise * features.height[row] / metres * (role == Role.BUILDINGS)
                    rank = manner.rank + 0.4 - 4 / (10 + sides[row])
                    yield _Candidate(rank, name, manner, (x, y))
        if lines := [line for own in ways.values() for line in own]:
            yield from _stretches(name, max(ways), lines, view)


def _manner(role: Role, kind: Kind, highlighted: float, touch_up: float) -> Manner | None:
    if highlighted:
        return HIGHLIGHTED
    if not touch_up:
        return MANNERS.get((role, kind))
    plain = MANNERS[Role.WATER if role == Role.WATER else Role.LABELS, Kind.PLAIN]
    return plain._replace(rank=HIGHLIGHTED.rank, least_side=0)


def _largest_part(shape: BaseGeometry) -> Polygon:
    parts = (part for dimension, part in single_parts(shape) if dimension == POLYGONS)
    return max(parts, key=lambda part: part.area, default=Polygon())


def _middle(area: Polygon, room: float) -> np.ndarray:
    """The centroid, if there is some room around that, or else the place furthest from the edge."""
    simple, middle = area.simplify(2), area.centroid
    if simple.is_valid and not simple.contains(middle.buffer(room, 1)):
        middle = polylabel(simple, 4)
    return coordinates(middle)[0]


def _stretches(
    name: str, manner: Manner, lines: list[np.ndarray], view: Polygon
) -> Iterator[_Candidate]:
    """Places on the straight parts of all the lines of one name."""
    needed = LETTER * manner.size * len(name)
    merged = linemerge([LineString(line) for line in lines])
    if merged.length < OVERHANG * needed and manner is not HIGHLIGHTED:
        return
    straight = merged.simplify(BEND * manner.size, preserve_topology=False)
    for dimension, line in single_parts(straight & view):
        points = coordinates(line)
        for start, step in zip(points, np.diff(points, axis=0) if dimension == LINES else ()):
            length = math.hypot(*step)
            if length > OVERHANG * needed or manner is HIGHLIGHTED:
                count = 2 * int(max(length - needed, 0) // 60) + 1
                for share in (0.5 + (np.arange(count) - count // 2) * 30 / length).tolist():
                    rank = manner.rank + 0.4 - 40 / (100 + length) - 0.1 * abs(share - 0.5)
                    yield _Candidate(rank, name, manner, tuple(start + share * step), tuple(step))


class _Room:
    """What is still free on a picture of some size."""

    def __init__(self, size: np.ndarray) -> None:
        self._size = size
        self.without_font: set[str] = set()
        self._taken: set[complex] = set()
        self._named: dict[str, list[tuple[float, float]]] = defaultdict(list)
        self._widths: dict[tuple[str, float], float] = {}

    def take(self, candidate: _Candidate) -> list[tuple[str, float, float, float, str]]:
        """The lines of a label, each with its place, angle and font; or none, if it has no room."""
        _, name, manner, middle, along = candidate
        apart = REPEAT if along else AREA_REPEAT
        if any(math.dist(middle, other) < apart for other in self._named[name]):
            return []
        if complex(*np.floor_divide(middle, SQUARE)) in self._taken:
            return []
        if not (font := font_for(name)):
            self.without_font.add(name)
            return []
        lines = [name] if along else textwrap.wrap(name, LINE_LETTERS, break_long_words=False)
        width = max(self._width(line, manner.size, font) for line in lines)
        height = LEADING * manner.size * len(lines)
        # Text is never upside down, and reads upwards when it is upright.
        angle = (math.degrees(math.atan2(along[1], along[0])) + 100) % 180 - 100 if along else 0.0
        turn = complex(math.cos(math.radians(angle)), math.sin(math.radians(angle)))
        if not along:
            half = np.array([width, height]) / 2 + GAP
            middle = tuple(np.minimum(np.maximum(middle, half), self._size - half))
        x, y = (
            np.linspace(-side, side, 2 + int(3 * side / SQUARE))
            for side in (width / 2 + GAP, height / 2 + GAP / 2)
        )
        places = (complex(*middle) + turn * (x[:, None] + 1j * y)).ravel()
        points = np.column_stack([places.real, places.imag])
        squares = set((points // SQUARE @ (1, 1j)).tolist())
        if (points < -1).any() or (points > self._size + 1).any() or squares & self._taken:
            return []
        self._taken |= squares
        self._named[name].append(middle)
        tops = (np.arange(len(lines)) - (len(lines) - 1) / 2) * LEADING * manner.size
        return [
            (line, float(middle[0]), float(middle[1] + top), angle, font)
            for line, top in zip(lines, tops)
        ]

    def _width(self, text: str, size: float, font: str) -> float:
        if (text, size) not in self._widths:
            self._widths[text, size] = text_width(text, size, font)
        return self._widths[text, size]
