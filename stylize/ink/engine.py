"""Paints a tile in ink."""

from __future__ import annotations

import os

import numpy as np

from ..engine import EngineInfo, Pixels, Report, Tile, quiet
from ..grid import TILE, Layout
from ..nodata import fill_nodata
from ..styles import InkStyle

REACH = 32
MAX_LANES = 8


class InkEngine:
    """Flattens colour, then darkens the edges that remain."""

    def __init__(self, style: InkStyle) -> None:
        self._style = style
        layout = Layout(TILE + 2 * REACH, 2 * REACH)
        self.info = EngineInfo(layout, min(os.cpu_count() or 1, MAX_LANES))

    def paint(self, tile: Tile, report: Report = quiet) -> Pixels:
        planes = np.moveaxis(fill_nodata(tile.pixels, 3), -1, 0).astype(np.float32, order="C")
        tolerance = 60 - 40 * self._style.detail
        for step in (1, 2, 4, 1):
            for view in (planes, planes.swapaxes(1, 2)):
                change = view[:, step:] - view[:, :-step]
                change *= np.maximum(1 - np.abs(change).sum(0) / (2 * tolerance), 0) / 3
                view[:, :-step] += change
                view[:, step:] -= change
        grey = planes.mean(0)
        around = np.pad(grey, 1, "edge")
        edge = np.hypot(around[2:, 1:-1] - around[:-2, 1:-1], around[1:-1, 2:] - around[1:-1, :-2])
        planes += (planes - grey) * 1.5 * self._style.colour
        planes *= 1 - np.clip(edge / 30 - 0.5, 0, 1) * self._style.outline
        return np.moveaxis(planes.clip(0, 255).astype(np.uint8), 0, -1)

    def close(self) -> None:
        """There is nothing to release."""
