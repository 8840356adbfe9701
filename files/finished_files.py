"""Remembers which files of a set are done, so that the same command continues the set."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

from ..stylize.analysis.measurements import Measurements
from ..stylize.pipeline.destination import saving
from ..stylize.pipeline.job import Result
from ..stylize.styles import Style, style_from_dict
from ..stylize.version import VERSION

RECORD = ".geotoon-finished.jsonl"

NEUTRAL = "also_read", "overwrite", "device", "scheduler"
"""The options that do not change a result."""


class FinishedFiles:
    """A result counts only while it, its input, `request` and the `shared` files are unchanged.

    The record is a file of its own, because a JPEG has no tags that could tell.
    """

    def __init__(self, folder: Path, request: object, shared: Sequence[Path]) -> None:
        self._file, self._request, self._shared = folder / RECORD, request, shared
        self._results = {}
        with suppress(OSError):
            for line in self._file.read_bytes().splitlines():
                # A job that was killed may have left half a line.
                with suppress(ValueError):
                    key, result = json.loads(line)
                    self._results[key] = result

    @classmethod
    def of_set(cls, folder: Path, style: Style, options: Mapping[str, Any]) -> FinishedFiles:
        """For the options of `stylize_file`."""
        asked = {name: options[name] for name in sorted(options) if name not in NEUTRAL}
        shared = [*style.local_files()]
        if isinstance(like := options.get("like"), (str, PathLike)):
            shared.append(Path(like))
        if guides := options.get("guides"):
            # Late, as it loads GDAL's vector drivers.
            from .guide_files import role_and_path

            shared += [Path(role_and_path(guide)[1]) for guide in guides]
        return cls(folder, (style, asked), shared)

    def measurements(self, sources: Sequence[Path], outputs: Sequence[Path]) -> Measurements | None:
        """What the finished files were drawn with. A repaired input would measure otherwise."""
        found = filter(None, map(self._results.get, map(self._key, sources, outputs)))
        text = next((result["measured"] for result in found), None)
        return Measurements.from_json(text, self._file) if text else None

    def find(self, source: Path, output: Path) -> Result | None:
        """The result that an earlier run saved as `output`, if this run would draw the same."""
        if not (found := self._results.get(self._key(source, output))):
            return None
        notices = (*found["notices"], f"{output} was finished before, and is kept.")
        style = style_from_dict(found["style"], Path())
        fields = {name: value for name, value in found.items() if name != "measured"}
        return Result(**{**fields, "path": output, "style": style, "notices": notices})

    def add(self, source: Path, result: Result, measured: Measurements | None) -> None:
        fields = {**asdict(result), "path": None, "style": result.style.to_dict()}
        fields["measured"] = measured and measured.to_json()
        with saving(self._file), self._file.open("a", encoding="utf-8") as stream:
            stream.write("\n" + json.dumps([self._key(source, result.path), fields]))

    def forget(self) -> None:
        """For when the whole set is done."""
        with suppress(OSError):
            self._file.unlink()

    def _key(self, *files: Path) -> str:
        states = []
        for file in (*files, *self._shared):
            # What only GDAL can open, such as a file in a ZIP, is known by its name alone.
            states.append(repr(file.name))
            with suppress(OSError):
                status = file.stat()
                states.append(f"{status.st_size} {status.st_mtime_ns}")
        return hashlib.sha256(repr((VERSION, self._request, states)).encode()).hexdigest()
