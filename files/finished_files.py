"""Remembers which files of a set are done, so that the same command continues the set."""

from __future__ import annotations

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from ..stylize.pipeline.destination import saving
from ..stylize.pipeline.job import Result
from ..stylize.styles import style_from_dict
from ..stylize.version import VERSION

RECORD = ".geotoon-finished.jsonl"


class FinishedFiles:
    """A result counts only while it, its input and `request` are as they were when it was saved.

    The record is a file of its own, because a JPEG has no tags that could tell.
    """

    def __init__(self, folder: Path, request: object) -> None:
        self._file, self._request = folder / RECORD, request
        self._results = {}
        with suppress(OSError):
            for line in self._file.read_bytes().splitlines():
                # A job that was killed may have left half a line.
                with suppress(ValueError):
                    key, result = json.loads(line)
                    self._results[key] = result

    def find(self, source: Path, output: Path) -> Result | None:
        """The result that an earlier run saved as `output`, if this run would draw the same."""
        if not (found := self._results.get(self._key(source, output))):
            return None
        notices = (*found["notices"], f"{output} was finished before, and is kept.")
        style = style_from_dict(found["style"], Path())
        return Result(**{**found, "path": output, "style": style, "notices": notices})

    def add(self, source: Path, result: Result) -> None:
        fields = {**asdict(result), "path": None, "style": result.style.to_dict()}
        with saving(self._file), self._file.open("a", encoding="utf-8") as stream:
            stream.write("\n" + json.dumps([self._key(source, result.path), fields]))

    def forget(self) -> None:
        """For when the whole set is done."""
        with suppress(OSError):
            self._file.unlink()

    def _key(self, *files: Path) -> str:
        states = []
        for file in files:
            # What only GDAL can open, such as a file in a ZIP, is known by its name alone.
            states.append(repr(file.name))
            with suppress(OSError):
                status = file.stat()
                states.append(f"{status.st_size} {status.st_mtime_ns}")
        return hashlib.sha256(repr((VERSION, self._request, states)).encode()).hexdigest()
