"""Paints a tile with a baked style."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np

from ...progress import Report, quiet
from ...raster.grid import TILE, Layout, Tiling, Window
from ...raster.nodata import LOCAL, fill_nodata
from ...raster.pixels import Pixels, with_alpha
from ...styles import BakedStyle
from ..contract import EngineInfo, EngineRequest, Tile
from ..lanes import count_lanes
from .arrays import ArrayLayers
from .network import GREY, REACH, forward
from .weights import fingerprint, read_weights

LAYOUT = Layout(reach=REACH + 30)
"""What the network sees, and what the fill under nodata feels."""

PIECES = Layout(TILE // 4)
"""A tile is drawn in pieces: they fit in the cache, and even one tile keeps every core busy."""

PIECE_MEGABYTES = 50


class BakedEngine:
    """Runs the network in NumPy. A subclass overrides `draw` to run it elsewhere."""

    def __init__(self, style: BakedStyle) -> None:
        self.weights = read_weights(Path(style.weights))
        self.info = EngineInfo(LAYOUT, fingerprint=fingerprint(self.weights))
        self._threads = count_lanes(PIECE_MEGABYTES)

    def paint(self, tile: Tile, report: Report = quiet) -> Pixels:
        pixels = tile.pixels
        if not pixels[..., 3].all():
            pixels = with_alpha(fill_nodata(pixels, LOCAL))
        x, y, width, height = tile.canvas.covering()
        seen = np.pad(pixels, ((REACH,), (REACH,), (0,)), "symmetric")[y:, x:]
        return self.draw(seen[: height + 2 * REACH, : width + 2 * REACH], report)

    def draw(self, pixels: Pixels, report: Report) -> Pixels:
        """Turn opaque RGBA with a rim of `REACH` into RGB without one."""
        whole = Window(0, 0, pixels.shape[1] - 2 * REACH, pixels.shape[0] - 2 * REACH)
        cartoon = np.empty((whole.height, whole.width, 3), np.uint8)
        pieces = Tiling(whole.width, whole.height, PIECES)
        pool = ThreadPoolExecutor(self._threads, "geotoon-baked")
        try:
            drawn = pool.map(partial(self._draw_piece, pixels), pieces)
            for index, piece in enumerate(pieces):
                report("Drawing", index / len(pieces))
                cartoon[piece.within(whole)] = next(drawn)
        finally:
            pool.shutdown(cancel_futures=True)
        return cartoon

    def close(self) -> None:
        """There is nothing to release."""

    def _draw_piece(self, pixels: Pixels, piece: Window) -> Pixels:
        seen = pixels[piece.y :, piece.x :][: piece.height + 2 * REACH, : piece.width + 2 * REACH]
        image = np.moveaxis(seen[..., :3], -1, 0).astype(np.float32, order="C") / GREY - 1
        cartoon = forward(image, ArrayLayers(self.weights)).clip(-1, 1)
        return np.moveaxis(np.rint((cartoon + 1) * GREY).astype(np.uint8), 0, -1)


def start(request: EngineRequest, report: Report = quiet) -> BakedEngine:
    """The registry's starter."""
    return BakedEngine(cast(BakedStyle, request.style))
