"""Several files that are drawn as one set."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Callable, TypeVar

import numpy as np

from ..stylize.analysis.measurements import Measurements
from ..stylize.analysis.value_range import ValueRange, are_comparable, display_range, matched_range
from ..stylize.errors import OutputError, SourceError
from ..stylize.pipeline.source import Mosaic
from ..stylize.pipeline.survey import SAMPLES, measure_as, sample
from ..stylize.progress import Report
from .file_source import FileSource
from .sink import OUTPUT_SUFFIXES, SUFFIXES

T = TypeVar("T")
Opener = Callable[[Path], AbstractContextManager[FileSource]]

FOLDER_SUFFIXES = (*SUFFIXES, ".jp2", ".img", ".webp", ".ecw", ".sid")
"""What is taken from a folder. A VRT there would only repeat its neighbours."""

MOST_FILES_MEASURED = 32
MOST_VALUES = 500_000


def list_inputs(names: Iterable[str | PathLike[str]]) -> list[Path]:
    """The files named, and the pictures directly inside the folders named."""
    files: list[Path] = []
    for path in map(Path, names):
        files += sorted(filter(_is_picture, path.iterdir())) if path.is_dir() else [path]
    if not files:
        raise SourceError("There are no pictures to draw there.")
    return list(dict.fromkeys(files))


def name_outputs(files: Sequence[Path], folder: Path) -> list[Path]:
    """Each result has its input's name, as a GeoTIFF if its format cannot be written."""
    if folder.is_file() or (folder.suffix.lower() in OUTPUT_SUFFIXES and not folder.is_dir()):
        raise OutputError(f"Several inputs go into a folder, and {folder} is a file's name.")
    outputs = [
        folder / (f.name if f.suffix.lower() in SUFFIXES else f"{f.stem}.tif") for f in files
    ]
    taken: dict[str, Path] = {}
    for file, output in zip(files, outputs):
        if (other := taken.setdefault(output.name.casefold(), file)) != file:
            raise OutputError(f"{other} and {file} would both be saved as {output}; rename one.")
    return outputs


def measure_set(files: Sequence[Path], open_file: Opener, report: Report) -> Measurements | None:
    """Measure files as if they were one picture. Those that cannot be read are left out."""
    chosen = files[:: math.ceil(len(files) / MOST_FILES_MEASURED)]

    def each(visit: Callable[[FileSource], T]) -> Iterator[T]:
        for done, file in enumerate(chosen):
            report("Measuring", done / len(chosen))
            try:
                with open_file(file) as source:
                    yield visit(source)
            except SourceError:
                continue

    def raw_values(source: FileSource) -> tuple[ValueRange, np.ndarray] | None:
        if not source.value_range:
            return None
        values = source.raw_sample()[:, :MOST_VALUES]
        # A sheet that is all nodata has nothing to say of the stretch.
        return (source.value_range, values) if values.any() else None

    value_range = _shared_range(list(filter(None, each(raw_values))))

    def tiles(source: FileSource) -> tuple[FileSource, list[np.ndarray]]:
        source.value_range = matched_range(source.value_range, value_range)
        return source, sample(Mosaic.of(source), max(SAMPLES // len(chosen), 1))

    if not (found := list(each(tiles))):
        return None
    measured = measure_as(found[0][0], [tile for _, samples in found for tile in samples])
    return replace(measured, value_range=value_range)


def _is_picture(file: Path) -> bool:
    return file.suffix.lower() in FOLDER_SUFFIXES and not file.name.startswith(".")


def _shared_range(files: Sequence[tuple[ValueRange, np.ndarray]]) -> ValueRange:
    """One stretch for the largest group of files that can share one, from their raw values."""
    groups = ([values for other, values in files if are_comparable(own, other)] for own, _ in files)
    largest = max(groups, key=len, default=None)
    return tuple(np.ravel(display_range(np.hstack(largest))).tolist()) if largest else ()
