"""Where a picture lies on the ground, and how large its pixels are there."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Callable

EARTH_METRES = 6_371_000.0

NUDGE = 0.3183
"""Grids often start at whole or half pixels, where rounding would hang on the last bit."""

Point = tuple[float, float]


@dataclass(frozen=True)
class Ground:
    """The first pixel's column and row on an endless grid that starts at the origin of the CRS.

    Two pictures on one grid number the same ground alike, so what is seeded by those numbers
    agrees between them.
    """

    x: int = 0
    y: int = 0
    metres: float = 0.0
    """A pixel's width on the ground, or 0 if it is not known."""

    def moved(self, x: int, y: int) -> Ground:
        return Ground(self.x + x, self.y + y, self.metres)


def ground_of(
    geotransform: Sequence[float], width: int, height: int, to_degrees: Callable[[Point], Point]
) -> Ground:
    """Place a raster. `to_degrees` gives a longitude and latitude, or NaN if there are none."""
    left, a, b, top, d, e = geotransform
    area = a * e - b * d
    if not (area and all(map(math.isfinite, geotransform))):
        return Ground()
    column, row = (e * left - b * top) / area, (a * top - d * left) / area
    x, y = left + (a * width + b * height) / 2, top + (d * width + e * height) / 2
    metres = _distance(to_degrees((x, y)), to_degrees((x + a, y + d)))
    return Ground(math.floor(column + NUDGE), math.floor(row + NUDGE), metres)


def _distance(start: Point, end: Point) -> float:
    """Metres between two close points. Map units would do, but for Mercator, feet and degrees."""
    if not all(map(math.isfinite, (*start, *end))):
        return 0.0
    east = math.remainder(end[0] - start[0], 360) * math.cos(math.radians(start[1]))
    return float(f"{EARTH_METRES * math.radians(math.hypot(east, end[1] - start[1])):.4g}")
