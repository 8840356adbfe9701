"""Rewrites the faces of 3D models, as in a multipatch, as polygons, which Shapely can read."""

from __future__ import annotations

import struct

POINT, LINE, POLYGON, MULTIPOLYGON, COLLECTION = 1, 2, 3, 6, 7
PLAIN = {15: MULTIPOLYGON, 16: MULTIPOLYGON, 17: POLYGON}
"""A polyhedral surface, a TIN and a triangle are laid out in WKB as these are."""

POINT_BYTES = 16


def as_polygons(data: bytes | None) -> bytes | None:
    """For WKB as pyogrio gives it: little-endian, and here in 2D."""
    if data is None or not (data[1] in PLAIN or data[1] == COLLECTION):
        return data
    _retype(changed := bytearray(data), 0)
    return bytes(changed)


def _retype(data: bytearray, start: int) -> int:
    """Change the geometry that begins at `start`, and return its end."""
    kind = data[start + 1] = PLAIN.get(data[start + 1], data[start + 1])
    if kind == POINT:
        return start + 5 + POINT_BYTES
    if kind == LINE:
        return _end_of_line(data, start + 5)
    end = start + 9
    for _ in range(*struct.unpack_from("<I", data, start + 5)):
        end = _end_of_line(data, end) if kind == POLYGON else _retype(data, end)
    return end


def _end_of_line(data: bytearray, start: int) -> int:
    return start + 4 + POINT_BYTES * struct.unpack_from("<I", data, start)[0]
