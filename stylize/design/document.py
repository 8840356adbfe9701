"""A drawing in layers, as plain data for either format. Lengths are drawn pixels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Callable, NamedTuple, Union

import numpy as np
from matplotlib.path import Path

from ..vector.shapes import Shapes


class Pen(NamedTuple):
    """The manner of a line, in SVG's words."""

    cap: str = "round"
    join: str = "round"
    dashes: tuple[float, ...] = ()


class Paths(NamedTuple):
    """Shapes from the lowest up. Those in a row that share a depth make up one thing."""

    shapes: Shapes
    name: str = ""
    even_odd: bool = False
    clip: Path | None = None
    pen: Pen = Pen()


class Typeface(NamedTuple):
    """How a drawing program finds a font, and its file if that is known."""

    family: str
    weight: int
    italic: bool
    file: str


class Text(NamedTuple):
    """One line of live text. Its place is the middle of its baseline."""

    text: str
    x: float
    y: float
    angle: float
    """In degrees, clockwise."""
    size: float
    width: float
    typeface: Typeface
    colour: np.ndarray
    outline: Callable[[], Path]
    """Its letters around its place, unturned, for where the font cannot be embedded."""
    halo: np.ndarray = np.zeros(4)
    halo_width: float = 0.0
    spacing: float = 0.0


class Picture(NamedTuple):
    """Pixels, in grey or RGB and with alpha, and the affine matrix that puts them in place."""

    pixels: np.ndarray
    matrix: tuple[float, ...] = (1, 0, 0, 1, 0, 0)
    repeats: bool = False
    """It covers the page, as tiles that start at the origin."""


Part = Union[Paths, Text, Picture]


class Group(NamedTuple):
    """A layer. Its blend mode has the name that CSS gives it."""

    name: str
    parts: Sequence[Part]
    opacity: float = 1.0
    blend: str = "normal"


class Design(NamedTuple):
    """Layers from the lowest up."""

    view: tuple[float, float, float, float]
    """The left, top, width and height of the page."""
    zoom: float
    """The page's pixels, of 96 to an inch, for each drawn one."""
    layers: Sequence[Group]
    clip: Path
    """The page without its nodata."""
    tags: Mapping[str, str]
