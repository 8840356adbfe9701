"""Lays grids of different pixel sizes over one picture, and resamples between them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Callable, NamedTuple, cast

import numpy as np

from .canvas import Canvas
from .grid import TILE, Layout, Tiling, Window
from .pixels import Pixels

Reader = Callable[[Window], Pixels]

TOLERANCE = 1.05
MAX_STRETCH = 6.0
"""Reached at 80° of latitude. The work grows with the stretch, which is endless at a pole."""

SLACK = 1e-6


def pixel_aspect(geotransform: Sequence[float], width: int, height: int, degrees: bool) -> float:
    """A pixel's height over its width on the ground, at a raster's middle; 1 if it has no area."""
    _, x_by_column, x_by_row, top, y_by_column, y_by_row = geotransform
    latitude = top + y_by_column * width / 2 + y_by_row * height / 2
    east = max(math.cos(math.radians(latitude)), 1e-6) if degrees else 1.0
    down = math.hypot(x_by_row * east, y_by_row)
    across = math.hypot(x_by_column * east, y_by_column)
    return down / across if 0 < down * across < math.inf else 1.0


def squaring(aspect: float) -> tuple[float, float]:
    """The zooms along x and y that make pixels square on the ground, by enlarging."""
    if 1 / TOLERANCE <= aspect <= TOLERANCE:
        return 1.0, 1.0
    return min(max(1 / aspect, 1), MAX_STRETCH), min(max(aspect, 1), MAX_STRETCH)


class Ruler(NamedTuple):
    """One axis of a grid. The source's pixel edge n lies at n × `zoom` + `phase` on it.

    Positions are worked out from numbers on the ground, and never from a tile's or a job's
    corner, so that every job that covers a place computes the same bits for it.
    """

    first: int
    length: int
    zoom: float = 1.0
    phase: float = 0.0

    def zoomed(self, zoom: float, align: int = 1) -> Ruler:
        """The part of an endless axis, fixed to the ground, that covers this one of the source."""
        first = math.floor(self.first * zoom + SLACK) // align * align
        return Ruler(first, math.ceil((self.first + self.length) * zoom - SLACK) - first, zoom)

    def enlarged(self, times: float) -> Ruler:
        """An axis with exactly the ends of this one of the source, and more pixels between."""
        length = max(round(self.length * times), 1)
        zoom = length / self.length
        first = round(self.first * zoom)
        return Ruler(first, length, zoom, first - self.first * zoom)

    def onto(self, other: Ruler, places: np.ndarray) -> np.ndarray:
        """Where places on this axis, counted from its start, lie on the ground of another."""
        return (self.first + places - self.phase) / self.zoom * other.zoom + other.phase


@dataclass(frozen=True)
class Grid:
    """Pixels over a picture. Windows on it count from its first pixel."""

    columns: Ruler
    rows: Ruler

    @property
    def whole(self) -> Window:
        return Window(0, 0, self.columns.length, self.rows.length)

    def zoomed(self, across: float, down: float, align: int = 1) -> Grid:
        return Grid(self.columns.zoomed(across, align), self.rows.zoomed(down, align))

    def enlarged(self, times: float) -> Grid:
        return Grid(self.columns.enlarged(times), self.rows.enlarged(times))

    def finer(self, other: Grid) -> Grid:
        """Along each axis, this grid unless the other has smaller pixels."""
        pairs = (self.columns, other.columns), (self.rows, other.rows)
        return Grid(*(its if its.zoom > own.zoom + SLACK else own for own, its in pairs))

    def canvas(self, window: Window, other: Grid) -> Canvas:
        """A window of this grid, in the pixels of another."""
        left = self.columns.onto(other.columns, np.array(window.x)) - other.columns.first
        top = self.rows.onto(other.rows, np.array(window.y)) - other.rows.first
        zooms = self.columns.zoom / other.columns.zoom, self.rows.zoom / other.rows.zoom
        return Canvas(
            round(float(left), 5), round(float(top), 5), window.width, window.height, *zooms
        )


@dataclass(frozen=True)
class Resampler:
    """Reads windows of one grid from another, with a triangle filter. Edges are mirrored."""

    before: Grid
    after: Grid
    alpha: bool = True
    """The last band is alpha, and transparent pixels lend no colour."""

    def needs(self, window: Window) -> Window:
        """The part of the first grid that a window of the second depends on."""
        if self.before == self.after:
            return window
        (columns, _), (rows, _) = self._taps(window)
        x, y = int(columns.min()), int(rows.min())
        return Window(x, y, int(columns.max()) + 1 - x, int(rows.max()) + 1 - y)

    def read(self, read: Reader, window: Window) -> Pixels:
        if self.before == self.after:
            return read(window)
        shrink = self.after.columns.zoom / self.before.columns.zoom
        result = None
        # In pieces, so that reducing a picture many times never holds much of it.
        layout = Layout(max(round(TILE * min(shrink, 1)) // 2, 1))
        for piece in Tiling(window.width, window.height, layout):
            part = self._read_piece(read, piece.moved(window.x, window.y))
            if result is None:
                result = np.empty((window.height, window.width, part.shape[2]), np.uint8)
            result[piece.slices] = part
        return cast(Pixels, result)

    def _read_piece(self, read: Reader, window: Window) -> Pixels:
        values: np.ndarray = read(self.needs(window))
        taps = self._taps(window)
        mixes = any(len(places) > 1 for places, _ in taps)
        weighed = mixes and self.alpha and values[..., -1].min() < 255
        if weighed:
            values = values.astype(np.float32)
            values[..., :-1] *= values[..., -1:]
        for axis, (places, weights) in enumerate(reversed(taps)):
            values = _filter(values, places - places.min(), weights, axis)
        if weighed:
            values[..., :-1] /= np.maximum(values[..., -1:], 1e-6)
        return (values + 0.501).astype(np.uint8) if mixes else values

    def _taps(self, window: Window) -> list[tuple[np.ndarray, np.ndarray]]:
        return [
            _taps(self.before.columns, self.after.columns, window.x, window.width),
            _taps(self.before.rows, self.after.rows, window.y, window.height),
        ]


def _taps(before: Ruler, after: Ruler, start: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """For each new pixel, the old ones that it is made of and their weights: taps × pixels."""
    centres = after.onto(before, start + np.arange(size) + 0.5) - 0.5
    radius = max(before.zoom / after.zoom, 1.0)
    reach = math.ceil(radius)
    places = np.floor(centres).astype(np.int64) + np.arange(1 - reach, reach + 1)[:, None]
    weights = np.maximum(1 - np.abs(places - centres) / radius, 0)
    used = weights.any(1)
    places = (places[used] - before.first) % (2 * before.length)
    places = np.minimum(places, 2 * before.length - 1 - places)
    return places, (weights[used] / weights.sum(0)).astype(np.float32)


def _filter(values: np.ndarray, places: np.ndarray, weights: np.ndarray, axis: int) -> np.ndarray:
    if len(places) == 1:
        return values.take(places[0], axis)
    # NumPy is slow over a short last axis, so the weights are spelt out along the rows.
    shaped = (
        weights[:, :, None, None] if axis == 0 else weights[..., None].repeat(values.shape[2], 2)
    )
    total = values.take(places[0], axis) * shaped[0]
    for place, weight in zip(places[1:], shaped[1:]):
        total += values.take(place, axis) * weight
    return total
