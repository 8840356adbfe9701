"""A drawing as a list: each shape is a template under an affine transform, with its paints."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from matplotlib.path import Path

SUN = np.array([-0.62, -0.78])
"""The direction to the one sun, as x and y: from the upper left."""


class Layer(IntEnum):
    """What a shape is part of, for a designer's file."""

    GROUND = 0
    WATER = 1
    ROADS = 2
    SHADOWS = 3
    TREES = 4
    ROOFS = 5


class Shapes(NamedTuple):
    """Arrays with a row for each shape. Colours are RGBA from 0 to 1; sizes are drawn pixels."""

    template: np.ndarray
    middle: np.ndarray
    axes: np.ndarray
    """Where the template's x and y lead: shapes × 2 × (x, y)."""
    fill: np.ndarray
    edge: np.ndarray
    width: np.ndarray
    depth: np.ndarray
    """Lower ones are drawn first, and equal ones in the order of the list."""
    layer: np.ndarray


class Sheet:
    """Collects shapes."""

    def __init__(self) -> None:
        self._parts: list[Shapes] = []
        self._layer = Layer.GROUND

    def on(self, layer: Layer) -> Sheet:
        """The same sheet, for adding shapes of another layer."""
        sheet = copy(self)
        sheet._layer = layer
        return sheet

    def add(
        self,
        template: Path | np.ndarray,
        middle: np.ndarray,
        axes: np.ndarray,
        fill: np.ndarray | None = None,
        edge: np.ndarray | None = None,
        width: Any = 0.0,
        depth: Any = 0.0,
        where: Any = True,
    ) -> None:
        """Add a shape at each middle, `where` that is true. The rest may be one value for all."""
        count = len(middle)
        if not (kept := np.broadcast_to(where, count)).any():
            return
        if not isinstance(templates := template, np.ndarray):
            (templates := np.empty(1, object))[0] = template
        paints = _rgba(fill), _rgba(edge)
        parts: list[Any] = [templates, middle, axes, *paints, width, depth, self._layer]
        shapes = ((), (2,), (2, 2), (4,), (4,), (), (), ())
        self._parts.append(
            Shapes(*(np.broadcast_to(p, (count, *s))[kept] for p, s in zip(parts, shapes)))
        )

    def add_paths(self, paths: np.ndarray, *paints: Any, **options: Any) -> None:
        """As `add`, for templates that are in their places already."""
        self.add(paths, np.zeros((len(paths), 2)), np.eye(2), *paints, **options)

    def in_order(self) -> Shapes | None:
        """All shapes from the lowest up, or None if there are none."""
        if not self._parts:
            return None
        shapes = Shapes(*map(np.concatenate, zip(*self._parts)))
        order = np.argsort(shapes.depth, kind="stable")
        return Shapes(*(column[order] for column in shapes))


def _rgba(colour: np.ndarray | None) -> np.ndarray:
    if colour is None:
        return np.zeros(4)
    return (colour if colour.shape[-1] == 4 else faded(colour, 1)).clip(0, 1)


def faded(rgb: np.ndarray, opacity: Any) -> np.ndarray:
    """RGB with an opacity."""
    return np.concatenate([rgb, np.broadcast_to(opacity, rgb.shape[:-1])[..., None]], -1)


def from_back(depth: Any, y: np.ndarray) -> np.ndarray:
    """Depths just above `depth`, by which what is nearer to the reader is drawn later."""
    return depth + np.round(y, 3) * 2.0**-22


def turned(angle: Any, length: Any, width: Any) -> np.ndarray:
    """The axes that stretch a template, and then turn it."""
    cos, sin = np.cos(angle), np.sin(angle)
    parts = np.broadcast_arrays(cos * length, sin * length, -sin * width, cos * width)
    return np.stack(parts, -1).reshape(*parts[0].shape, 2, 2)


def polygon(points: Any) -> Path:
    """A closed template."""
    return Path([*points, points[0]], closed=True)


def lines(*strokes: Sequence[tuple[float, float]]) -> Path:
    """A template of open lines."""
    return Path.make_compound_path(
        *(Path(s, [Path.MOVETO] + [Path.LINETO] * (len(s) - 1)) for s in strokes)
    )


def curves(points: Any, closed: bool = False) -> Path:
    """A template of quadratic curves: a start, then a control point and an end for each."""
    codes = [Path.MOVETO] + [Path.CURVE3] * (len(points) - 1)
    if not closed:
        return Path(points, codes)
    # An end that missed the start by a rounding error would get a join in one tile only.
    return Path([*points[:-1], points[0], points[0]], [*codes, Path.CLOSEPOLY])


SQUARE = polygon([(-1, -1), (1, -1), (1, 1), (-1, 1)])
LINE = lines([(-1, 0), (1, 0)])
DISC = Path.unit_circle()
