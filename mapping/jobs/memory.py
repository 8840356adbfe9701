"""Keeps QGIS's memory from growing with the size of a job."""

from __future__ import annotations

import ctypes
import itertools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Callable

from osgeo import gdal

CACHE_BYTES = 2**27
TRIM_EVERY = 16


@contextmanager
def bounded_memory() -> Iterator[Callable[[], None]]:
    """Shrink GDAL's cache, which a job would fill. Call what this yields after each tile."""
    usual, tiles = gdal.GetCacheMax(), itertools.count(1)
    gdal.SetCacheMax(min(usual, CACHE_BYTES))
    try:
        yield lambda: None if next(tiles) % TRIM_EVERY else _trim()
    finally:
        # Another job may have restored it meanwhile.
        gdal.SetCacheMax(max(usual, gdal.GetCacheMax()))
        _trim()


def _trim() -> None:
    """glibc keeps freed memory that lies between the small blocks that QGIS still uses."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)
