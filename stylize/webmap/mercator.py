"""The pixels and zooms of Web Mercator."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from ..errors import SourceError
from ..pipeline.source import MAX_PIXELS, MAX_SIDE
from ..raster.grid import Window
from ..raster.ground import Ground, Point, ground_of

SIDE = 256
"""Of a web tile, in the pixels of its zoom."""

RADIUS = 6_378_137.0
HALF_WORLD = math.pi * RADIUS
LAST_LATITUDE = math.degrees(math.atan(math.sinh(math.pi)))
LAST_ZOOM = 24
LEAST_SIDE = 3

SNAP = 1e-3
"""An edge that overshoots a pixel by less than this is rounding error."""

LOST_DETAIL = 0.2
"""Imagery that is finer than a zoom by less than this share of a zoom needs no next one."""


class Bounds(NamedTuple):
    """A rectangle in EPSG:3857. One that crosses the antimeridian goes on past the world's edge."""

    left: float
    bottom: float
    right: float
    top: float

    @property
    def degrees(self) -> tuple[float, float, float, float]:
        """West, south, east and north."""
        return (*to_degrees((self.left, self.bottom)), *to_degrees((self.right, self.top)))

    def on_the_map(self) -> Bounds:
        """Without what lies too near a pole."""
        bottom, top = max(self.bottom, -HALF_WORLD), min(self.top, HALF_WORLD)
        if not (bottom < top and self.left < self.right):
            raise SourceError("The area lies outside a web map, which ends at 85° north and south.")
        return self._replace(bottom=bottom, top=top)


class Level(NamedTuple):
    """The pixels of one zoom that cover an area, counted from the world's top left corner."""

    zoom: int
    window: Window

    @classmethod
    def covering(cls, bounds: Bounds, zoom: int) -> Level:
        size = pixel_size(zoom)
        x = math.floor((HALF_WORLD + bounds.left) / size + SNAP)
        y = math.floor((HALF_WORLD - bounds.top) / size + SNAP)
        right = math.ceil((HALF_WORLD + bounds.right) / size - SNAP)
        bottom = math.ceil((HALF_WORLD - bounds.bottom) / size - SNAP)
        return cls(zoom, Window(x, y, max(right - x, 1), max(bottom - y, 1)))

    @property
    def pixels(self) -> int:
        return self.window.width * self.window.height

    @property
    def tiles(self) -> int:
        x, y, width, height = self.window
        return math.ceil((x % SIDE + width) / SIDE) * math.ceil((y % SIDE + height) / SIDE)

    @property
    def geotransform(self) -> tuple[float, float, float, float, float, float]:
        size, (x, y, _, _) = pixel_size(self.zoom), self.window
        return x * size - HALF_WORLD, size, 0.0, HALF_WORLD - y * size, 0.0, -size

    @property
    def ground(self) -> Ground:
        return ground_of(self.geotransform, *self.window[2:], to_degrees)


def pixel_size(zoom: int) -> float:
    """In the units of EPSG:3857, which are metres at the equator only."""
    return 2 * HALF_WORLD / SIDE / 2**zoom


def to_degrees(point: Point) -> Point:
    """A longitude, which is not wrapped, and a latitude."""
    return math.degrees(point[0] / RADIUS), math.degrees(math.atan(math.sinh(point[1] / RADIUS)))


def native_zoom(size: float) -> int:
    """The first zoom that shows all of a picture whose pixels have a size in EPSG:3857."""
    return min(max(math.ceil(math.log2(pixel_size(0) / size) - LOST_DETAIL), 0), LAST_ZOOM)


def parse_zooms(text: str) -> range | None:
    """Read "14-19", "17", or nothing."""
    if not text.strip():
        return None
    if not (found := re.fullmatch(r"\s*(\d{1,9})\s*(?:[-–]\s*(\d{1,9})\s*)?", text)):
        raise SourceError(f'Give the zooms as in 14-19, and not as "{text}".')
    first, last = int(found[1]), int(found[2] or found[1])
    if not first <= last <= LAST_ZOOM:
        raise SourceError(f"Zooms go from 0 up to {LAST_ZOOM}, the lower first, unlike {text}.")
    return range(first, last + 1)


def plan_levels(bounds: Bounds, native: int, zooms: range | None) -> list[Level]:
    """Coarsest first. By default, from the zoom at which the area fits a tile to the native one."""
    every = [Level.covering(bounds, zoom) for zoom in range(LAST_ZOOM + 1)]
    if zooms is None:
        small = [level.zoom for level in every[: native + 1] if max(level.window[2:]) <= SIDE]
        zooms = range(max(small, default=0), native + 1)
    fit = [
        level.zoom
        for level in every
        if level.pixels * 4 / 3 <= MAX_PIXELS and max(level.window[2:]) <= MAX_SIDE
    ]
    if zooms[-1] not in fit:
        raise SourceError(
            f"Zoom {zooms[-1]} of this area has {every[zooms[-1]].tiles:,} tiles, "
            f"which is past the limit; choose a smaller area, or end at zoom {fit[-1]}."
        )
    seen = [level.zoom for level in every if max(level.window[2:]) >= LEAST_SIDE] or [LAST_ZOOM]
    if zooms[-1] < seen[0]:
        raise SourceError(
            f"At zoom {zooms[-1]} this area is a dot; end at zoom {seen[0]} or later."
        )
    return [every[zoom] for zoom in zooms]
