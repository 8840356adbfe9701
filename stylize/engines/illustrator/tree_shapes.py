"""Draws crowns of a few kinds. Those that touch share one outline, and so read as a wood."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.path import Path

from ...analysis.scene import Look, Trees, chance
from ...vector.shapes import DISC, SUN, Layer, Sheet, curves, faded, from_back, polygon, turned
from .paints import Paints, lit, rgb

LEAVES = rgb("#58a94c", "#3f9a58", "#78b847", "#4aa36c", "#93bf45")
NEEDLES = rgb("#2c7f63", "#368a5c")
AUTUMN = rgb("#e0a83e", "#d98240", "#b9bb45")
(BLOSSOM,) = rgb("#f7bfd2")
(HIGHLIGHT,) = rgb("#e8f582")

NEEDLE_LIGHT = 0.36, 0.12
"""The lightness in the photo over which a crown grows likelier to be drawn as a conifer."""

MOST_NEEDLES, MOST_AUTUMN = 0.5, 0.12
FREE_NEEDLES, FREE_AUTUMN, FREE_BLOSSOM = 0.1, 0.05, 0.03
"""The shares of each kind where there is no photo."""

BARK = "#8a5a3c"
USUAL_HEIGHT, HEIGHTS = 2.3, (2.1, 3.2)
"""Of a standing tree, in radii."""

SHADOW = 0.5
"""In radii."""

MERGING = (8, 14), (0, 0.55)
"""With the radius, the line between crowns grows from none to a share of a wood's outline."""

DETAIL_PIXELS = 8.5


def _scalloped(lobes: int) -> Path:
    steps = np.arange(2 * lobes + 1)
    angles = (steps + 0.3 * np.sin(2.4 * (steps % (2 * lobes)))) * np.pi / lobes
    radii = np.where(steps % 2, 1.24, 0.84)
    return curves(np.column_stack([np.cos(angles), np.sin(angles)]) * radii[:, None], closed=True)


def _spiky(points: int) -> Path:
    angles, radii = np.arange(2 * points) * np.pi / points, np.tile([1.1, 0.76], points)
    return polygon(np.column_stack([np.cos(angles), np.sin(angles)]) * radii[:, None])


CROWNS = np.array([*map(_scalloped, (6, 7, 8, 9, 10)), *map(_spiky, (8, 9, 10, 11, 12))], object)
TRUNK = polygon([(-1.3, 0), (1.3, 0), (0.7, -1), (-0.7, -1)])
_BOUGHS = np.array([(0, -1), (0.5, -0.68), (0.28, -0.68), (0.76, -0.4), (0.48, -0.4), (1, -0.13)])
FIR = polygon([*_BOUGHS, *(_BOUGHS[:0:-1] * (-1, 1))])
FIR_SHADE = polygon([*_BOUGHS, (0.2, -0.13)])
TUFTS = Path.make_compound_path(
    *(
        curves(np.add([(-0.14, 0), (0, 0.17), (0.14, 0)], place))
        for place in ((0.3, 0.18), (-0.12, 0.4), (0.34, -0.26))
    )
)


class Crowns:
    """The shapes of some trees, seen from above or standing."""

    def __init__(self, trees: Trees, paints: Paints) -> None:
        self._trees, self._paints = trees, paints
        colour, self._conifer, exact = _kinds(trees, paints)
        dark, bright = lit(colour, -0.85), colour + 0.42 * (HIGHLIGHT - colour).clip(0.05)
        self._dark, self._colour, self._bright = (
            np.where(exact[:, None], lit(colour, light), paints.in_style(shade))
            for shade, light in ((dark, -0.85), (colour, 0), (bright, 0.25))
        )
        self._foot = np.column_stack([trees.x, trees.y])
        self._ink = paints.ink(self._dark)
        self._line = paints.line * (0.4 + trees.radius / 20).clip(0, 1)
        lobes = (trees.radius / 5 + 2 * chance(trees.seed, 8) - 1).astype(int).clip(0, 4)
        self._lobes, self._angle = lobes + 5 * self._conifer, 2 * np.pi * chance(trees.seed, 9)

    def add_from_above(self, things: Sheet, shadows: Sheet, depth: float) -> None:
        """Each crown lies above those behind it."""
        things, foot, radius = things.on(Layer.TREES), self._foot, self._trees.radius
        shadow = turned(0, radius, radius) * 0.95
        shadows.add(DISC, foot - SUN * SHADOW * radius[:, None], shadow, np.zeros(3))
        self._add_outlines(things, foot, depth, True)
        self._add_leaves(things, foot, from_back(depth + 0.5, foot[:, 1] + radius), True)

    def add_standing(self, things: Sheet, shadows: Sheet, depth: np.ndarray, pixel: float) -> None:
        """`pixel` is how many pixels a metre of height takes."""
        things, foot, conifer = things.on(Layer.TREES), self._foot, self._conifer
        radius, depth = self._trees.radius, from_back(depth, foot[:, 1])
        usual = radius * (USUAL_HEIGHT + 0.4 * chance(self._trees.seed, 10))
        height = np.where(self._trees.height > 0, self._trees.height * pixel, usual)
        height = height.clip(*np.multiply.outer(HEIGHTS, radius))
        shadow = turned(0.25, radius * 1.05, radius * 0.62)
        shadows.add(DISC, foot + radius[:, None] * (0.45, 0.05), shadow, np.zeros(3))
        bark = self._paints.colour(BARK)
        trunk = turned(0, np.maximum(0.15 * radius, 0.7), height - radius)
        things.add(TRUNK, foot, trunk, bark, self._paints.ink(bark[None]), 0.5 * self._line, depth)
        middle = foot - (height - radius)[:, None] * (0, 1)
        self._add_outlines(things, middle, depth, ~conifer)
        self._add_leaves(things, middle, depth, ~conifer)
        axes, line = turned(0, 0.85 * radius, 1.15 * height), 0.8 * self._line
        things.add(FIR, foot, axes, self._colour, depth=depth, where=conifer)
        things.add(FIR_SHADE, foot, axes, self._dark, depth=depth, where=conifer)
        things.add(FIR, foot, axes, None, self._ink, line, depth, conifer)

    def _add_outlines(self, things: Sheet, middle: np.ndarray, depth: Any, where: Any) -> None:
        # Filling a larger crown is several times quicker than stroking this one.
        size, where = self._trees.radius + self._line, where & (self._line > 0)
        axes = turned(self._angle, size, size)
        things.add(CROWNS[self._lobes], middle, axes, self._ink, depth=depth, where=where)

    def _add_leaves(self, things: Sheet, middle: np.ndarray, depth: np.ndarray, where: Any) -> None:
        radius, conifer, dark = self._trees.radius, self._conifer, self._dark
        crown, smaller = CROWNS[self._lobes], CROWNS[np.maximum(self._lobes - 2, 5 * conifer)]
        sunward = SUN * (radius * np.where(conifer, 0.55, 1))[:, None]
        between = self._ink * (1, 1, 1, 0.5), np.interp(radius, *MERGING) * self._line
        things.add(crown, middle, turned(self._angle, radius, radius), dark, *between, depth, where)
        for template, share, shift, fill in (
            (crown, 0.8, 0.15, self._colour),
            (smaller, 0.42, 0.36, self._bright),
        ):
            size = radius * share * np.where(conifer, 0.87, 1)
            axes = turned(self._angle + 2 * shift, size, size)
            things.add(template, middle + shift * sunward, axes, fill, depth=depth, where=where)
        leafy, axes = where & ~conifer & (radius > DETAIL_PIXELS), turned(0, radius, radius)
        things.add(TUFTS, middle, axes, None, faded(dark, 0.9), 0.075 * radius, depth, leafy)


def _kinds(trees: Trees, paints: Paints) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each crown's colour, whether it is a conifer, and whether the user gave that colour."""
    light, redness, yellowness = paints.as_seen(trees.red, trees.green, trees.blue)
    seen, free, given = (trees.look == look for look in (Look.SEEN, Look.FREE, Look.GIVEN))

    def any_of(colours: np.ndarray) -> np.ndarray:
        return colours[(chance(trees.seed, 5) * len(colours)).astype(int)]

    needles = np.interp(-light, np.negative(NEEDLE_LIGHT), [0.04, MOST_NEEDLES]) * seen
    conifer = chance(trees.seed, 6) < needles + FREE_NEEDLES * free + (trees.look == Look.CONIFER)
    turned_red = np.interp(redness, [0.0, 0.07], [0, MOST_AUTUMN]) * seen + FREE_AUTUMN * free
    autumn = ~conifer & (chance(trees.seed, 7) < turned_red)
    blossom = seen & (light > 0.6) & (redness > 0.02) & (yellowness < 0.04)
    blossom |= free & ~conifer & (chance(trees.seed, 7) > 1 - FREE_BLOSSOM)
    own, fixed = np.column_stack(trees[3:6]) / 255, np.full(len(given), paints.fixes("trees"))
    kinds = [kind[:, None] for kind in (given, fixed, blossom, conifer, autumn)]
    colours = [own, paints.colour(role="trees"), BLOSSOM, any_of(NEEDLES), any_of(AUTUMN)]
    return np.select(kinds, colours, any_of(LEAVES)), conifer & ~blossom, given | fixed
