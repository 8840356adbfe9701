"""Builds and finds the private environment in which the worker runs."""

from __future__ import annotations

import os
from pathlib import Path

from ..settings import Setting

OWN_PYTHON = Setting("own_python", "")


def engine_python() -> Path | None:
    """The interpreter that runs the worker, if there is one yet."""
    return Path(own) if (own := OWN_PYTHON.get()) else None


def child_environment() -> dict[str, str]:
    """The environment for a child process, without what QGIS set for itself."""
    theirs = ("PYTHON", "PROJ_", "GDAL_", "QT_", "LD_LIBRARY_PATH")
    return {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
