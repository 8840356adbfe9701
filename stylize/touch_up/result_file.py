"""The pixels and tags of a finished result, and changes to them that keep its overviews true."""

from __future__ import annotations

import math
import zlib
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO
from xml.etree import ElementTree  # nosec B405
from xml.sax.saxutils import unescape  # nosec B406

import numpy as np

from ..pipeline.geotiff import BLOCK, CREATION_OPTIONS
from ..raster.grid import Layout, Tiling, Window
from ..raster.pixels import Pixels
from .tiff_blocks import Entry, TiffBlocks, UnknownLayoutError

WIDTH, HEIGHT, TILE_WIDTH, TILE_HEIGHT, GDAL_METADATA = 256, 257, 322, 323, 42112
ASCII = 2
LAYOUT = {258: [8] * 4, 259: [8], 284: [1], 317: [2], TILE_WIDTH: [BLOCK], TILE_HEIGHT: [BLOCK]}
"""Four bytes a pixel, deflated, interleaved, and as differences along the row."""


class ResultFile:
    """A GeoTIFF as GeoToon writes them. Nothing reaches the file before `save`."""

    def __init__(self, file: BinaryIO) -> None:
        self.tiff = TiffBlocks(file)
        self._levels: list[Window] = []
        self._blocks: dict[tuple[int, int], Pixels] = {}
        self._changed: set[tuple[int, int]] = set()
        try:
            for tags in self.tiff.directories:
                if any(tags[tag].values.tolist() != value for tag, value in LAYOUT.items()):
                    raise UnknownLayoutError("other options")
                self._levels.append(
                    Window(0, 0, *(int(tags[n].values[0]) for n in (WIDTH, HEIGHT)))
                )
            text = self.tiff.directories[0][GDAL_METADATA].values.tobytes().rstrip(b"\0")
            # Expat reads no outside file, and GDAL has parsed this text already.
            self._metadata = ElementTree.fromstring(text)  # nosec B314
        except (LookupError, ElementTree.ParseError) as error:
            raise UnknownLayoutError("no result's tags") from error
        self.whole = self._levels[0]

    def tag(self, name: str) -> str:
        """One of the result's tags, or "". GDAL escapes them once more than XML does."""
        texts = (item.text or "" for item in self._metadata if item.get("name") == name)
        return unescape(next(texts, ""), {"&quot;": '"'})

    def read(self, window: Window, level: int = 0) -> Pixels:
        pixels = np.empty((window.height, window.width, 4), np.uint8)
        for key, place in self._touching(window, level):
            shared = place.intersect(window)
            pixels[shared.within(window)] = self._block(key)[shared.within(place)]
        return pixels

    def save(self, parts: Sequence[tuple[Window, Pixels]], tags: Mapping[str, str]) -> None:
        """Replace some parts and plain tags: all of them, or none. An empty tag is removed."""
        for window, pixels in parts:
            self._write(window, pixels, 0)
            for level in range(1, len(self._levels)):
                window, pixels = self._reduced(window, level)
                self._write(window, pixels, level)
        for item in [item for item in self._metadata if item.get("name") in tags]:
            self._metadata.remove(item)
        for name in filter(tags.get, tags):
            ElementTree.SubElement(self._metadata, "Item", name=name).text = tags[name]
        text = ElementTree.tostring(self._metadata, "unicode").encode() + b"\0"
        self.tiff.directories[0][GDAL_METADATA] = Entry(ASCII, np.frombuffer(text, np.uint8))
        keys = sorted(self._changed)
        with ThreadPoolExecutor() as pool:
            self.tiff.save(dict(zip(keys, pool.map(_encoded, map(self._block, keys)))))

    def _touching(self, window: Window, level: int) -> list[tuple[tuple[int, int], Window]]:
        tiling = Tiling(*self._levels[level][2:], Layout(BLOCK))
        return [
            ((level, row * len(tiling.columns) + column), tiling.window(column, row))
            for column, row in tiling.touching(window)
        ]

    def _block(self, key: tuple[int, int]) -> Pixels:
        if key not in self._blocks:
            try:
                steps = np.frombuffer(zlib.decompress(self.tiff.block(*key)), np.uint8)
                self._blocks[key] = steps.reshape(BLOCK, BLOCK, 4).cumsum(1, np.uint8)
            except (zlib.error, ValueError, IndexError) as error:
                raise UnknownLayoutError("a damaged block") from error
        return self._blocks[key]

    def _write(self, window: Window, pixels: Pixels, level: int) -> None:
        for key, place in self._touching(window, level):
            shared = place.intersect(window)
            self._block(key)[shared.within(place)] = pixels[shared.within(window)]
            self._changed.add(key)

    def _reduced(self, changed: Window, level: int) -> tuple[Window, Pixels]:
        """The part of an overview that a change to the level before it touches."""
        finer, coarser = self._levels[level - 1 : level + 1]
        columns, rows = (
            _borders(start, size, before / after, after)
            for start, size, before, after in zip(changed[:2], changed[2:], finer[2:], coarser[2:])
        )
        x, y = (math.floor(borders[0]) for borders in (columns[1], rows[1]))
        needed = Window(x, y, math.ceil(columns[1][-1]) - x, math.ceil(rows[1][-1]) - y)
        seen = self.read(needed.intersect(finer), level - 1)
        colours = _averaged(seen, columns[1] - x, rows[1] - y)
        window = Window(columns[0], rows[0], colours.shape[1], len(colours))
        # No touch-up changes the alpha, which GDAL's versions reduce each in its own way.
        return window, np.dstack([colours, self.read(window, level)[..., 3]])


def _encoded(block: Pixels) -> bytes:
    steps = block.copy()
    steps[:, 1:] -= block[:, :-1]
    return zlib.compress(steps.data, int(str(CREATION_OPTIONS["ZLEVEL"])))


def _borders(start: int, size: int, step: float, most: int) -> tuple[int, np.ndarray]:
    """The first coarse pixel over a range of fine ones, and the borders of all, in fine pixels."""
    first, stop = math.floor(start / step), min(math.ceil((start + size) / step), most)
    return first, np.arange(first, stop + 1) * step


def _averaged(pixels: Pixels, columns: np.ndarray, rows: np.ndarray) -> Pixels:
    """RGB as in GDAL's overviews: each pixel counts by its share, unless it is transparent."""
    shown = pixels[..., 3:] > 0
    sums = np.concatenate([pixels[..., :3] * shown, shown], 2, dtype=np.float32)
    for axis, borders in enumerate((rows, columns)):
        step, low, high = borders[1] - borders[0], borders[:-1], borders[1:]
        places = np.floor(low) + np.arange(math.ceil(step) + 1)[:, None]
        shares = (np.minimum(places + 1, high) - np.maximum(places, low)).clip(0) / step
        shares = shares.astype(np.float32).reshape(*shares.shape, *[1] * (2 - axis))
        taps = (sums.take(place, axis, mode="clip") for place in places.astype(np.intp))
        sums = np.sum([tap * share for tap, share in zip(taps, shares)], 0)
    return (sums[..., :3] / np.maximum(sums[..., 3:], 1e-6) + 0.5).astype(np.uint8)
