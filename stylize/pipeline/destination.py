"""Makes an output appear whole or not at all, and keeps the finished tiles until it does."""

from __future__ import annotations

import hashlib
import itertools
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import OutputError
from .sidecars import Sidecars
from .store import TileStore
from .windows_files import delete, long_path, retrying

DESIGN_SUFFIXES = (".svg", ".pdf")
"""Of the outputs that are not rasters."""

PROBE_BYTES = 2**20
LONGEST_NAME = 255 - len(".unfinished")

STORE, SCRATCH, SPENT = "tiles.sqlite", "geotoon-scratch", "geotoon-spent"
"""All that GeoToon makes in a work folder. `SPENT` marks a store that could not be deleted."""


def work_folder(output: Path) -> Path:
    """Where the tiles of an unfinished job wait."""
    name = os.fsencode(output.name)
    short = output.name if len(name) <= LONGEST_NAME else hashlib.sha256(name).hexdigest()[:16]
    return output.with_name(short + ".unfinished")


def is_unfinished(output: Path) -> bool:
    """Whether a job for this output has left tiles to continue from."""
    folder = long_path(work_folder(output))
    return os.path.isfile(folder / STORE) and not (folder / SPENT).exists()  # noqa: PTH113


def numbered(name: str) -> Iterator[str]:
    """A name, then "name 2", "name 3" and so on."""
    yield name
    yield from (f"{name} {number}" for number in itertools.count(2))


def free_name(path: Path, taken: Container[Path] = ()) -> Path:
    """`path`, or the first numbered one, that no file or unfinished job has."""
    return next(
        candidate
        for candidate in map(path.with_stem, numbered(path.stem))
        if not (candidate in taken or candidate.exists() or is_unfinished(candidate))
    )


def renaming_notices(output: Path, saved: Path) -> list[str]:
    """A sentence, if a result was published under another name than was asked for."""
    notice = f"{output.name} is in use, so the result was saved as {saved.name}."
    return [] if saved == output else [notice]


def check_output(output: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse an output that is not local, or would replace an input, a folder or a file unasked."""
    if any(
        p.as_posix().lstrip("/").startswith("vsi") and p.root for p in (output, output.resolve())
    ):
        raise OutputError(f"GDAL would not take {output} for a local file; choose another folder.")
    if os.fsencode(output.absolute()).decode(errors="replace") != str(output.absolute()):
        raise OutputError(f"The path {str(output)!a} is not valid UTF-8; choose another name.")
    if not output.exists():
        return
    # Replacing a file takes its sidecars too.
    replaced = [output, *Sidecars(output).stale]
    for file in filter(os.path.exists, inputs):
        if any(file.samefile(other) for other in replaced):
            raise OutputError(
                f"{file} is an input of this job; choose another name for the result."
            )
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
        self._folder = long_path(work_folder(output))
        self.scratch = self._folder / SCRATCH
        """For files that are needed until the result is published, and no longer."""
        self.draft = self.scratch / "draft" / f"draft{output.suffix}"
        self._folder.mkdir(parents=True, exist_ok=True)
        self.store = self._open_store()
        self._finished = False
        for leftover in (self.scratch, self._folder / SPENT):
            with suppress(OSError):
                delete(leftover)

    def reserve(self, drawn_pixels: int, result_bytes: int = 0) -> None:
        """Check that the disk has room for the tiles that the engine draws, and for the result."""
        kept = (self._folder / STORE).stat().st_size
        needed = max(4 * drawn_pixels - kept, 0) + result_bytes + PROBE_BYTES
        if needed > (free := shutil.disk_usage(self._folder).free):
            raise OutputError(
                f"This job needs about {needed / 1e6:,.0f} MB in {self._output.parent}, which has "
                f"{free / 1e6:,.0f} MB free; make room, or save it elsewhere."
            )
        self.draft.parent.mkdir(parents=True, exist_ok=True)

    def publish(self, placed: bool = True) -> Path:
        """Move the draft into place, or beside it if that file is locked or has appeared since."""
        self._make_sure()
        target = self._output
        try:
            if target.exists() and not self._overwrite:
                raise FileExistsError(target)
            self._move_to(target, placed)
        except (FileExistsError, PermissionError):
            if not self.draft.exists():
                raise
            self._move_to(target := free_name(target), placed)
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
        with suppress(OSError):
            delete(self.scratch)
        if not worth_keeping:
            self._remove_store()

    def _move_to(self, target: Path, placed: bool) -> None:
        sidecars = Sidecars(long_path(target))
        retrying(lambda: self.draft.replace(long_path(target)))
        if target.suffix.lower() in DESIGN_SUFFIXES:
            # GDAL's small files of the same name describe some raster, and never this.
            return
        sidecars.clear(placed)
        for own in self.draft.parent.iterdir():
            own.replace(sidecars.place_for(own.name[len(self.draft.stem) :]))

    def _remove_store(self) -> None:
        """The folder goes only if that empties it: a user may keep files in one of this name."""
        with suppress(OSError):
            try:
                for name in (STORE, f"{STORE}-journal"):
                    delete(self._folder / name)
            except PermissionError:
                (self._folder / SPENT).touch()
            self._folder.rmdir()

    def _open_store(self) -> TileStore:
        file = self._folder / STORE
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
            delete(file)
            return TileStore(file)

    def _make_sure(self) -> None:
        """Flush the draft, and check that the disk did not fill: GDAL can miss that."""
        with tempfile.TemporaryFile(dir=self._folder) as probe:
            probe.write(bytes(PROBE_BYTES))
        with retrying(lambda: self.draft.open("r+b")) as draft:
            os.fsync(draft.fileno())
