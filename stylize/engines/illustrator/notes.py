"""What was painted on a photo's ground, from which a designer's file is traced."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...raster.planes import Floats
from ...vector.shapes import Layer
from ..ink.pen import Strokes


class Coat(NamedTuple):
    """One flat colour on the canvas."""

    layer: Layer
    colour: np.ndarray
    distance: Floats
    """To its border, and positive inside."""
    free: Floats
    """0 where it was left off, as around a car or a boat."""


@dataclass
class Notes:
    """Coats and rims have names, which are the same in every tile."""

    strokes: Strokes | None = None
    coats: dict[str, Coat] = field(default_factory=dict)
    rims: dict[str, Floats] = field(default_factory=dict)
    """The other lines, each of which runs where its plane of distances is 0."""
