"""Every local file that a raster is read from, through any depth of VRTs."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Callable

HEADER_BYTES = 1024


def files_behind(names: Iterable[str], list_files: Callable[[str], Iterable[str]]) -> list[Path]:
    """`list_files` is GDAL's list for a dataset, which goes one level deep."""
    seen, waiting = set(), list(names)
    while waiting:
        name = waiting.pop()
        if (known := os.path.realpath(name)) not in seen:
            seen.add(known)
            waiting += list_files(name) if _names_others(name) else ()
    return [Path(name) for name in sorted(seen) if os.path.exists(name)]  # noqa: PTH110


def _names_others(name: str) -> bool:
    """A VRT does, and so does a name such as GTIFF_DIR:1:a.tif. Nothing remote is opened."""
    try:
        with Path(name).open("rb") as file:
            header = file.read(HEADER_BYTES)
    except (OSError, ValueError):
        return "/vsi" not in name and "://" not in name.removeprefix("vrt://")
    return b"<VRTDataset" in header or b"<OGRVRTDataSource" in header
