"""Writes PMTiles 3. QGIS has no library for it, and GDAL writes only vector tiles."""

from __future__ import annotations

import gzip
import hashlib
import json
import struct
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from .cutting import Address
from .tile_set import Description

HEADER = struct.Struct("<7sB11Q6B4iB2i")
FIRST_REQUEST = 16_384
"""The header and the root directory must fit in what a reader fetches first."""

LEAF_ENTRIES = 4096
CLUSTERED, GZIP, UNCOMPRESSED = 1, 2, 1
TILE_TYPES = {"png": 2, "webp": 4}


class Entry(NamedTuple):
    """A tile, or with a `run` of 0, a leaf directory whose tiles begin at that id."""

    id: int
    offset: int
    length: int
    run: int = 1


class PMTiles:
    """A `TileSet` in one file. Tiles wait in another, since they are stored along a curve."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._spool = tempfile.TemporaryFile(dir=path.parent)  # noqa: SIM115
        self._tiles: list[Entry] = []
        self._offsets: dict[bytes, int] = {}

    def add(self, address: Address, data: bytes) -> None:
        end = self._spool.tell()
        # Tiles that are alike, as those of open sea may be, are stored once.
        offset = self._offsets.setdefault(hashlib.sha256(data).digest(), end)
        if offset == end:
            self._spool.write(data)
        self._tiles.append(Entry(tile_id(address), offset, len(data)))

    def finish(self, description: Description) -> None:
        entries, size = [], 0
        placed: dict[int, Entry] = {}
        for tile in sorted(self._tiles):
            if tile.offset not in placed:
                placed[tile.offset] = tile._replace(offset=size)
                size += tile.length
            entries.append(placed[tile.offset]._replace(id=tile.id))
        root, leaves = _directories(entries)
        metadata = gzip.compress(json.dumps(description.metadata()).encode(), mtime=0)
        sections, start = [], HEADER.size
        for length in (len(root), len(metadata), len(leaves), size):
            sections += [start, length]
            start += length
        *centre, zoom = description.centre
        header = HEADER.pack(
            *(b"PMTiles", 3, *sections, len(entries), len(entries), len(placed)),
            *(CLUSTERED, GZIP, UNCOMPRESSED, TILE_TYPES[description.encoding]),
            *(description.zooms[0], description.zooms[-1], *_fixed(description.degrees)),
            *(zoom, *_fixed(centre)),
        )
        with self._path.open("wb") as file:
            file.writelines([header, root, metadata, leaves])
            for offset, entry in placed.items():
                self._spool.seek(offset)
                file.write(self._spool.read(entry.length))

    def close(self) -> None:
        self._spool.close()


def tile_id(address: Address) -> int:
    """A tile's place on the Hilbert curve of its zoom, after all the tiles of lower zooms."""
    zoom, x, y = address
    place = (4**zoom - 1) // 3
    for bit in reversed(range(zoom)):
        east, south = x >> bit & 1, y >> bit & 1
        place += (3 * east ^ south) * 4**bit
        if not south:
            x, y = (~y, ~x) if east else (y, x)
    return place


def _directories(entries: Sequence[Entry]) -> tuple[bytes, bytes]:
    """The root, and the leaves that it needs."""
    root, leaves, size = _directory(entries), b"", LEAF_ENTRIES
    while HEADER.size + len(root) > FIRST_REQUEST:
        pointers, leaves = [], b""
        for first in range(0, len(entries), size):
            leaf = _directory(entries[first : first + size])
            pointers.append(Entry(entries[first].id, len(leaves), len(leaf), run=0))
            leaves += leaf
        root, size = _directory(pointers), 2 * size
    return root, leaves


def _directory(entries: Sequence[Entry]) -> bytes:
    pairs = list(zip([Entry(0, -1, 0), *entries], entries))
    numbers = [
        len(entries),
        *(entry.id - before.id for before, entry in pairs),
        *(entry.run for entry in entries),
        *(entry.length for entry in entries),
        *(0 if e.offset == before.offset + before.length else e.offset + 1 for before, e in pairs),
    ]
    packed = bytearray()
    for number in numbers:
        while number > 127:
            packed.append(number & 127 | 128)
            number >>= 7
        packed.append(number)
    return gzip.compress(packed, mtime=0)


def _fixed(degrees: Iterable[float]) -> list[int]:
    return [round(angle * 1e7) for angle in degrees]
