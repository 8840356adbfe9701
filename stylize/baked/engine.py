"""Paints a tile with a baked style."""

from __future__ import annotations

import itertools
from pathlib import Path

import numpy as np

from ..blend import with_alpha
from ..engine import EngineInfo, Pixels, Report, Tile, quiet
from ..grid import TILE, Layout
from ..nodata import fill_nodata
from ..styles import BakedStyle
from .arrays import ArrayOperations
from .network import GRANULE, REACH, forward, kernel_shapes
from .weights import fingerprint, read_weights

FILL_LEVELS = 3
MARGIN = REACH + 2**FILL_LEVELS
LAYOUT = Layout(TILE + 2 * MARGIN, 2 * MARGIN)
LANES = 2
"""BLAS spreads each product over the cores. A second lane keeps them busy in between."""

GREY = 127.5


class BakedEngine:
    """Runs the network in NumPy. A subclass overrides `draw` to run it elsewhere."""

    def __init__(self, style: BakedStyle) -> None:
        self.weights = read_weights(Path(style.weights))
        self.info = EngineInfo(LAYOUT, LANES, fingerprint=fingerprint(self.weights))

    def paint(self, tile: Tile, report: Report = quiet) -> Pixels:
        pixels = tile.pixels
        height, width = pixels.shape[:2]
        if not pixels[..., 3].all():
            pixels = with_alpha(fill_nodata(pixels, FILL_LEVELS))
        if height % GRANULE or width % GRANULE:
            pixels = np.pad(pixels, ((0, -height % GRANULE), (0, -width % GRANULE), (0, 0)), "edge")
        return self.draw(pixels, report)[:height, :width]

    def draw(self, pixels: Pixels, report: Report) -> Pixels:
        """Turn RGBA of a size that the network takes into RGB. Alpha is ignored."""
        done, layers = itertools.count(), len(kernel_shapes())
        ops = ArrayOperations(self.weights, lambda: report("Drawing", next(done) / layers))
        cartoon = forward(pixels[..., :3].astype(np.float32) / GREY - 1, ops)
        return np.rint((cartoon.clip(-1, 1) + 1) * GREY).astype(np.uint8)

    def close(self) -> None:
        """There is nothing to release."""
