"""Sets labels in type, and lays them over a finished tile."""

from __future__ import annotations

import math
import threading
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageDraw, ImageFont, features

from ..raster.grid import Window
from ..raster.pixels import Pixels

FONT = Path(__file__).parent / "font" / "Quicksand-Bold.ttf"
SECOND_FONT = Path(matplotlib.get_data_path()) / "fonts" / "ttf" / "DejaVuSans-Bold.ttf"

HALO = 0.17
"""Its width, in the size of the type."""

MIDDLE = 0.33
"""A label's place lies this far above its baseline, in the size of the type."""

FINE_SIZE = 40
"""Smaller type is set at about this size and reduced, so that it turns cleanly."""

SHAPED = range(0x0590, 0x1100), range(0x1780, 0x1800)
"""Scripts from Hebrew to Burmese, and Khmer, whose letters must be joined or reordered."""

AFFINE: Any = 0
BILINEAR: Any = 2
"""Pillow's numbers for these, whose names differ between its versions."""

NO_FONT = (
    "Some names are left out, as no font on this computer has their letters. Install one that "
    "does, such as Noto Sans CJK for Chinese, Japanese and Korean, restart QGIS if it is open, "
    "and draw again."
)
NO_RAQM = (
    "Names in scripts such as Arabic and Thai are left out, as this Pillow cannot join their "
    "letters. Install FriBiDi, or a Pillow that has Raqm, and draw again."
)
"""Neither gives a name or a count, so that all zooms or pages of a job say it once."""

_FREETYPE = threading.Lock()


class Label(NamedTuple):
    """One line of text, centred on a place. Lengths are the output's pixels."""

    text: str
    x: float
    y: float
    angle: float
    """In degrees, clockwise."""
    size: float
    colour: str
    halo: str
    font: str
    """The path of a font that has all its letters."""


def font_for(text: str) -> str | None:
    """GeoToon's own font, or another that has the letters. None if the text cannot be set."""
    if _lacks_shaping(text):
        return None
    codes = {ord(letter) for letter in text if unicodedata.category(letter)[0] != "C"}
    return next((font for font in _fonts() if codes <= _letters(font)), None)


def text_width(text: str, size: float, font: str) -> float:
    """In pixels."""
    with _FREETYPE:
        return _type(font, FINE_SIZE).getmask(text).size[0] * size / FINE_SIZE


class Lettering:
    """Labels that were placed for a whole job, so that no tile's border cuts or repeats one."""

    def __init__(self, labels: Sequence[Label], without_font: Iterable[str]) -> None:
        self.labels = labels
        self.notices = sorted({NO_RAQM if _lacks_shaping(n) else NO_FONT for n in without_font})
        self._places = np.array([label[1:3] for label in labels]).reshape(-1, 2)
        self._reach = np.array([(len(label.text) + 2) * label.size for label in labels])

    def draw(self, window: Window, cartoon: Pixels) -> Pixels:
        half = np.divide(window[2:], 2)
        apart = np.abs(self._places - window[:2] - half) - half
        if not (near := np.flatnonzero(apart.max(1, initial=-np.inf) < self._reach)).size:
            return cartoon
        page = Image.fromarray(np.ascontiguousarray(cartoon[..., :3]))
        for index in near.tolist():
            label = self.labels[index]
            (x, y), (halo, letters) = _set(label)
            page.paste(label.halo, (x - window.x, y - window.y), halo)
            page.paste(label.colour, (x - window.x, y - window.y), letters)
        return np.dstack([np.asarray(page) * (cartoon[..., 3:] > 0), cartoon[..., 3]])


@lru_cache(64)
def _set(label: Label) -> tuple[tuple[int, int], list[Image.Image]]:
    """The corner of a label, and the masks of its halo and its letters."""
    fine = max(round(FINE_SIZE / label.size), 1)
    size, width = label.size * fine, text_width(label.text, label.size, label.font)
    cos, sin = (turn(math.radians(label.angle)) for turn in (math.cos, math.sin))
    long, short = width / 2 + label.size, 1.1 * label.size
    half = [math.ceil(abs(a) * long + abs(b) * short) for a, b in ((cos, sin), (sin, cos))]
    corner = round(label.x) - half[0], round(label.y) - half[1]
    middle, masks = np.array([long, short]) * fine, []
    offset = middle - np.array([[cos, sin], [-sin, cos]]) @ half * fine
    canvas = 2 * half[0] * fine, 2 * half[1] * fine
    for stroke in (round(HALO * size), 0):
        line = Image.new("L", (math.ceil(2 * middle[0]), math.ceil(2 * middle[1])))
        with _FREETYPE:
            font = _type(label.font, round(size))
            start = round(size), round(middle[1] + MIDDLE * size) - font.getmetrics()[0]
            ImageDraw.Draw(line).text(start, label.text, 255, font, stroke_width=stroke)
        turning = cos, sin, offset[0], -sin, cos, offset[1]
        turned = line.transform(canvas, AFFINE, turning, BILINEAR)
        masks.append(turned.reduce(fine))
    return corner, masks


def _lacks_shaping(text: str) -> bool:
    is_shaped = any(ord(letter) in script for letter in text for script in SHAPED)
    return is_shaped and not features.check("raqm")


def _fonts() -> Iterator[str]:
    yield str(FONT)
    if SECOND_FONT.exists():
        yield str(SECOND_FONT)
    yield from _system_fonts()


@cache
def _system_fonts() -> list[str]:
    # Late, as it lists every font when it is first imported.
    from matplotlib.font_manager import FontManager

    # Matplotlib's own list is kept on disk, and never learns that a font was installed or removed.
    upright = (font for font in FontManager().ttflist if font.style == "normal")
    usable = (font for font in upright if "LastResort" not in Path(font.fname).name)
    ranked = sorted(usable, key=lambda f: ("Sans" not in f.name, f.weight != 700, f.fname))
    return [font.fname for font in ranked]


@cache
def _letters(font: str) -> frozenset[int]:
    return frozenset(FT2Font(font).get_charmap())


@lru_cache(32)
def _type(font: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font, size)
