"""The engine that the job loop drives."""

from __future__ import annotations

import os
from typing import cast

from ...progress import Report, quiet
from ...raster.grid import Layout
from ...raster.pixels import Pixels
from ...styles import InkStyle
from ..contract import EngineInfo, EngineRequest, Tile
from .artwork import draw_artwork
from .photo import draw_photo

REACH = 96
"""How far a pixel makes itself felt through all the filters together.

The lines depend on nothing further off. Spreading colour has a longer tail, but every pass
thins it, and it falls below one level in 255 at about two thirds of this distance.
"""

MAX_LANES = 3
"""Each lane takes about 190 MB, and a job should stay under 1 GiB."""


class InkEngine:
    """Draws tiles in an ink style. It keeps no state, so any thread may paint."""

    def __init__(self, style: InkStyle) -> None:
        self._style = style
        layout = Layout(reach=REACH)
        self.info = EngineInfo(layout, min(os.cpu_count() or 1, MAX_LANES))

    def paint(self, tile: Tile, report: Report = quiet) -> Pixels:
        draw = draw_artwork if tile.tone.artwork else draw_photo
        return draw(tile, self._style)

    def close(self) -> None:
        """There is nothing to release."""


def start(request: EngineRequest, report: Report = quiet) -> InkEngine:
    """The registry's starter."""
    return InkEngine(cast(InkStyle, request.style))
