"""Where the private environment lies, whether it is complete, and what in it is ours to delete."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from qgis.PyQt.QtCore import QStandardPaths

from ...stylize.errors import EngineError
from ...stylize.pipeline.windows_files import delete, long_path
from ..i18n import tr
from ..settings import Setting

OWN_PYTHON = Setting("own_python", "")
FOLDER = Setting("engine_folder", "")
"""The folder that the user chose for the `Home`; empty until they agree to install."""
FOUND = Setting[dict[str, Any]]("engine_found", {})
"""What the worker said of itself when it was verified."""

REQUIREMENTS = Path(__file__).with_name("requirements.txt")


class Home:
    """GeoToon's own subfolder of a folder that may hold anything else."""

    def __init__(self, folder: Path | str) -> None:
        self.root = Path(folder, "geotoon-engine")
        self.tools = self.root / "tools"
        self.cache = self.root / "cache"
        self.environment = self.root / "environment"
        self.models = self.root / "models"
        self.log = self.root / "install.log"
        self._mark = self.root / "created-by-geotoon"
        self._stamp = self.root / "verified.txt"

    @property
    def python(self) -> Path:
        return self.environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

    @property
    def ours(self) -> bool:
        return os.path.isfile(self._mark)  # noqa: PTH113 - pathlib's raises in a closed folder

    @property
    def complete(self) -> bool:
        """Whether it was verified, with the packages that this version of GeoToon needs."""
        with suppress(OSError):
            return self.python.exists() and self._stamp.read_bytes() == REQUIREMENTS.read_bytes()
        return False

    def claim(self) -> None:
        """Create the subfolder, or take up one from an earlier attempt, as incomplete."""
        self.root.mkdir(parents=True, exist_ok=True)
        if not self.ours and any(self.root.iterdir()):
            raise EngineError(
                tr("{} holds files that are not GeoToon's; choose another folder.").format(
                    self.root
                )
            )
        self._mark.touch()
        self._stamp.unlink(missing_ok=True)

    def mark_complete(self) -> None:
        self._stamp.write_bytes(REQUIREMENTS.read_bytes())

    def discard(self, *parts: Path) -> None:
        """Delete some parts. Of a link, only the link goes."""
        for part in parts if self.ours else ():
            delete(part)

    def remove(self) -> None:
        """Delete what GeoToon created. The mark goes last, so that this can be repeated."""
        parts = self.environment, self.cache, self.tools, self.models, self.log
        self.discard(self._stamp, *parts, self._mark)
        with suppress(OSError):
            self.root.rmdir()


def private_home() -> Home | None:
    """The private environment's home, complete or not, if the user has agreed to one."""
    return Home(folder) if (folder := FOLDER.get()) else None


def engine_python() -> Path | None:
    """The interpreter that runs the worker, once there is a verified one."""
    if own := OWN_PYTHON.get():
        return Path(own)
    home = private_home()
    return home.python if home and home.complete else None


def engine_has_gpu() -> bool:
    """Whether there is a worker, and it found a GPU when it was verified."""
    return engine_python() is not None and not FOUND.get().get("device", "cpu").startswith("cpu")


def default_folder() -> str:
    """Not the QGIS profile, which on Windows may roam, and be copied at every sign-in."""
    return QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)


def megabytes_in(folder: Path) -> float:
    """The size of a folder, whose files may come and go, and be linked from several places."""
    sizes = {}
    for parent, _, names in os.walk(long_path(folder)):
        for name in names:
            with suppress(OSError):
                file = Path(parent, name).lstat()
                sizes[file.st_ino or (parent, name)] = file.st_size
    return sum(sizes.values()) / 1e6


def free_megabytes(folder: Path) -> float:
    """The free space where a folder is, or would be created."""
    for place in (folder, *folder.parents):
        with suppress(OSError):
            return shutil.disk_usage(place).free / 1e6
    return 0.0
