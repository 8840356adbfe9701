"""Matches the tone of neighbouring windows, from what both drew of the ground that they share.

A diffusion model's every GroupNorm sees its whole window, so water beside a town comes out darker
than open water, and a fade only softens the step. Here each window moves half way to its
neighbour at their border, and less and less further in. The source plays no part, and windows
that agree are left as they were drawn.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Callable

import numpy as np

from ..array_types import NDArray
from ..raster.grid import Tiling, Window
from ..raster.pixels import Pixels

LIMIT = 20
"""The most levels by which a window is moved, in all."""

CELL, SIGMA = 16, 96
"""Tones along a border are read in cells of this many pixels, and blurred over this many."""

DEPTH = 1 / 3
"""How far a correction reaches from the edge of a fade, as a share of the windows' stride."""

Place = tuple[int, int]
"""A window's column and row."""

Tones = NDArray[np.float32]
Edges = dict[tuple[int, int], Tones]
"""RGB for each cell along a window's borders, by axis (0 for columns) and side (−1 or 1)."""

SIDES = [(axis, side) for axis in (0, 1) for side in (-1, 1)]


class ToneMatcher:
    """Works out corrections from painted windows, so the order of painting does not matter."""

    def __init__(self, tiling: Tiling, painted: Callable[[Window], Pixels | None]) -> None:
        self._tiling, self._painted, self._axes = tiling, painted, (tiling.columns, tiling.rows)
        self._layout = tiling.columns.layout
        self._edges = lru_cache(maxsize=256)(self._read_edges)

    def needs(self, places: list[Place]) -> list[Place]:
        """These windows, then the others that must be painted before they can be corrected."""
        if not self._layout.feather:
            return places
        around = [(c + i, r + j) for c, r in places for j in (-1, 0, 1) for i in (-1, 0, 1)]
        return [place for place in dict.fromkeys([*places, *around]) if self._exists(place)]

    def correction(self, place: Place, part: Window) -> Tones:
        """What to add to the RGB of a part of a window."""
        xs, ys = part.x + np.arange(part.width), part.y + np.arange(part.height)
        return np.clip(sum(self._field(place, axis, xs, ys) for axis in (0, 1)), -LIMIT, LIMIT)

    def _field(self, place: Place, axis: int, xs: NDArray, ys: NDArray) -> Tones:
        """The correction at these columns and rows for the two borders across one axis."""
        across, along = (xs, ys) if axis == 0 else (ys, xs)
        weights = np.exp(-(((along[:, None] - self._centres(place, axis)) / SIGMA) ** 2) / 2)
        weights /= weights.sum(1, keepdims=True)
        halves = [weights @ self._difference(place, axis, side) / 2 for side in (-1, 1)]
        ramps = [self._ramp(place, axis, side, across) for side in (-1, 1)]
        field = np.tensordot(np.array(ramps, np.float32), np.array(halves, np.float32), (0, 0))
        return field.swapaxes(0, 1) if axis == 0 else field

    def _difference(self, place: Place, axis: int, side: int) -> Tones:
        """The neighbour's tones along a border, less this window's."""
        column, row = place
        other = (column + side, row) if axis == 0 else (column, row + side)
        if not (self._exists(other) and self._edges(other) and self._edges(place)):
            return np.zeros((len(self._centres(place, axis)), 3), np.float32)
        difference = self._edges(other)[axis, -side] - self._edges(place)[axis, side]
        if axis == 1:
            # Rows are matched after columns, which makes four windows agree at their corner.
            xs, ys = self._centres(place, axis), np.array([self._border(place, axis, side)])
            difference += (self._field(other, 0, xs, ys) - self._field(place, 0, xs, ys))[0]
        return difference.clip(-2 * LIMIT, 2 * LIMIT)

    def _ramp(self, place: Place, axis: int, side: int, positions: NDArray) -> NDArray:
        """1 throughout the fade at a border, falling smoothly to 0 inside the window."""
        inside = side * (self._border(place, axis, side) - positions) - self._layout.feather / 2
        return (1 + np.cos(np.pi * np.clip(inside / (DEPTH * self._layout.stride), 0, 1))) / 2

    def _read_edges(self, place: Place) -> Edges:
        window, edges = self._tiling.window(*place), {}
        pixels = self._painted(window)
        for axis, side in SIDES:
            if pixels is not None and 0 <= place[axis] + side < len(self._axes[axis]):
                start = self._border(place, axis, side) - self._layout.feather // 2 - window[axis]
                lines = pixels[..., :3] if axis == 0 else pixels[..., :3].swapaxes(0, 1)
                tones = lines[:, start : start + self._layout.feather].mean(1, dtype=np.float32)
                starts = np.arange(0, len(tones), CELL)
                sizes = np.diff(starts, append=len(tones))[:, None]
                edges[axis, side] = (np.add.reduceat(tones, starts) / sizes).astype(np.float32)
        return edges

    def _centres(self, place: Place, axis: int) -> NDArray:
        """Where the cells lie along the borders across an axis."""
        start, size = self._axes[1 - axis].span(place[1 - axis])
        return np.arange(start, start + size, CELL) + CELL / 2

    def _border(self, place: Place, axis: int, side: int) -> int:
        return self._axes[axis].border(place[axis] + (side > 0))

    def _exists(self, place: Place) -> bool:
        return all(0 <= index < len(axis) for index, axis in zip(place, self._axes))
