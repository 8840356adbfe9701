"""File operations that survive Windows: its limit on paths, and files that others briefly hold."""

from __future__ import annotations

import ntpath
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import Callable, TypeVar

T = TypeVar("T")

RETRY_SECONDS = (0.05, 0.1, 0.2, 0.4, 0.8)


def extended_path(path: str) -> str:
    """An absolute Windows path in the form that has no limit of 260 characters."""
    if path.startswith("\\\\?\\"):
        return path
    path = ntpath.normpath(path)
    return "\\\\?\\UNC" + path[1:] if path.startswith("\\\\") else "\\\\?\\" + path


def long_path(path: Path) -> Path:
    """An absolute path that may be of any length. GDAL cannot take it for a URL either."""
    return Path(extended_path(str(path.absolute()))) if os.name == "nt" else path.absolute()


def retrying(action: Callable[[], T]) -> T:
    """Do something to a file, waiting for a virus scanner or a dying process to let go of it."""
    for seconds in RETRY_SECONDS:
        with suppress(PermissionError):
            return action()
        time.sleep(seconds)
    return action()


def delete(path: Path) -> None:
    """Delete a file or a whole folder, if it is there. Of a link, only the link goes."""
    path = long_path(path)
    if path.is_dir() and not path.is_symlink():
        retrying(lambda: shutil.rmtree(path))
    else:
        retrying(lambda: path.unlink(missing_ok=True))
