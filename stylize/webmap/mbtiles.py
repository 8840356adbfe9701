"""Writes MBTiles 1.3."""

from __future__ import annotations

import json
import sqlite3
from pathlib import Path
from typing import Any

from .cutting import Address
from .tile_set import Description

SCHEMA = """
    PRAGMA application_id = 0x4d504258;
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    CREATE TABLE metadata (name TEXT, value TEXT);
    CREATE TABLE tiles (zoom_level INTEGER, tile_column INTEGER, tile_row INTEGER, tile_data BLOB);
    CREATE UNIQUE INDEX tile_index ON tiles (zoom_level, tile_column, tile_row);
"""
"""A draft needs no journal: it is flushed when it is published, and dropped after a crash."""


class MBTiles:
    """A `TileSet` in SQLite."""

    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path)
        self._db.executescript(SCHEMA)

    def add(self, address: Address, data: bytes) -> None:
        from_south = 2**address.zoom - 1 - address.y
        self._db.execute("INSERT INTO tiles VALUES (?, ?, ?, ?)", (*address[:2], from_south, data))

    def finish(self, description: Description) -> None:
        rows = [(name, _text(value)) for name, value in description.metadata().items()]
        self._db.executemany("INSERT INTO metadata VALUES (?, ?)", rows)
        self._db.commit()

    def close(self) -> None:
        self._db.close()


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return json.dumps(value)
    return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)
