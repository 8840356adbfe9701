"""Cuts the parts of a drawing into web tiles, and compresses those."""

from __future__ import annotations

import io
import zlib
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ..errors import OutputError
from ..raster.grid import Window
from ..raster.pixels import Pixels
from .mercator import SIDE, Level

ENCODINGS: dict[str, dict[str, Any]] = {
    # Runs pack filtered rows nearly as well as a search for matches does, and far sooner.
    "png": {"compress_type": zlib.Z_RLE},
    "webp": {"quality": 88, "method": 1},
}


class Address(NamedTuple):
    """A tile, with rows counted from the north."""

    zoom: int
    x: int
    y: int


class Cutter:
    """Takes each pixel of a level once, in any order, and gives each tile when it is complete."""

    def __init__(self, level: Level, density: int = 1) -> None:
        """The drawing has `density` pixels a side for each of the level's."""
        self._zoom, self._side = level.zoom, SIDE * density
        self._whole = Window(*(size * density for size in level.window))
        self._begun: dict[Address, tuple[Pixels, int]] = {}

    def add(self, window: Window, pixels: Pixels) -> Iterator[tuple[Address, Pixels]]:
        """Yield the tiles that a window completes, unless they are empty."""
        side, placed = self._side, window.moved(*self._whole[:2])
        columns = range(placed.x // side, -(-(placed.x + placed.width) // side))
        rows = range(placed.y // side, -(-(placed.y + placed.height) // side))
        for x, y in product(columns, rows):
            square, address = Window(x * side, y * side, side, side), self._address(x, y)
            begun = self._begun.pop(address, None)
            tile, missing = begun or self._begin(square)
            shared = square.intersect(placed)
            tile[shared.within(square)] = pixels[shared.within(placed)]
            if missing := missing - shared.width * shared.height:
                self._begun[address] = tile, missing
            elif tile[..., 3].any():
                yield address, tile

    def _address(self, x: int, y: int) -> Address:
        return Address(self._zoom, x % 2**self._zoom, y)

    def _begin(self, square: Window) -> tuple[Pixels, int]:
        # Both ends of an area that crosses the antimeridian may lie in one tile.
        world = self._side * 2**self._zoom
        parts = (square.moved(turn * world, 0).intersect(self._whole) for turn in (-1, 0, 1))
        pixels = np.zeros((self._side, self._side, 4), np.uint8)
        return pixels, sum(part.width * part.height for part in parts)


def check_encoding(encoding: str) -> None:
    """Refuse a format of tiles that is unknown, or that this Pillow was built without."""
    if encoding not in ENCODINGS:
        raise OutputError(f"Tiles are {' or '.join(ENCODINGS)}, and not {encoding}.")
    # Late, as QGIS on Linux may lack Pillow, and its other exports need none.
    try:
        from PIL import features
    except ModuleNotFoundError as error:
        raise OutputError(
            "A web map needs Pillow. Install it, as python3-pil on Debian and Ubuntu."
        ) from error
    if encoding == "webp" and not features.check("webp"):
        raise OutputError("This Pillow cannot write WebP; choose PNG, and leave out the original.")


def encode(tile: Pixels, encoding: str) -> bytes:
    """The file of a tile, which has alpha only if it needs it."""
    from PIL import Image

    image, file = Image.fromarray(tile), io.BytesIO()
    image = image.convert("RGB") if tile[..., 3].min() == 255 else image
    image.save(file, encoding, **ENCODINGS[encoding])
    return file.getvalue()
