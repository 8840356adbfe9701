"""Follows pixels from one view of a scene into another, by their depth and the two cameras."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..array_types import NDArray
from ..raster.planes import Floats
from .shot import Depth, Matrix


class Places(NamedTuple):
    """Pixels of a view, in arrays that broadcast."""

    x: Floats
    y: Floats
    nearness: Floats
    projection: Matrix

    @classmethod
    def of(cls, depth: Depth) -> Places:
        """Every pixel of a view."""
        y, x = (np.arange(side, dtype=np.float32) for side in depth.nearness.shape)
        return cls(x, y[:, None], depth.nearness, depth.projection)

    def at(self, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Places:
        """Some pixels, if these are the whole view."""
        x, y = columns.astype(np.float32), rows.astype(np.float32)
        return Places(x, y, self.nearness[rows, columns], self.projection)


class Landing(NamedTuple):
    """Where another view has some pixels."""

    x: Floats
    y: Floats
    miss: Floats
    """How many pixels away that which the other view shows there belongs; negative if it is
    farther off. Above 1, the place is hidden."""
    inside: Floats
    """How far inside the other view's edge that is; negative outside."""


def landing(places: Places, other: Depth) -> Landing:
    """A place outside the other view is judged by the nearest pixel of it."""
    there = other.projection @ np.linalg.inv(places.projection)
    x, y, nearness, scale = (
        c * places.nearness + a * places.x + (b * places.y + d)
        for a, b, c, d in there.astype(np.float32)
    )
    # What lies behind the other camera lands far outside its view.
    scale = np.maximum(scale, np.float32(1e-4))
    x, y, (height, width) = x / scale, y / scale, other.nearness.shape
    index = (y.clip(0, height - 1) + 0.5).astype(np.int32) * width
    index += (x.clip(0, width - 1) + 0.5).astype(np.int32)
    gap = other.nearness.take(index) * scale - nearness
    # How far a pixel moves in this view, for each unit of nearness in the other.
    back = np.linalg.inv(there)[:, 2].astype(np.float32)
    parallax = np.sqrt((back[0] - back[3] * places.x) ** 2 + (back[1] - back[3] * places.y) ** 2)
    inside = np.minimum(np.minimum(x, width - 1 - x), np.minimum(y, height - 1 - y))
    return Landing(x, y, gap * parallax, inside)
