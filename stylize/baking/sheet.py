"""The picture that ends a bake: source, teacher and student, side by side."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Sequence

import numpy as np

from ..raster.pixels import Pixels, on_white
from .teacher import Pair

GAP = 8


def comparison_sheet(pairs: Sequence[Pair], students: Sequence[Pixels]) -> Pixels:
    """One row for each tile, at full resolution so that blur cannot hide."""
    side = min(len(student) for student in students)

    def framed(pixels: Pixels) -> Pixels:
        frame = (GAP // 2,), (GAP // 2,), (0,)
        return np.pad(pixels[:side, :side], frame, constant_values=255)

    rows = [(on_white(p.source), p.cartoon, student) for p, student in zip(pairs, students)]
    return np.vstack([np.hstack([framed(pixels) for pixels in row]) for row in rows])


def encode_png(pixels: Pixels) -> bytes:
    """RGB as a PNG file. Pillow is not in every QGIS, and Qt is not outside it."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        checksum = zlib.crc32(kind + data)
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", checksum)

    height, width = pixels.shape[:2]
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    # Each row starts with the number of its filter, and 0 is none.
    rows = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))
    chunks = (b"IHDR", header), (b"IDAT", zlib.compress(rows.tobytes(), 1)), (b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*parts) for parts in chunks)
