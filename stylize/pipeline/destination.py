"""Makes an output appear whole or not at all, and keeps the finished tiles until it does."""

from __future__ import annotations

import itertools
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import OutputError
from .store import TileStore

BYTES_PER_PIXEL = 8
"""Disk space while a job runs: raw overlapping tiles, and the compressed result."""

PROBE_BYTES = 2**20

SIDECARS = (".aux.xml", ".ovr", ".msk")


def work_folder(output: Path) -> Path:
    """Where the tiles of an unfinished job wait."""
    return output.with_name(output.name + ".unfinished")


def numbered(name: str) -> Iterator[str]:
    """A name, then "name 2", "name 3" and so on."""
    yield name
    yield from (f"{name} {number}" for number in itertools.count(2))


def free_name(path: Path, taken: Container[Path] = ()) -> Path:
    """`path`, or the first numbered one, that no file or unfinished job has."""
    return next(
        candidate
        for candidate in map(path.with_stem, numbered(path.stem))
        if not (candidate in taken or candidate.exists() or work_folder(candidate).exists())
    )


def world_file(picture: Path) -> Path:
    """The world file of a PNG or JPEG. GDAL's own ".wld" would be shared with its namesakes."""
    return picture.with_suffix(".pgw" if picture.suffix.lower() == ".png" else ".jgw")


def remove_sidecars(path: Path) -> None:
    """Delete what described an earlier file of this name. GDAL would trust it over the new one."""
    for suffix in SIDECARS:
        path.with_name(path.name + suffix).unlink(missing_ok=True)
    if path.suffix.lower() in (".png", ".jpg", ".jpeg"):
        world_file(path).unlink(missing_ok=True)


def check_output(output: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse an output that would replace an input, a folder, or any file unasked."""
    if not output.exists():
        return
    if any(file.exists() and output.samefile(file) for file in inputs):
        raise OutputError(f"{output} is an input of this job; choose another name for the result.")
    if output.is_dir():
        raise OutputError(f"{output} is a folder; give the result a file name.")
    if not overwrite:
        raise OutputError(f"{output} already exists; choose another name, or allow overwriting.")


@contextmanager
def saving(output: Path) -> Iterator[None]:
    """Turn whatever the disk refuses into one sentence."""
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise OutputError(
            f"Cannot save {output} ({cause}); check that the folder is writable and has room, "
            "then try again."
        ) from error


class Destination:
    """A claim on an output. The result is written at `draft`, then moved by `publish`."""

    def __init__(self, output: Path, overwrite: bool) -> None:
        self._output, self._overwrite = output, overwrite
        self._folder = work_folder(output)
        self.draft = self._folder / "draft" / output.name
        self._folder.mkdir(parents=True, exist_ok=True)
        self.store = self._open_store()
        shutil.rmtree(self.draft.parent, ignore_errors=True)
        self._finished = False

    def reserve(self, pixels: int) -> None:
        """Check that the disk has room for a job of this size."""
        kept = sum(file.stat().st_size for file in self._folder.iterdir())
        needed, free = pixels * BYTES_PER_PIXEL - kept, shutil.disk_usage(self._folder).free
        if needed > free:
            raise OutputError(
                f"This job needs about {needed / 1e6:,.0f} MB in {self._output.parent}, which has "
                f"{free / 1e6:,.0f} MB free; make room, or save it elsewhere."
            )
        self.draft.parent.mkdir()

    def publish(self) -> Path:
        """Move the draft into place, or beside it if that file is locked or has appeared since."""
        self._make_sure()
        target = self._output
        try:
            if target.exists() and not self._overwrite:
                raise FileExistsError(target)
            self.draft.replace(target)
        except (FileExistsError, PermissionError):
            target = self.draft.replace(free_name(target))
        remove_sidecars(target)
        for sidecar in self.draft.parent.iterdir():
            sidecar.replace(target.with_name(target.stem + sidecar.name[len(self.draft.stem) :]))
        self._finished = True
        return target

    def discard(self) -> None:
        """Give up the claim, and the tiles too."""
        self._finished = True
        self.close()

    def close(self) -> None:
        """Give up the claim. The folder stays only if it holds tiles that a rerun can use."""
        worth_keeping = not self._finished
        with suppress(sqlite3.Error):
            worth_keeping = worth_keeping and len(self.store) > 0
        self.store.close()
        shutil.rmtree(self.draft.parent if worth_keeping else self._folder, ignore_errors=True)

    def _open_store(self) -> TileStore:
        file = self._folder / "tiles.sqlite"
        try:
            return TileStore(file)
        except sqlite3.OperationalError as error:
            if "locked" not in str(error):
                raise
            raise OutputError(
                f"Another job is writing {self._output}; wait for it, or choose another name."
            ) from error
        except sqlite3.DatabaseError:
            # A damaged store held nothing that cannot be drawn again.
            file.unlink()
            return TileStore(file)

    def _make_sure(self) -> None:
        """Flush the draft, and check that the disk did not fill: GDAL can miss that."""
        with tempfile.TemporaryFile(dir=self._folder) as probe:
            probe.write(bytes(PROBE_BYTES))
        with self.draft.open("r+b") as draft:
            os.fsync(draft.fileno())
