"""Draws crowns of a few kinds. Those that touch share one outline, and so read as a wood."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.path import Path

from ...analysis.scene import Trees, chance
from .paints import Paints, lit, rgb
from .shapes import DISC, SUN, Sheet, curves, faded, polygon, turned

LEAVES = rgb("#58a94c", "#3f9a58", "#78b847", "#4aa36c", "#93bf45")
NEEDLES = rgb("#2c7f63", "#368a5c")
AUTUMN = rgb("#e0a83e", "#d98240", "#b9bb45")
(BLOSSOM,) = rgb("#f7bfd2")
(HIGHLIGHT,) = rgb("#e8f582")

NEEDLE_LIGHT = 0.36, 0.12
"""The lightness in the photo over which a crown grows likelier to be drawn as a conifer."""

MOST_NEEDLES, MOST_AUTUMN = 0.5, 0.12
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
TUFTS = Path.make_compound_path(
    *(
        curves(np.add([(-0.14, 0), (0, 0.17), (0.14, 0)], place))
        for place in ((0.3, 0.18), (-0.12, 0.4), (0.34, -0.26))
    )
)


def add_trees(things: Sheet, shadows: Sheet, trees: Trees, paints: Paints, depth: float) -> None:
    """List the crowns, each above those behind it."""
    middle, radius = np.column_stack([trees.x, trees.y]), trees.radius
    colour, conifer = _kinds(trees, paints)
    dark, bright = lit(colour, -0.85), colour + 0.42 * (HIGHLIGHT - colour).clip(0.05)
    colour, dark, bright = map(paints.in_style, (colour, dark, bright))
    lobes = (radius / 5 + 2 * chance(trees.seed, 8) - 1).astype(int).clip(0, 4) + 5 * conifer
    crown, smaller = CROWNS[lobes], CROWNS[np.maximum(lobes - 2, 5 * conifer)]
    angle = 2 * np.pi * chance(trees.seed, 9)
    sunward = SUN * (radius * np.where(conifer, 0.55, 1))[:, None]
    ink, line = paints.ink(dark), paints.line * (0.4 + radius / 20).clip(0, 1)

    shadows.add(
        DISC, middle - SUN * SHADOW * radius[:, None], turned(0, radius, radius) * 0.95, np.zeros(3)
    )
    # Filling a larger crown is several times quicker than stroking this one.
    things.add(
        crown, middle, turned(angle, radius + line, radius + line), ink, depth=depth, where=line > 0
    )
    order = (
        depth
        + 0.5
        + np.argsort(np.argsort(trees.y + radius + 1e-3 * chance(trees.seed)))
        / (4 * len(radius) + 1)
    )

    def layer(
        template: np.ndarray,
        size: float,
        shift: float,
        turn: float,
        fill: np.ndarray,
        edge: Any = None,
        width: Any = 0.0,
    ) -> None:
        axes = (
            turned(angle + turn, radius, radius)
            * (size * np.where(conifer & (size < 1), 0.87, 1))[:, None, None]
        )
        things.add(template, middle + shift * sunward, axes, fill, edge, width, order)

    layer(crown, 1, 0, 0, dark, ink * (1, 1, 1, 0.5), np.interp(radius, *MERGING) * line)
    layer(crown, 0.8, 0.15, 0.3, colour)
    layer(smaller, 0.42, 0.36, 0.7, bright)
    leafy = ~conifer & (radius > DETAIL_PIXELS)
    things.add(
        TUFTS,
        middle,
        turned(0, radius, radius),
        None,
        faded(dark, 0.9),
        0.075 * radius,
        order,
        leafy,
    )


def _kinds(trees: Trees, paints: Paints) -> tuple[np.ndarray, np.ndarray]:
    """Each crown's colour, and whether it is a conifer, by chance and by what the photo shows."""
    light, redness, yellowness = paints.as_seen(trees.red, trees.green, trees.blue)

    def any_of(colours: np.ndarray) -> np.ndarray:
        return colours[(chance(trees.seed, 5) * len(colours)).astype(int)]

    conifer = chance(trees.seed, 6) < np.interp(
        -light, np.negative(NEEDLE_LIGHT), [0.04, MOST_NEEDLES]
    )
    autumn = ~conifer & (chance(trees.seed, 7) < np.interp(redness, [0.0, 0.07], [0, MOST_AUTUMN]))
    blossom = (light > 0.6) & (redness > 0.02) & (yellowness < 0.04)
    kinds = [blossom[:, None], conifer[:, None], autumn[:, None]]
    return np.select(
        kinds, [BLOSSOM, any_of(NEEDLES), any_of(AUTUMN)], any_of(LEAVES)
    ), conifer & ~blossom
