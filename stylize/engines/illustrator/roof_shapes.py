"""Draws roofs: lit and shaded slopes, ridges, tiles, dormers, chimneys and flat decks."""

from __future__ import annotations

import numpy as np

from ...analysis.scene import Look, chance
from ...guides.tags import Kind
from ...vector.outlines import Outlines, counting
from ...vector.shapes import LINE, SQUARE, SUN, Sheet, faded, polygon, turned
from .paints import lit
from .roof_plans import plan_roofs
from .town import FLAT_METRES, Town
from .wall_shapes import LIT_WINDOW, WINDOW, plastered

RUN_METRES, RUN_PIXELS = 7.5, 4.0
"""No slope runs further than the longer of these."""

VEIL = 0.45
"""The opacity of a deck through which the real one shows."""

PITCH = 0.5
"""How far a slope climbs up the page in a raised town, for each pixel of its run."""

LEAST_AREA = 14
"""A roof of fewer pixels is one plain shape."""

DETAIL_PIXELS, COURSE_PIXELS = 6.0, 4.0
"""A slope with less than the first run has no room for tiles or a chimney."""

DORMER_METRES, SKYLIGHT, SKYLIGHT_METRES = 5.0, (1.1, 2.2), 13
GABLED, CHIMNEYS, DORMERS = 0.5, 0.35, 0.55
CHIMNEY_SHADOW = np.array([0.1, 0.08, 0.25, 0.3])
LEAD = "#ece2d6"
"""The flat top between slopes is halfway to this."""

DORMER = polygon([(-1, 1), (1, 1), (1, -0.4), (0, -1.3), (-1, -0.4)])


class Roofs:
    """The shapes of a town's roofs."""

    def __init__(self, town: Town) -> None:
        self._town, buildings, metres = town, town.buildings, town.metres
        self._tops = town.feet.at(town.feet.points - town.eaves[town.feet.owner, None] * (0, 1))
        self._flat = town.flat
        run = np.where(buildings.look == Look.SEEN, FLAT_METRES, RUN_METRES) / metres
        self._limit = np.where(self._flat, np.clip(0.8 / metres, 1, 5), run.clip(RUN_PIXELS))
        gabled = (chance(buildings.seed, 3) < GABLED) & (buildings.kind == Kind.PLAIN)
        gabled = (gabled | (buildings.kind == Kind.GABLED_ROOF)) & ~self._flat
        self._planned = own = town.area > LEAST_AREA
        self._plans = plans = plan_roofs(self._tops.only(own), self._limit[own], gabled[own])
        self._owner = owner = np.flatnonzero(own)[plans.building]
        self._pitch = PITCH * min(town.rise, 1) * ~self._flat

        facets, first = plans.facets, plans.facets.starts[:-1]
        self._length = np.hypot(*facets.edges[first].T).round(3) + 1e-6
        self._start, self._along = facets.points[first], facets.edges[first] / self._length[:, None]
        self._outward = self._along[:, ::-1] * (1, -1)
        self._peak = np.maximum.reduceat(plans.run, first).round(3) if len(first) else self._length
        self._upright = facets.areas() < 0.05 * self._peak**2
        self._raised = facets.at(self._lifted(facets.points, plans.run, owner[facets.owner]))
        self._fill = _slope(town.roof[owner], self._outward, town.exact[owner])
        self._detailed = (self._peak > DETAIL_PIXELS) & ~self._upright & ~self._flat[owner]

    def add_to(self, things: Sheet) -> None:
        town = self._town
        paths = self._tops.paths()
        plain = ~self._planned | (not town.rise)
        things.add_paths(paths, town.roof, depth=town.roof_depth, where=plain & ~town.veiled)
        self._add_slopes(things)
        self._add_decks(things)
        self._add_courses(things)
        things.add_paths(paths, None, town.ink, town.line, town.roof_depth, plain | self._flat)
        self._add_dormers(things)
        self._add_chimneys(things)

    def _lifted(self, points: np.ndarray, run: np.ndarray, owner: np.ndarray) -> np.ndarray:
        return points - (run * self._pitch[owner])[:, None] * (0, 1)

    def _add_slopes(self, things: Sheet) -> None:
        """A flat roof's are its parapet."""
        town, owner, upright = self._town, self._owner, self._upright
        flat = self._flat[owner]
        fill = np.where(flat[:, None], lit(town.roof[owner], 0.3), self._fill)
        fill = np.where(upright[:, None], plastered(town.plaster[owner], self._outward), fill)
        shown = ~upright | ((self._outward[:, 1] > 0) & bool(town.rise))
        ink = town.ink[owner] * (1, 1, 1, 0.85 if town.rise else 0.5)
        line = town.line[owner] * (0.8 if town.rise else 0.5) * ~flat
        depth = town.roof_depth[owner]
        things.add_paths(self._raised.paths(), fill, ink, line, depth, shown)

    def _add_decks(self, things: Sheet) -> None:
        town, decks = self._town, self._plans.decks
        owner = np.flatnonzero(self._planned)[self._plans.deck_building]
        own = owner[decks.owner]
        decks = decks.at(self._lifted(decks.points, self._limit[own], own))
        colour, flat, depth = town.roof[owner], self._flat[owner], town.roof_depth[owner]
        weathered = (colour + town.paints.colour(LEAD)) / 2
        fill = np.where((flat | town.exact[owner])[:, None], colour, weathered)
        ink, line = town.ink[owner] * (1, 1, 1, 0.6), 0.5 * town.line[owner]
        fill = faded(fill, np.where(town.veiled[owner], VEIL, 1))
        things.add_paths(decks.paths(), fill, ink, line, depth)
        if SKYLIGHT[0] < town.metres:
            return
        glass = lit(np.where(town.exact[owner, None], colour, town.paints.colour(LIT_WINDOW)), 0.3)
        is_large = decks.areas() > 2 * (SKYLIGHT_METRES / town.metres) ** 2
        for deck in np.flatnonzero(is_large & ~town.veiled[owner]).tolist():
            places, pane = _skylights(decks, deck, town.metres)
            things.add(SQUARE, places, pane, glass[deck], ink[deck], line[deck], depth[deck])

    def _contours(self, step: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, ...]:
        """Level lines across some facets, every `step` of their run: the facet, middle and half."""
        facets, run = self._raised, self._plans.run
        here = np.round(run / step[facets.owner], 4)
        there = here[facets.following]
        first = np.floor(np.minimum(here, there)).astype(np.intp) + 1
        last = np.floor(np.maximum(here, there)).astype(np.intp)
        edge, level = counting((last + 1 - first) * wanted[facets.owner])
        level, facet = level + first[edge], facets.owner[edge]
        share = (level - here[edge]) / (there - here)[edge]
        points = facets.points[edge] + facets.edges[edge] * share[:, None]
        order = np.lexsort(((points * self._along[facet]).sum(1), level, facet))
        start, end = points[order[::2]], points[order[1::2]]
        return facet[order[::2]], (start + end) / 2, (end - start) / 2

    def _add_courses(self, things: Sheet) -> None:
        rows = np.rint(self._peak / COURSE_PIXELS).clip(2, 7)
        facet, middle, half = self._contours(self._peak.clip(1) / (rows - 0.02), self._detailed)
        colour, axes = faded(lit(self._fill, -0.9), 0.55)[facet], np.stack([half, half], 1)
        things.add(LINE, middle, axes, None, colour, 0.7, self._town.roof_depth[self._owner[facet]])

    def _add_dormers(self, things: Sheet) -> None:
        """Rows of them, on the long slopes that face the reader."""
        town, owner = self._town, self._owner
        wanted = self._detailed & (self._length > 2.5 * self._peak)
        wanted &= (self._outward[:, 1] > 0.25) & (chance(town.buildings.seed[owner], 7) < DORMERS)
        facet, middle, half = self._contours(0.52 * self._peak.clip(1), wanted)
        spacing = max(DORMER_METRES / town.metres, 8)
        count = (2 * np.hypot(*half.T).round(2) / spacing - 0.3).astype(np.intp)
        row, number = counting(count)
        place = middle[row] + half[row] * 0.9 * ((2 * number + 1) / count[row] - 1)[:, None]
        facet = facet[row]
        owner, size = owner[facet], 0.2 * np.minimum(self._peak[facet], spacing)[:, None, None]
        down = np.broadcast_to((0, 1), (len(row), 2)) if town.rise else self._outward[facet]
        axes, depth = np.stack([self._along[facet], down], 1) * size, town.roof_depth[owner]
        pen, glass = (town.ink[owner], 0.4 * town.line[owner]), town.paints.colour(WINDOW)
        things.add(DORMER, place, axes, town.plaster[owner], *pen, depth)
        things.add(SQUARE, place + axes[:, 1] * 0.15, 0.48 * axes, glass, depth=depth)

    def _add_chimneys(self, things: Sheet) -> None:
        town, seed = self._town, self._town.buildings.seed[self._owner] + np.floor(self._length)
        wanted = self._detailed & (chance(seed, 4) < CHIMNEYS) & (self._length > 2.2 * self._peak)
        facet, middle, half = self._contours(0.72 * self._peak.clip(1), wanted)
        place = middle + half * 1.4 * (chance(seed[facet], 5) - 0.5)[:, None]
        owner, size = self._owner[facet], 1.0 + 0.075 * self._peak[facet]
        ink, line, depth = town.ink[owner], 0.5 * town.line[owner], town.roof_depth[owner]
        top = turned(np.arctan2(*self._along[facet].T[::-1]), size, size)
        things.add(SQUARE, place - SUN * size[:, None] * 1.3, top, CHIMNEY_SHADOW, depth=depth)
        if town.rise:
            place, top = place - size[:, None] * (0, 1.2), turned(0, size, 1.2 * size)
            things.add(SQUARE, place, top, lit(town.plaster[owner], -0.3), ink, line, depth)
            place, top = place - size[:, None] * (0, 1.2), turned(0, size, 0.6 * size)
        things.add(SQUARE, place, top, town.plaster[owner], ink, line, depth)
        things.add(SQUARE, place, top * 0.38, ink, depth=depth)


def _skylights(decks: Outlines, deck: int, metres: float) -> tuple[np.ndarray, np.ndarray]:
    """Their places, in rows along a deck's longest edge, and the axes of one."""
    part = slice(*decks.starts[deck : deck + 2])
    edges = decks.edges[part] @ (1, 1j)
    axes = turned(np.angle(edges[np.abs(edges).round(2).argmax()]), 1, 1)
    upright = decks.points[part] @ axes.T
    low, high = upright.min(0), upright.max(0)
    counts = np.ceil(((high - low) * metres / SKYLIGHT_METRES).round(2)).astype(int)
    shares = (np.indices(counts).reshape(2, -1).T + 0.5) / counts
    places, pane = (low + (high - low) * shares) @ axes, axes * np.divide(SKYLIGHT, metres)[:, None]
    corners = places[:, None] + 1.6 * np.asarray(SQUARE.vertices)[:4] @ pane
    return places[decks.holds(deck, corners.reshape(-1, 2)).reshape(-1, 4).all(1)], pane


def _slope(colour: np.ndarray, facing: np.ndarray, exact: np.ndarray) -> np.ndarray:
    """The lit side of a roof has exactly the colour that the user gave it."""
    sun = facing @ SUN
    # Even a ridge that points at the sun has a lit and a shaded side.
    sun = np.copysign(0.45 + 0.55 * np.abs(sun), sun)
    return lit(colour, np.where(sun > 0, 0.24 * ~exact, 0.85) * sun)
