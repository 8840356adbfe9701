"""What an engine would paint in one tile, kept apart: colours, coats, lines and texture."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.ndimage import distance_transform_edt

from ..engines.contract import Tile
from ..engines.illustrator.illustrator_engine import compose, draw_ground
from ..engines.illustrator.marks import Marks
from ..engines.illustrator.page import Page
from ..engines.ink.artwork import sketch_artwork
from ..engines.ink.finish import in_palette
from ..engines.ink.pen import MAX_OFFSET, Strokes
from ..engines.ink.photo import sketch_photo
from ..guides.marking import coverage
from ..raster.pixels import Pixels
from ..raster.planes import Floats, extreme
from ..styles import InkStyle
from ..vector.shapes import Layer, Shapes, Sheet
from .medium import Medium
from .placed_paths import rows
from .tracing.lines import NO_DOTS, Dots, pixel_numbers

FAINT = 0.02
"""How much the colour matters where it is covered."""


@dataclass
class Sketch:
    """Planes lie on the tile's canvas, and places are counted from the corner of the picture."""

    colours: Pixels
    seen: Floats
    """How much each pixel's colour matters."""
    ink: Dots = NO_DOTS
    hatching: Dots = NO_DOTS
    wash: Pixels | None = None
    coats: dict[str, tuple[Layer, np.ndarray, Pixels]] = field(default_factory=dict)
    """The layer, the colour and the cover of each."""
    rims: dict[str, Pixels] = field(default_factory=dict)
    """The covers along whose borders lines run."""
    rim_ink: Pixels | None = None
    marks: Shapes | None = None


def sketch_ink(tile: Tile, style: InkStyle, medium: Medium) -> Sketch:
    """A tile of an ink style."""
    canvas = tile.canvas
    if tile.tone.artwork:
        colours, strokes, free = sketch_artwork(tile, style)
    else:
        colours, strokes = sketch_photo(tile, style)
        colours, free = in_palette(colours, style), np.ones(colours.shape[1:], np.float32)
    lines = strokes.cover(canvas) * canvas.smooth(free)
    sketch = _begun(tile, canvas.smooth(colours), lines, np.zeros_like(lines), medium)
    sketch.ink = _dots(tile, strokes, canvas.smooth(free), sketch.colours)
    if medium.looks_at_picture:
        sketch.wash, sketch.hatching = medium.over(tile, colours, replace(tile, part=None).canvas)
    return sketch


def sketch_scene(tile: Tile, style: InkStyle, medium: Medium) -> Sketch:
    """A tile of the illustrator. Its things and the user's features are listed elsewhere."""
    canvas, page, marks = tile.canvas, Page(tile, style), Sheet()
    page.marks = Marks(marks, tile, page.paints)
    colours, lines = draw_ground(page, tile, style, canvas)
    notes, free = page.notes, 1 - coverage(page.flat, canvas)[3]
    coats, covered, wet = {}, np.zeros_like(lines), np.zeros_like(lines)
    # What is painted later is cut out of the layers that the file has above its own.
    for name, coat in reversed(notes.coats.items()):
        cover = _step(coat.distance) * coat.free
        covered = np.maximum(covered, cover)
        if coat.layer == Layer.WATER:
            wet = np.maximum(wet, _step(coat.distance))
        else:
            cover *= 1 - wet
        coats[name] = coat.layer, coat.colour, _bytes(cover)
    sketch = _begun(tile, colours, lines, covered, medium)
    sketch.coats = dict(reversed(coats.items()))
    if notes.strokes:
        sketch.ink = _dots(tile, notes.strokes, free * (1 - wet), sketch.colours)
        sketch.rims = {name: _bytes(_step(rim / 2)) for name, rim in notes.rims.items()}
        sketch.rim_ink = _bytes(lines * free * (lines > notes.strokes.cover(canvas) * (1 - wet)))
        if shapes := marks.in_order():
            place = shapes.middle - canvas[:2]
            shapes = rows(shapes, ((place >= 0) & (place < canvas[2:4])).all(1))
            sketch.marks = shapes._replace(middle=np.add(shapes.middle, (tile.x, tile.y)))
    if medium.looks_at_picture:
        around = tile.canvas.grown(4)
        sketch.wash, sketch.hatching = medium.over(
            tile, compose(Page(tile, style), tile, style, around)[0], around
        )
    return sketch


def _begun(tile: Tile, colours: Floats, lines: Floats, covered: Floats, medium: Medium) -> Sketch:
    """Under water, streets and nodata, the ground goes on in the colours beside them."""
    pixels, seen = medium.pixels(colours), 1 - 0.9 * lines * medium.style.ink_opacity
    hidden = (extreme(covered, 1) > 0.8) & (covered > 0.05)
    hidden |= tile.pixels[tile.canvas.covering().slices][..., 3] == 0
    if hidden.any() and not hidden.all():
        pixels = pixels[tuple(distance_transform_edt(hidden, None, False, True))]
    seen[hidden] = FAINT
    return Sketch(pixels, seen)


def _dots(tile: Tile, strokes: Strokes, free: Floats, colours: Pixels) -> Dots:
    """The points of ink that lie in the canvas. `free` is 0 where something covers them."""
    (row, column), count = strokes.edges.place, len(strokes.edges)
    number = pixel_numbers(column + tile.x, row + tile.y)
    neighbours = np.concatenate([number, number, [-1]])[strokes.edges.links[:-1]]
    left, top, width, height = tile.canvas.covering()
    own = (column >= left) & (column < left + width) & (row >= top) & (row < top + height)
    x, y = (np.stack([column, row]) + 0.5 + strokes.offset.clip(-MAX_OFFSET, MAX_OFFSET))[:, own]
    under = (y - top).astype(int).clip(0, height - 1), (x - left).astype(int).clip(0, width - 1)
    return Dots(
        number[own],
        neighbours.reshape(2, count).T[own],
        x + tile.x + 1j * (y + tile.y),
        (strokes.width * strokes.opacity)[own] * free[under],
        colours[under],
    )


def _step(distance: Floats) -> Floats:
    return (distance + 0.5).clip(0, 1)


def _bytes(cover: Floats) -> Pixels:
    return (cover * 255 + 0.5).astype(np.uint8)
