"""The lanes in which an engine paints tiles at once: how many fit, and the queue for them."""

from __future__ import annotations

import ctypes
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from ..progress import Report, quiet
from ..raster.pixels import Pixels
from .contract import Engine, Tile

MEMORY_SHARE = 1 / 3
"""Of what is free. The rest is for the job's caches, and for the user's other work."""

MOST_LANES = 16
"""One thread reads and writes for them all, and cannot feed more."""

MEMINFO, CGROUP = Path("/proc/meminfo"), Path("/sys/fs/cgroup")


class Queued:
    """An engine with a waiting lane, so that a tile is ready the moment one is finished."""

    def __init__(self, engine: Engine) -> None:
        self.info = replace(engine.info, lanes=engine.info.lanes + 1)
        self._engine = engine
        # Each thread that paints keeps its peak of memory, so only these few ever do.
        self._lanes = ThreadPoolExecutor(engine.info.lanes, "geotoon-lane")

    def paint(self, tile: Tile, report: Report = quiet) -> Pixels:
        def paint_unless_cancelled() -> Pixels:
            report("Drawing", 0.0)
            return self._engine.paint(tile, report)

        return self._lanes.submit(paint_unless_cancelled).result()

    def close(self) -> None:
        self._lanes.shutdown()
        self._engine.close()


def count_lanes(megabytes: int) -> int:
    """One to a core, as far as memory allows, if each takes so much at its peak."""
    return max(min(_cores(), int(MEMORY_SHARE * _free_bytes() / megabytes / 1e6), MOST_LANES), 1)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _free_bytes() -> int:
    """As psutil would tell, which QGIS lacks."""
    if sys.platform == "win32":
        # MEMORYSTATUSEX: its own size and the load, then the total and the free bytes, and more.
        status = (ctypes.c_uint64 * 8)(64)
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return status[2]
    if sys.platform != "linux":
        # macOS keeps none free, and compresses what is idle.
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    available = 1024 * int(re.findall(r"MemAvailable:\s*(\d+)", MEMINFO.read_text())[0])
    # A container is shown its host's memory, and killed at its own limit.
    files = CGROUP / "memory.max", CGROUP / "memory/memory.limit_in_bytes"
    limits = (file.read_text().strip() for file in files if file.exists())
    return min([available, *(int(limit) for limit in limits if limit.isdigit())])
