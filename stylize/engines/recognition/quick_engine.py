"""Paints a tile's odds with `quick`."""

from __future__ import annotations

from ...analysis.recognisers.odds import CELL, REACH, fingerprint, recognise
from ...analysis.recognisers.quick.numpy_layers import FILE, quick_network
from ...progress import Report, quiet
from ...raster.grid import Layout
from ...raster.pixels import Pixels
from ..contract import EngineInfo, EngineRequest, Tile
from ..lanes import count_lanes

LANE_MEGABYTES = 120


class QuickEngine:
    """Each lane recognises a cell on one core."""

    def __init__(self, request: EngineRequest, report: Report = quiet) -> None:
        self._network = quick_network()
        self.info = EngineInfo(
            Layout(CELL, reach=REACH), count_lanes(LANE_MEGABYTES), fingerprint=fingerprint(FILE)
        )

    def paint(self, tile: Tile, report: Report = quiet) -> Pixels:
        return recognise(self._network, tile.pixels, tile.canvas.covering(), tile.ground.metres)

    def close(self) -> None:
        """There is nothing to release."""
