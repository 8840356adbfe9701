"""Scatters small marks over open ground: waves, tufts of grass, furrows and pebbles."""

from __future__ import annotations

import numpy as np
from matplotlib.path import Path

from ...analysis.scene import chance, seed_at
from ...raster.planes import Floats, blur, halve, slopes
from ...vector.shapes import DISC, LINE, Layer, Sheet, curves, faded, lines, turned
from ..contract import Tile
from .paints import Paints, rgb

WAVE = curves([(-1, -0.1), (-0.5, 0.55), (0, -0.1), (0.5, 0.55), (1, -0.1)])
TUFT = lines([(-0.45, 0.5), (-0.9, -0.3)], [(0, 0.5), (0, -0.75)], [(0.45, 0.5), (0.9, -0.3)])
FLOWERS = Path.make_compound_path(
    *(Path.circle(place, 0.3) for place in ((-0.9, 0.3), (0.2, -0.6), (0.8, 0.6)))
)

FOAM, BLADE, PETAL, PEBBLE, FURROW = rgb("#eafaff", "#5c9e45", "#fffbe0", "#b08f5c", "#5c4a24")

MARGIN = 16
CLEAR = 0.9
"""How much of the ground around a mark must be of its class."""


class Marks:
    """Marks on a jittered lattice that is fixed to the ground. Planes are at half size."""

    def __init__(self, sheet: Sheet, tile: Tile, paints: Paints) -> None:
        self._sheet, self._tile = sheet, tile
        self._colour = lambda colour, opacity: faded(paints.in_style(colour[None])[0], opacity)

    def waves(self, open_water: Floats) -> None:
        middle, seed = self._scatter(open_water, 46, 0.42)
        size = 6.5 + 3.5 * chance(seed, 3)
        foam, sheet = self._colour(FOAM, 0.85), self._sheet.on(Layer.WATER)
        sheet.add(WAVE, middle, turned(0, size, size), None, foam, 1.5)

    def grass(self, meadow: Floats) -> None:
        middle, seed = self._scatter(meadow, 24, 0.5)
        axes, flowers = turned(0.4 * chance(seed, 3) - 0.2, 3.2, 3.2), chance(seed, 4) < 0.2
        self._sheet.add(TUFT, middle, axes, None, self._colour(BLADE, 0.7), 1.0, where=~flowers)
        self._sheet.add(FLOWERS, middle, axes * 1.2, self._colour(PETAL, 0.9), where=flowers)

    def pebbles(self, bare: Floats) -> None:
        middle, seed = self._scatter(bare, 13, 0.4)
        size = 0.6 + 0.7 * chance(seed, 3)
        self._sheet.add(DISC, middle, turned(0, 1.3 * size, size), self._colour(PEBBLE, 0.5))

    def furrows(self, field: Floats) -> None:
        """Dashes that run the way the photo's own rows and borders do."""
        middle, seed = self._scatter(field, 11, 0.85, jitter=0.5)
        if not len(seed):
            return
        dx, dy = slopes(halve(self._tile.pixels[..., 1].astype(np.float32)))
        doubled = np.stack([dx * dx - dy * dy, 2 * dx * dy]) / (np.abs(dx) + np.abs(dy) + 1)
        column, row = (middle.T / 8).astype(np.intp)
        cos, sin = blur(halve(halve(doubled)), 1, 1, 2, 2, 4)[:, row, column]
        axes = turned(np.arctan2(sin, cos) / 2 + np.pi / 2, 3 + 2.5 * chance(seed, 3), 1)
        self._sheet.add(LINE, middle, axes, None, self._colour(FURROW, 0.2), 1.3)

    def _scatter(
        self, allowed: Floats, spacing: int, share: float, jitter: float = 0.8
    ) -> tuple[np.ndarray, np.ndarray]:
        ground, (left, top, width, height) = self._tile.ground, self._tile.canvas.covering(MARGIN)
        # Odd rows are shifted, which can carry a mark into the next column.
        first = (ground.x + left) // spacing - 1
        columns = np.arange(first, (ground.x + left + width) // spacing + 1)
        rows = np.arange((ground.y + top) // spacing, (ground.y + top + height) // spacing + 1)
        column, row = (index.ravel() for index in np.meshgrid(columns, rows))
        seed = seed_at(column, row) + spacing
        x = (column * spacing - ground.x) + spacing * (jitter * chance(seed, 1) + row % 2 / 2)
        y = (row * spacing - ground.y) + spacing * jitter * chance(seed, 2)
        rows, columns = self._tile.pixels.shape[:2]
        kept = (chance(seed) < share) & (x >= 0) & (x < columns) & (y >= 0) & (y < rows)
        kept[kept] = allowed[(y[kept] / 2).astype(np.intp), (x[kept] / 2).astype(np.intp)] > CLEAR
        return np.column_stack([x, y])[kept], seed[kept]
