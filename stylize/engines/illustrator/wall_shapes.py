"""Draws the walls that face the reader, their windows and doors, and the shadows of buildings."""

from __future__ import annotations

import numpy as np

from ...analysis.scene import chance
from ...vector.outlines import counting
from ...vector.shapes import LINE, SQUARE, SUN, Sheet, from_back, lines
from .paints import lit
from .town import LOWEST, Town

WINDOW, LIT_WINDOW, DOOR = "#55688c", "#a9d6ee", "#9a5f42"

SHADOW, RAISED_SHADOW = 1.9, 0.5
"""The length of a shadow, in the heights of its wall."""

WINDOW_PIXELS, FRAME_PIXELS = 3.2, 11.0
BAY, LOW_BAY = 0.95, 2.2
"""The spacing of windows, in storeys."""

OVERLAP = 0.5
"""Neighbouring pieces of a wall reach this far into each other, or the ground would show."""

SHARP = 0.93
"""Walls that meet with a smaller cosine get a line between them."""

UPRIGHT = lines([(0, 0), (0, -1)])


def add_shadows(shadows: Sheet, town: Town) -> None:
    """All that each wall passes over, as it moves away from the sun."""
    feet = town.feet
    reach = -SUN * (RAISED_SHADOW if town.rise else SHADOW) * town.eaves[feet.owner, None]
    lee = feet.edges @ (SUN[1], -SUN[0]) > 0
    middle, axes = feet.points + (feet.edges + reach) / 2, np.stack([feet.edges, reach], 1) / 2
    shadows.add(SQUARE, middle, axes, np.zeros(3), np.zeros(3), 2 * OVERLAP, where=lee)


class Walls:
    """The edges of a town's footprints that face south."""

    def __init__(self, town: Town) -> None:
        self._town, feet = town, town.feet
        length = np.hypot(*feet.edges.T).round(3)
        self._direction = feet.edges / np.maximum(length, 1e-3)[:, None]
        self._faces = (self._direction[:, 0] < -0.02) & (town.storey[feet.owner] > 0.3)
        self._start, self._edge, self._length, self._owner = (
            column[self._faces] for column in (feet.points, feet.edges, length, feet.owner)
        )
        self._outward = self._direction[self._faces, ::-1] * (1, -1)
        self._fill = plastered(town.plaster[self._owner], self._outward)

    def add_to(self, things: Sheet) -> None:
        town, owner = self._town, self._owner
        if town.rise:
            self._add_storeys(things)
            self._add_corners(things)
        else:
            up = town.eaves[owner, None] * (0, 0.5)
            middle, axes = self._start + self._edge / 2 - up, np.stack([self._edge / 2, up], 1)
            line = 0.7 * town.line[owner]
            things.add(SQUARE, middle, axes, self._fill, town.ink[owner], line, LOWEST)
        self._add_windows(things)

    def _bays(self, count: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """With so many along each wall, on each storey: the wall, storey, middle and depth."""
        town = self._town
        wall, number = counting(count * town.storeys[self._owner])
        storey, bay = np.divmod(number, count[wall])
        foot = self._start[wall] + self._edge[wall] * ((bay + 0.5) / count[wall])[:, None]
        middle = foot - ((storey + 0.5) * town.storey[self._owner[wall]])[:, None] * (0, 1)
        return wall, storey, middle, from_back(LOWEST + storey, foot[:, 1])

    def _count(self) -> np.ndarray:
        bay = (BAY if self._town.rise else LOW_BAY) * self._town.storey[self._owner]
        return (self._length / bay).astype(np.intp)

    def _add_storeys(self, things: Sheet) -> None:
        count = self._count().clip(1)
        wall, storey, middle, depth = self._bays(count)
        along = self._edge * (0.5 / count + OVERLAP / self._length)[:, None]
        up = np.tile((0, self._town.usual_storey / 2 + OVERLAP), (len(count), 1))
        is_plinth = (storey == 0) & (self._town.storeys[self._owner][wall] > 2)
        fill = lit(self._fill[wall], -0.18 * is_plinth)
        things.add(SQUARE, middle, np.stack([along, up], 1)[wall], fill, depth=depth)

    def _add_corners(self, things: Sheet) -> None:
        town, feet, faces = self._town, self._town.feet, self._faces
        sharp = (self._direction * self._direction[feet.following]).sum(1) < SHARP
        shown = (faces | faces[feet.following]) & (sharp | (faces != faces[feet.following]))
        corner, storey = counting(shown * town.storeys[feet.owner])
        place, owner = feet.points[feet.following[corner]], feet.owner[corner]
        up, pen = np.eye(2) * town.usual_storey, (town.ink[owner], 0.8 * town.line[owner])
        depth = from_back(LOWEST + storey, place[:, 1] + town.usual_storey / 2)
        things.add(UPRIGHT, place - np.outer(storey, up[1]), up, None, *pen, depth)
        owner, axes = self._owner, np.stack([self._edge / 2, self._outward], 1)
        pen = town.ink[owner], town.line[owner]
        things.add(LINE, self._start + self._edge / 2, axes, None, *pen, LOWEST + 0.3)

    def _add_windows(self, things: Sheet) -> None:
        town, paints = self._town, self._town.paints
        height = town.storey[self._owner]
        count = self._count() * (height * np.minimum(2.5 * self._outward[:, 1], 1) > WINDOW_PIXELS)
        wall, storey, middle, depth = self._bays(count)
        height, owner = height[wall, None], self._owner[wall]
        along = self._edge[wall] / self._length[wall, None] * height * 0.21
        whim = chance(town.buildings.seed[owner] + counting(np.bincount(wall))[1], 13)
        is_door = ((storey == 0) & (whim < 0.22) & bool(town.rise))[:, None]
        up = height * np.where(is_door, 0.36, 0.23 if town.rise else 0.2) * (0, 1)
        middle = middle + height * np.where(is_door, 0.14, 0.03) * (0, 1)
        is_lit = ((whim > 0.8) & bool(town.rise))[:, None]
        glass = np.where(is_lit, paints.colour(LIT_WINDOW), paints.colour(WINDOW))
        fill = np.where(is_door, paints.colour(DOOR), glass)
        frame = lit(town.plaster[owner], 0.7), (height * (height > FRAME_PIXELS))[:, 0] / 16
        things.add(SQUARE, middle, np.stack([along, up], 1), fill, *frame, depth)


def plastered(plaster: np.ndarray, outward: np.ndarray) -> np.ndarray:
    """The colour of walls, by the way that they face."""
    return lit(plaster, 0.75 * outward @ SUN + 0.25)
