"""What a style's paper, wash and hatching become in a file of paths."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..engines.contract import Tile
from ..engines.ink.colour import from_hex, from_rgb, to_pixels, to_planes, to_rgb
from ..engines.ink.finish import (
    CROSSHATCHED,
    HATCH_LIGHTENING,
    HATCH_SPACING,
    HATCHED,
    finish,
    tinted_ink,
)
from ..engines.ink.paper import PERIOD, WAVER, Paper
from ..raster.canvas import Canvas
from ..raster.ground import Ground
from ..raster.pixels import Pixels
from ..raster.planes import Floats, mix, ramp
from ..styles import InkStyle
from ..vector.shapes import Shapes
from .tracing.lines import NO_DOTS, Dots, joined, pixel_numbers

USUAL_LIGHT = 0.72
"""Of the plain sheet on which the grain is measured."""

DENSITY_STEP = 6
"""Coarser steps of a texture's opacity take less room."""


class Medium:
    """Textures are black and white with an opacity. Soft light blends them as pigment settles."""

    def __init__(self, style: InkStyle) -> None:
        self.style = style
        self.looks_at_picture = bool(style.wash or style.hatching)
        self._ink, self._paper = from_hex([style.ink, style.paper]).T

    def pixels(self, colours: Floats) -> Pixels:
        """Planes of working colours, as they look on the paper."""
        return to_pixels(self.on_paper(to_rgb(colours).T).T)

    def on_paper(self, rgb: np.ndarray) -> np.ndarray:
        """Rows of RGB."""
        return mix(rgb, 1.0, HATCH_LIGHTENING * self.style.hatching) * self._paper

    def painted(self, shapes: Shapes) -> Shapes:
        fill, edge = (
            np.column_stack([self.on_paper(rgba[:, :3]), rgba[:, 3]])
            for rgba in (shapes.fill, shapes.edge)
        )
        return shapes._replace(fill=fill, edge=edge)

    def ink_over(self, rgb: np.ndarray) -> np.ndarray:
        """The colour of lines, given rows of what is on the paper under them."""
        under = (rgb / self._paper.clip(1e-3)).clip(0, 1)
        return tinted_ink(under, self._ink, self.style) * self._paper

    def grain(self, ground: Ground) -> Pixels:
        """One repeat of the paper."""
        tile = Tile(np.zeros((PERIOD, PERIOD, 4), np.uint8), ground=ground)
        sheet = from_rgb(np.full((3, PERIOD, PERIOD), USUAL_LIGHT, np.float32))
        return _texture(sheet, replace(self.style, wash=0.0), tile, tile.canvas)

    def over(self, tile: Tile, colours: Floats, around: Canvas) -> tuple[Pixels | None, Dots]:
        """The wash and the hatching of a tile, given its finished colours on a larger canvas."""
        own = tile.canvas.covering().within(around.covering())
        wash, hatching = None, NO_DOTS
        if self.style.wash:
            wash = _texture(colours, replace(self.style, grain=0.0), tile, around)[own]
        if self.style.hatching:
            light, pixels = colours[0][own], self.pixels(colours[(..., *own)])
            hatching = joined([self._hatched(tile, light, pixels, slant) for slant in (1, -1)])
        return wash, hatching

    def _hatched(self, tile: Tile, light: Floats, pixels: Pixels, slant: int) -> Dots:
        """The middles of `Paper.stripes`, a point for each column."""
        left, top = tile.canvas.covering()[:2]
        rows, columns = (np.arange(side) for side in light.shape)
        phase = rows[:, None] + top + tile.ground.y + slant * (columns + left + tile.ground.x)
        down, across = np.nonzero(phase % HATCH_SPACING == 0)
        waver = 0.5 * Paper(tile).clouds(*WAVER)[down + top, across + left]
        depth = ramp(light[down, across], *(HATCHED if slant > 0 else CROSSHATCHED))
        x, y = across + left + tile.x, down + top + tile.y
        ends = [slant * pixel_numbers(x + step, y - slant * step) for step in (-1, 1)]
        # Across a stripe the ink falls off evenly, so its amount goes with the square of its depth.
        width = depth**2 * self.style.hatching
        place = x + 0.5 + 1j * (y + 0.5 - waver)
        return Dots(
            slant * pixel_numbers(x, y), np.column_stack(ends), place, width, pixels[down, across]
        )


def _texture(colours: Floats, style: InkStyle, tile: Tile, canvas: Canvas) -> Pixels:
    """Grey and opacity, which soft light needs to give colours the texture of a style."""
    style = replace(style, hatching=0.0, paper="#ffffff")
    plain = to_rgb(colours)
    change = (to_planes(finish(colours, colours[0] * 0, style, Paper(tile), canvas)) - plain).sum(0)
    room = np.where(change > 0, (np.sqrt(plain) - plain).sum(0), (plain * (1 - plain)).sum(0))
    opacity = np.rint((np.abs(change) / (room + 0.01)).clip(0, 0.98) * 255 / DENSITY_STEP)
    return np.dstack([255 * (change * opacity > 0), opacity * DENSITY_STEP]).astype(np.uint8)
