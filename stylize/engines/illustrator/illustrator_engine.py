"""Draws a tile: ink first, then the ground by its class, then one sun's shadows, then things."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import cast

import numpy as np

from ...analysis.cover import Cover
from ...analysis.scene import COVER, ROOFS, TREES, Roofs, Trees, no_things
from ...errors import EngineError
from ...progress import Report, quiet
from ...raster.canvas import Canvas
from ...raster.grid import Layout
from ...raster.pixels import Pixels
from ...raster.planes import Floats, blur, mix, ramp
from ...styles import InkStyle
from ..contract import EngineInfo, EngineRequest, Tile
from ..ink.colour import from_rgb, to_planes
from ..ink.finish import finish, in_palette, with_margin
from ..ink.ink_engine import MAX_LANES, REACH
from ..ink.paper import Paper
from ..ink.pen import Strokes
from ..ink.photo import sketch_photo
from .agg import rasterise
from .land import Land
from .marks import Marks
from .paints import Paints
from .roof_shapes import Buildings, add_footprints
from .shapes import Sheet
from .surfaces import Water, paint_streets
from .tree_shapes import add_trees

MARGIN = 32
"""How much further than ink the ground's colours look."""

EAVES_METRES, EAVES_PIXELS = 1.2, 3.5
"""Around a drawn roof, what is left of the real one is cleared this far."""

SHADOW = np.array([-0.5, -0.04, -0.2], np.float32)[:, None, None]
"""What a full shadow adds to the working colours, for each unit of lightness."""

LINES = {Cover.BUILDING: 1, Cover.PAVED: 1, Cover.GRASS: 0.5, Cover.CROP: 0.65, Cover.BARE: 0.7}
"""How much of ink's lines is kept on each class."""

DEEP_SHADE = 0.3, 0.42

TREE_DEPTH, ROOF_DEPTH = 1.0, 2.0
"""Marks lie lowest. Roofs lie over trees, so that no house is hidden."""


class IllustratorEngine:
    """Draws tiles that carry a scene. It keeps no state, so any thread may paint."""

    def __init__(self, style: InkStyle) -> None:
        self._style = style
        self.info = EngineInfo(Layout(reach=REACH + MARGIN), min(os.cpu_count() or 1, MAX_LANES))

    def paint(self, tile: Tile, report: Report = quiet) -> Pixels:
        if COVER not in tile.guides:
            raise EngineError("The illustrator needs a scene, and this tile has none.")
        return illustrate(tile, self._style)

    def close(self) -> None:
        """There is nothing to release."""


def illustrate(tile: Tile, style: InkStyle) -> Pixels:
    """The cartoon of a tile and its scene."""
    paints, stamped = Paints(style, tile.tone), TREES in tile.guides
    canvas, inside = with_margin(tile.canvas, style)
    roofs, trees = Roofs(*_table(tile, ROOFS, Roofs)), Trees(*_table(tile, TREES, Trees))

    ink, strokes = sketch_photo(tile, replace(style, foliage=0.0) if stamped else style)
    land = Land(tile.guides[COVER], _claimed(tile, roofs), paints, stamped)
    colours, kept = land.recolour(ink)
    colours, kept = canvas.crisp(colours), canvas.crisp(kept)
    lines = _thinned(strokes, ink[0], land, stamped).cover(canvas)
    things, shadows = Sheet(), Sheet()
    if stamped:
        lines = np.maximum(lines, paint_streets(colours, land.street, kept, paints, canvas))
        _add_marks(Marks(things, tile, paints), land)
    if land.water.any():
        water = Water(land.water, ink)
        cover, shore = water.paint(colours, canvas.crisp(ink), paints, canvas)
        lines = np.maximum(lines * (1 - cover), shore)
        if stamped:
            Marks(things, tile, paints).waves(water.open)
    colours = in_palette(colours, style)

    if stamped:
        add_trees(things, shadows, trees, paints, TREE_DEPTH)
        Buildings(roofs, paints, tile.ground.metres, ROOF_DEPTH).add_to(things, shadows)
    if (shade := rasterise(shadows, canvas)) is not None:
        colours += SHADOW * (colours[0] * shade[..., 3] * np.float32(0.8 * style.shadow / 255))
    if (drawn := rasterise(things, canvas)) is not None:
        cover = drawn[..., 3] * np.float32(1 / 255)
        colours, lines = mix(colours, from_rgb(to_planes(drawn)), cover), lines * (1 - cover)
    return finish(colours, lines, style, Paper(tile), canvas)[inside]


def _table(tile: Tile, name: str, kind: type[Roofs | Trees]) -> np.ndarray:
    """The columns of a guide, with places counted from the tile's corner."""
    columns = tile.guides.get(name, no_things(kind)).T.copy()
    columns[:2] -= np.array([[tile.ground.x], [tile.ground.y]])
    return columns


def _claimed(tile: Tile, roofs: Roofs) -> Floats:
    height, width = tile.guides[COVER].shape[:2]
    if not len(roofs.x):
        return np.zeros((height, width), np.float32)
    add_footprints(sheet := Sheet(), roofs, max(EAVES_METRES / tile.ground.metres, EAVES_PIXELS))
    mask = cast(Pixels, rasterise(sheet, Canvas(0, 0, width, height, 0.5, 0.5)))
    return blur(mask[..., 3] * np.float32(1 / 255), 1, 1)


def _thinned(strokes: Strokes, light: Floats, land: Land, stamped: bool) -> Strokes:
    """Ink's lines, without those of things that are drawn anew, and lighter on open land."""
    weights = {**LINES, Cover.TREE: 0 if stamped else 0.45}
    kept = sum(weight * land.odds[cover] for cover, weight in weights.items()) * (1 - land.claimed)
    if stamped:
        kept *= ramp(np.abs(land.street - 0.5), 0.3, 0.45) * ramp(land.odds[Cover.TREE], 0.4, 0.15)
    row, column = strokes.edges.place
    # The edge of a shadow is not drawn on land from which the shadow is lifted.
    built = land.odds[[Cover.BUILDING, Cover.PAVED]].sum(0)[row // 2, column // 2]
    sunlit = np.maximum(ramp(strokes.edges.sample(light, -3), *DEEP_SHADE), 0.8 * built)
    return replace(strokes, opacity=strokes.opacity * kept[row // 2, column // 2] * sunlit)


def _add_marks(marks: Marks, land: Land) -> None:
    clear = (1 - land.claimed) * (1 - land.street)
    for add, cover in (
        (marks.grass, Cover.GRASS),
        (marks.furrows, Cover.CROP),
        (marks.pebbles, Cover.BARE),
    ):
        add(blur(ramp(land.share(cover) * clear, 0.4, 0.55), 1, 1, 2, 2))


def start(request: EngineRequest, report: Report = quiet) -> IllustratorEngine:
    """The registry's starter."""
    return IllustratorEngine(cast(InkStyle, request.style))
