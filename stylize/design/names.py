"""The names of guides, as live text."""

from __future__ import annotations

import math
from functools import cache, partial

import numpy as np
from matplotlib.ft2font import FT2Font
from matplotlib.path import Path
from PIL import Image, ImageDraw, ImageFont

from ..engines.illustrator.paints import rgb
from ..guides.lettering import HALO, MIDDLE, Label, text_width
from ..raster.canvas import Canvas
from ..vector.shapes import LINE, faded
from .document import Text, Typeface
from .tracing.borders import outline_of

TRACED_SIZE = 160


def as_text(label: Label, output: Canvas) -> Text:
    """`output` is the canvas in whose pixels the label is given."""
    size, angle = label.size / output.zoom, math.radians(label.angle)
    x = output.left + label.x / output.zoom_x - MIDDLE * size * math.sin(angle)
    y = output.top + label.y / output.zoom_y + MIDDLE * size * math.cos(angle)
    colour, halo = faded(rgb(label.colour, label.halo), 1)
    width, outline = text_width(label.text, size, label.font), partial(_outline, label, size)
    face = _typeface(label.font)
    return Text(
        label.text, x, y, label.angle, size, width, face, colour, outline, halo, 2 * HALO * size
    )


@cache
def _typeface(file: str) -> Typeface:
    font = FT2Font(file)
    style = font.style_name.lower()
    return Typeface(font.family_name, 700 if "bold" in style else 400, "italic" in style, file)


def _outline(label: Label, size: float) -> Path:
    """Traced from large type, as Pillow joins and orders the letters but gives only pixels."""
    font = ImageFont.truetype(label.font, TRACED_SIZE)
    width = round(text_width(label.text, TRACED_SIZE, label.font))
    page = Image.new("L", (width + 2 * TRACED_SIZE, 3 * TRACED_SIZE))
    start = TRACED_SIZE, 2 * TRACED_SIZE - font.getmetrics()[0]
    ImageDraw.Draw(page).text(start, label.text, 255, font)
    path = next(iter(outline_of(np.asarray(page))), LINE)
    points = np.subtract(path.vertices, (page.width / 2, 2 * TRACED_SIZE)) * size / TRACED_SIZE
    return Path(points, path.codes)
