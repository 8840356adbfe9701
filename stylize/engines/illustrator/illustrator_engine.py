"""Draws a tile: ink first, then the ground by its class, then one sun's shadows, then things."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

import numpy as np

from ...analysis.cover import Cover
from ...analysis.scene import BUILDINGS, COVER, MUTED
from ...errors import EngineError
from ...guides.marking import coverage
from ...progress import Report, quiet
from ...raster.canvas import Canvas
from ...raster.grid import Layout
from ...raster.pixels import Pixels
from ...raster.planes import STRIP, Floats, blur, halve, mix, ramp
from ...styles import InkStyle
from ...vector.agg import rasterise
from ...vector.shapes import Sheet
from ..contract import EngineInfo, EngineRequest, Tile
from ..ink.colour import from_rgb, to_planes
from ..ink.finish import finish, in_palette, with_margin
from ..ink.ink_engine import REACH
from ..ink.paper import Paper
from ..ink.pen import Strokes
from ..ink.photo import sketch_photo
from ..lanes import count_lanes
from .highlights import highlight, spotlight
from .land import Land
from .marks import Marks
from .page import Page
from .surfaces import Water, outline, paint_streets

MARGIN = 48
"""How far around a pixel the ground's colours look at ink's."""

LANE_MEGABYTES = 350

EAVES_METRES, EAVES_PIXELS = 1.2, 3.5
"""Around a drawn roof, what is left of the real one is cleared this far."""

SHADOW = np.array([-0.5, -0.04, -0.2], np.float32)[:, None, None]
"""What a full shadow adds to the working colours, for each unit of lightness."""

LINES = {Cover.BUILDING: 1, Cover.PAVED: 1, Cover.GRASS: 0.65, Cover.CROP: 0.85, Cover.BARE: 0.7}
"""How much of ink's lines is kept on each class."""

STREET_THINNING = 0.55
DEEP_SHADE = 0.3, 0.42


class IllustratorEngine:
    """Draws tiles that carry a scene. It keeps no state, so any thread may paint."""

    def __init__(self, style: InkStyle) -> None:
        self._style = style
        self.info = EngineInfo(Layout(reach=REACH), count_lanes(LANE_MEGABYTES))

    def paint(self, tile: Tile, report: Report = quiet) -> Pixels:
        if COVER not in tile.guides:
            raise EngineError("The illustrator needs a scene, and this tile has none.")
        return illustrate(tile, self._style)

    def close(self) -> None:
        """There is nothing to release."""


def illustrate(tile: Tile, style: InkStyle) -> Pixels:
    """The cartoon of a tile and its scene."""
    canvas, inside = with_margin(tile.canvas, style)
    page = Page(tile, style)
    colours, lines = compose(page, tile, style, canvas)
    return finish(colours, lines, page.paints.medium, Paper(tile), canvas)[inside]


def compose(page: Page, tile: Tile, style: InkStyle, canvas: Canvas) -> tuple[Floats, Floats]:
    """The working colours of a whole page, and the cover of ink's lines."""
    colours, lines = draw_ground(page, tile, style, canvas)
    page.add_things()
    _lay(page.flat, colours, lines, canvas)
    if (shade := rasterise(page.shadows, canvas)) is not None:
        colours += SHADOW * (colours[0] * shade[..., 3] * np.float32(0.8 * style.shadow / 255))
    _lay(page.things, colours, lines, canvas)
    if MUTED in tile.guides:
        highlight(colours, lines, spotlight(page.features, page.town), canvas)
    return colours, lines


def draw_ground(page: Page, tile: Tile, style: InkStyle, canvas: Canvas) -> tuple[Floats, Floats]:
    """The working colours under a page's sheets, and the cover of ink's lines."""
    if style.recogniser != "none":
        page.add_over_photo()
        return _draw_photo(page, tile, style, canvas)
    lines = np.zeros((canvas.height, canvas.width), np.float32)
    page.add_map()
    if tile.tone.artwork:
        return canvas.crisp(from_rgb(to_planes(tile.pixels))), lines
    page.add_ground()
    return np.zeros((3, *lines.shape), np.float32), lines


def _draw_photo(page: Page, tile: Tile, style: InkStyle, canvas: Canvas) -> tuple[Floats, Floats]:
    paints, stamped = page.paints, page.stamped
    ink, strokes = sketch_photo(tile, replace(style, foliage=0.0) if stamped else style, MARGIN)
    metres = tile.ground.metres or 1
    land = Land(tile.guides[COVER], _under_roofs(tile, page, metres), paints, stamped, metres)
    colours, kept = land.recolour(ink)
    if style.palette:
        colours = mix(colours, in_palette(colours, style), kept)
    objects = blur(halve(kept), 1, 1) * ramp(land.claimed + 0.25 * land.street, 0.1, 0)
    colours, kept = canvas.crisp(colours), canvas.crisp(kept)
    page.notes.strokes = _thinned(strokes, ink[0], land, stamped)
    lines = page.notes.strokes.cover(canvas)
    if stamped:
        kerbs = paint_streets(colours, land.street, kept, paints, canvas, page.notes)
        lines = np.maximum(lines, kerbs)
        lines = np.maximum(lines, outline(objects, ink, paints, canvas, page.notes))
        _add_marks(page.marks, land)
    if land.water.any():
        water = Water(land.water, ink)
        cover, shore = water.paint(colours, canvas.crisp(ink), paints, canvas, page.notes)
        lines = np.maximum(lines * (1 - cover), shore)
        if stamped:
            page.marks.waves(water.open)
    return colours, lines


def _lay(sheet: Sheet, colours: Floats, lines: Floats, canvas: Canvas) -> None:
    """Draw a sheet over planes, in place."""
    if (drawn := rasterise(sheet, canvas)) is None:
        return
    for top in range(0, canvas.height, STRIP):
        rows = slice(top, top + STRIP)
        cover = drawn[rows, :, 3] * np.float32(1 / 255)
        colours[:, rows] = mix(colours[:, rows], from_rgb(to_planes(drawn[rows])), cover)
        lines[rows] *= 1 - cover


def _under_roofs(tile: Tile, page: Page, metres: float) -> Floats:
    """Two planes: where the photo is cleared for a roof, and where it shows through one."""
    height, width = tile.guides[COVER].shape[:2]
    sheet, (red, green, _) = Sheet(), np.eye(3)
    if BUILDINGS in tile.guides:
        # A real roof has a ragged edge.
        margin = max(EAVES_METRES / metres, EAVES_PIXELS)
        paths = page.buildings.outlines.paths()
        sheet.add_paths(paths, red, red, 2 * margin)
        sheet.add_paths(paths, green, where=page.town.veiled)
    return blur(coverage(sheet, Canvas(0, 0, width, height, 0.5, 0.5))[:2], 1, 1)


def _thinned(strokes: Strokes, light: Floats, land: Land, stamped: bool) -> Strokes:
    """Ink's lines, without those of things that are drawn anew, and lighter on open land."""
    weights = {**LINES, Cover.TREE: 0 if stamped else 0.45}
    kept = sum(weight * land.odds[cover] for cover, weight in weights.items()) * (1 - land.claimed)
    if stamped:
        kept *= land.off_kerb * ramp(land.odds[Cover.TREE], 0.4, 0.15)
        kept *= 1 - STREET_THINNING * ramp(land.street, 0.4, 0.6)
    kept = np.maximum(kept, land.unknown)
    row, column = strokes.edges.place
    # The edge of a shadow is not drawn on land from which the shadow is lifted.
    built = land.odds[[Cover.BUILDING, Cover.PAVED]].sum(0)[row // 2, column // 2]
    sunlit = np.maximum(ramp(strokes.edges.sample(light, -3), *DEEP_SHADE), 0.8 * built)
    return replace(strokes, opacity=strokes.opacity * kept[row // 2, column // 2] * sunlit)


def _add_marks(marks: Marks, land: Land) -> None:
    clear = (1 - land.under_roofs) * (1 - land.street)
    for add, cover in (
        (marks.grass, Cover.GRASS),
        (marks.furrows, Cover.CROP),
        (marks.pebbles, Cover.BARE),
    ):
        add(blur(ramp(land.share(cover) * clear, 0.4, 0.55), 1, 1, 2, 2))


def start(request: EngineRequest, report: Report = quiet) -> IllustratorEngine:
    """The registry's starter."""
    return IllustratorEngine(cast(InkStyle, request.style))
