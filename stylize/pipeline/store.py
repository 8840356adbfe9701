"""Keeps painted tiles until their job is done, so that a broken job continues."""

from __future__ import annotations

import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterable
from copy import copy
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ..engines.contract import EngineInfo, Tile
from ..raster.grid import Window
from ..raster.pixels import Pixels
from ..styles import Style
from ..version import VERSION

FORMAT = 1


def tile_digest(tile: Tile, style: Style, info: EngineInfo) -> str:
    """A hash of all that decides a painted tile, so that a stale one is never taken for it."""
    facts = [style.to_dict(), info.fingerprint, asdict(tile.tone), asdict(tile.ground), tile.part]
    return digest_of([facts, list(tile.guides)], [tile.pixels, *tile.guides.values()])


def digest_of(facts: Any, arrays: Iterable[np.ndarray]) -> str:
    """A hash of JSON data and some arrays, under this version of GeoToon."""
    digest = hashlib.sha256(json.dumps([VERSION, facts], sort_keys=True).encode())
    for array in arrays:
        digest.update(repr(array.shape).encode())
        digest.update(np.ascontiguousarray(array).ravel().data)
    return digest.hexdigest()


class TileStore:
    """Tiles by window, in SQLite: writes are atomic, and its lock dies with the process."""

    def __init__(self, path: Path | str = ":memory:") -> None:
        self._lock, self._layer = threading.Lock(), ""
        self._db = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
        try:
            self._db.executescript(
                f"""
                PRAGMA page_size = 65536;
                PRAGMA locking_mode = EXCLUSIVE;
                PRAGMA synchronous = NORMAL;
                PRAGMA secure_delete = OFF;
                PRAGMA user_version = {FORMAT};
                CREATE TABLE IF NOT EXISTS tiles (place TEXT PRIMARY KEY, digest TEXT, pixels BLOB);
                """
            )
        except sqlite3.Error:
            self._db.close()
            raise

    def layer(self, name: str) -> TileStore:
        """A separate set of tiles in the same file, as for a page, a scene or an underpainting."""
        layer = copy(self)
        layer._layer += name
        return layer

    def has(self, window: Window, digest: str) -> bool:
        query = "SELECT 1 FROM tiles WHERE place = ? AND digest = ?"
        return self._execute(query, window, digest) is not None

    def put(self, window: Window, digest: str, pixels: Pixels) -> None:
        self._execute("REPLACE INTO tiles VALUES (?, ?, ?)", window, digest, pixels.data)

    def get(self, window: Window) -> Pixels:
        (data,) = self._execute("SELECT pixels FROM tiles WHERE place = ?", window)
        return np.frombuffer(data, np.uint8).reshape(window.height, window.width, -1)

    def __len__(self) -> int:
        """The tiles of all layers."""
        with self._lock:
            return self._db.execute("SELECT count(*) FROM tiles").fetchone()[0]

    def close(self) -> None:
        self._db.close()

    def _execute(self, query: str, window: Window, *values: Any) -> Any:
        place = self._layer + ",".join(map(str, window))
        with self._lock:
            return self._db.execute(query, (place, *values)).fetchone()
