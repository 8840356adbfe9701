"""The engine that the job loop drives."""

from __future__ import annotations

from typing import cast

from ...progress import Report, quiet
from ...raster.grid import Layout
from ...raster.pixels import Pixels
from ...styles import InkStyle
from ..contract import EngineInfo, EngineRequest, Tile
from ..lanes import count_lanes
from .artwork import draw_artwork
from .photo import draw_photo

REACH, USUAL_REACH = 96, 64
"""How far a pixel makes itself felt through all the filters together.

The lines depend on nothing further off. Spreading colour has a longer tail, but every pass thins
it, and at 64 pixels it is about a twentieth of a level in 255. It is longer with less detail,
and a palette magnifies it.
"""

USUAL_DETAIL = 0.4

LANE_MEGABYTES = 200


class InkEngine:
    """Draws tiles in an ink style. It keeps no state, so any thread may paint."""

    def __init__(self, style: InkStyle) -> None:
        self._style = style
        reach = REACH if style.palette or style.detail < USUAL_DETAIL else USUAL_REACH
        self.info = EngineInfo(Layout(reach=reach), count_lanes(LANE_MEGABYTES))

    def paint(self, tile: Tile, report: Report = quiet) -> Pixels:
        draw = draw_artwork if tile.tone.artwork else draw_photo
        return draw(tile, self._style)

    def close(self) -> None:
        """There is nothing to release."""


def start(request: EngineRequest, report: Report = quiet) -> InkEngine:
    """The registry's starter."""
    return InkEngine(cast(InkStyle, request.style))
