"""Replaces blocks of a tiled TIFF so that it is whole at every moment, whatever its size.

GDAL writes over a block where it lies, so a crash or a full disk would leave half of one. Here new
blocks and directories go to the end of the file, and one small write to its header then makes
them count. A reader that opened the file before goes on seeing the old picture.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from struct import Struct
from typing import BinaryIO, NamedTuple

import numpy as np

OFFSETS, BYTE_COUNTS = 324, 325
LONG, LONG8 = 4, 16
TYPES = {1: "u1", 2: "u1", 3: "<u2", LONG: "<u4", 5: "<u8", 7: "u1", 12: "<f8", LONG8: "<u8"}
"""By TIFF's numbers. A fraction is only carried over, so it counts as one long number."""

MOST_DIRECTORIES = 32


class UnknownLayoutError(Exception):
    """A file is not as GeoToon writes them, or has no room left."""


class Entry(NamedTuple):
    """The values of one of a directory's tags."""

    type: int
    values: np.ndarray


Directory = dict[int, Entry]
"""The tags of the picture, or of one overview."""


class _Variant(NamedTuple):
    """The sizes in which TIFF and BigTIFF differ."""

    start: bytes
    """The header, up to the place of the first directory."""
    length: Struct
    pointer: Struct
    entry: Struct
    place_type: int


VARIANTS = (
    _Variant(b"II*\0", Struct("<H"), Struct("<I"), Struct("<HHI4s"), LONG),
    _Variant(b"II+\0\10\0\0\0", Struct("<Q"), Struct("<Q"), Struct("<HHQ8s"), LONG8),
)


class TiffBlocks:
    """An open TIFF or BigTIFF, with no buffer. Changes to `directories` are saved with blocks."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.size = file, file.seek(0, os.SEEK_END)
        header = self._read(0, 16)
        if not (known := [found for found in VARIANTS if header.startswith(found.start)]):
            raise UnknownLayoutError("no little-endian TIFF")
        self._variant = known[0]
        self.directories: list[Directory] = []
        (place,) = self._variant.pointer.unpack_from(header, len(self._variant.start))
        while place:
            place = self._read_directory(place)

    @property
    def waste(self) -> int:
        """The bytes that hold no block that is in use."""
        return self.size - sum(int(tags[BYTE_COUNTS].values.sum()) for tags in self.directories)

    def block(self, level: int, number: int) -> bytes:
        """As it is stored."""
        tags = self.directories[level]
        return self._read(*(int(tags[tag].values[number]) for tag in (OFFSETS, BYTE_COUNTS)))

    def save(self, blocks: Mapping[tuple[int, int], bytes]) -> None:
        """Replace some blocks, by their levels and numbers: all of them, or none."""
        try:
            self._file.seek(self.size)
            for (level, number), data in blocks.items():
                self._put(self._file, self.directories[level], number, data)
            first = self._append_directories(self._file, self.directories)
        except BaseException:
            self._file.truncate(self.size)
            raise
        self.size = self._file.tell()
        self._point_to(self._file, first)

    def copy_to(self, target: BinaryIO) -> None:
        """Write the file anew, without what was replaced."""
        _write(target, self._variant.start + self._variant.pointer.pack(0))
        directories = [dict(tags) for tags in self.directories]
        for level, tags in enumerate(directories):
            for tag in (OFFSETS, BYTE_COUNTS):
                tags[tag] = tags[tag]._replace(values=tags[tag].values.copy())
            for number in range(len(tags[OFFSETS].values)):
                self._put(target, tags, number, self.block(level, number))
        self._point_to(target, self._append_directories(target, directories))

    def _read(self, place: int, size: int) -> bytes:
        if place + size > self.size:
            raise UnknownLayoutError("cut short")
        self._file.seek(place)
        return self._file.read(size)

    def _read_directory(self, place: int) -> int:
        """Returns the place of the next."""
        _, count, pointer, entry, place_type = self._variant
        (length,) = count.unpack(self._read(place, count.size))
        data = self._read(place + count.size, length * entry.size + pointer.size)
        tags = {}
        for tag, kind, number, value in entry.iter_unpack(data[: -pointer.size]):
            if kind not in TYPES:
                raise UnknownLayoutError("an unknown type")
            if (size := number * np.dtype(TYPES[kind]).itemsize) > pointer.size:
                value = self._read(pointer.unpack(value)[0], size)
            tags[tag] = Entry(kind, np.frombuffer(value, TYPES[kind], number))
        if not {OFFSETS, BYTE_COUNTS} <= tags.keys() or len(self.directories) == MOST_DIRECTORIES:
            raise UnknownLayoutError("no tiles")
        for tag in (OFFSETS, BYTE_COUNTS):
            tags[tag] = Entry(place_type, tags[tag].values.astype(TYPES[place_type]))
        self.directories.append(tags)
        return pointer.unpack(data[-pointer.size :])[0]

    def _put(self, file: BinaryIO, tags: Directory, number: int, data: bytes) -> None:
        tags[OFFSETS].values[number] = self._append(file, data)
        tags[BYTE_COUNTS].values[number] = len(data)

    def _append_directories(self, file: BinaryIO, directories: list[Directory]) -> int:
        """The last goes first, as each holds the place of the next. Returns that of the first."""
        (_, count, pointer, entry, _), following = self._variant, 0
        for tags in reversed(directories):
            rows = [count.pack(len(tags))]
            for tag, (kind, values) in sorted(tags.items()):
                if len(value := values.tobytes()) > pointer.size:
                    value = pointer.pack(self._append(file, value))
                rows.append(entry.pack(tag, kind, len(values), value))
            following = self._append(file, b"".join(rows) + pointer.pack(following))
        return following

    def _append(self, file: BinaryIO, data: bytes) -> int:
        """Returns its place, which TIFF wants even."""
        padding = bytes(file.tell() % 2)
        place = file.tell() + len(padding)
        if place + len(data) >= 256**self._variant.pointer.size:
            raise UnknownLayoutError("past 4 GB")
        _write(file, padding + data)
        return place

    def _point_to(self, file: BinaryIO, first: int) -> None:
        os.fsync(file.fileno())
        file.seek(len(self._variant.start))
        _write(file, self._variant.pointer.pack(first))
        os.fsync(file.fileno())


def _write(file: BinaryIO, data: bytes) -> None:
    """A file with no buffer may take only a part, as when the disk fills."""
    rest = memoryview(data)
    while rest:
        rest = rest[file.write(rest) :]
