"""The functions that run on a Dask worker."""

from __future__ import annotations

import platform
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...stylize.engines.contract import Engine, EngineInfo, Tile
from ...stylize.engines.lanes import Queued
from ...stylize.errors import EngineError
from ...stylize.raster.pixels import Pixels
from ..local import open_local_engine
from ..pipe.messages import unpack_request

_FILES = tempfile.TemporaryDirectory(prefix="geotoon-")
"""Copies of the models that are files on the coordinator. They go when the worker does."""


class Loaded:
    """The one engine of this process. A job with another style waits for its tiles to finish."""

    _engine: Engine

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._request: dict[str, Any] | None = None
        self._users = 0

    @contextmanager
    def engine(self, request: dict[str, Any]) -> Iterator[Engine]:
        with self._changed:
            self._changed.wait_for(lambda: self._request == request or not self._users)
            if self._request != request:
                if self._request is not None:
                    self._request = None
                    self._engine.close()
                self._engine = Queued(open_local_engine(unpack_request(request, Path(_FILES.name))))
                self._request = request
            self._users += 1
        try:
            yield self._engine
        finally:
            with self._changed:
                self._users -= 1
                self._changed.notify_all()


_loaded = Loaded()


def holds(name: str, size: int) -> bool:
    """Whether a file has arrived whole."""
    file = Path(_FILES.name, name)
    return file.is_file() and file.stat().st_size == size


def receive(name: str, offset: int, data: bytes) -> None:
    """Store a piece of a file."""
    file = Path(_FILES.name, name)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("ab") as stream:
            stream.truncate(offset)
            stream.write(data)
    except OSError as error:
        # A bare `OSError` would pass for a lost worker.
        raise EngineError(
            f"A worker on {platform.node()} cannot store {file} ({error.strerror}); make room "
            "there, or start it with another TMPDIR."
        ) from error


def start(request: dict[str, Any]) -> EngineInfo:
    """Load the engine."""
    with _loaded.engine(request) as engine:
        return engine.info


def paint(request: dict[str, Any], tile: Tile) -> Pixels:
    """Paint a tile."""
    with _loaded.engine(request) as engine:
        return engine.paint(tile)
