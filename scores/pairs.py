"""Finds the source of each result, and reads the two."""

from __future__ import annotations

import json
import warnings
from dataclasses import dataclass
from pathlib import Path

import rasterio
from rasterio.errors import NotGeoreferencedWarning

from ..files import read_picture
from ..stylize.errors import SourceError
from ..stylize.raster.grid import TILE
from ..stylize.raster.pixels import Pixels
from .pieces import opaque

SUFFIXES = frozenset({".tif", ".tiff", ".png", ".jpg", ".jpeg", ".jp2", ".webp", ".vrt"})


@dataclass(frozen=True)
class Pair:
    """A source and its cartoon as RGBA with one mask, and the cartoon's tile borders."""

    source: Pixels
    result: Pixels
    columns: list[int]
    rows: list[int]


def match(source: Path, result: Path) -> list[tuple[Path, Path]]:
    """Two files as they are, or the pictures in two folders by name, whatever their formats."""
    for path in (source, result):
        if not path.exists():
            raise SourceError(f"There is no file or folder {path}.")
    if source.is_dir() != result.is_dir():
        raise SourceError("Give two files or two folders, not one of each.")
    if not source.is_dir():
        return [(source, result)]
    sources, results = pictures_in(source), pictures_in(result)
    if lonely := sorted(sources.keys() ^ results.keys()):
        raise SourceError(f"These pictures are in only one of the folders: {', '.join(lonely)}.")
    return [(path, results[name]) for name, path in sources.items()]


def pictures_in(folder: Path) -> dict[str, Path]:
    """The pictures in a folder, by their names without the suffix."""
    found: dict[str, Path] = {}
    for path in sorted(folder.glob("[!.]*")):
        if path.suffix.lower() in SUFFIXES and found.setdefault(path.stem, path) != path:
            raise SourceError(f"{found[path.stem]} and {path.name} have the same name.")
    if not found:
        raise SourceError(f"There are no pictures in {folder}.")
    return found


def read_pair(source: Path, result: Path) -> Pair:
    """Read both, and make each transparent wherever the other is."""
    before, after = read_picture(source).copy(), read_picture(result).copy()
    if before.shape != after.shape:
        sizes = [f"{pixels.shape[1]} × {pixels.shape[0]}" for pixels in (before, after)]
        raise SourceError(f"{source} is {sizes[0]} pixels, but {result} is {sizes[1]}.")
    known = opaque(before, after)
    if not known.any():
        raise SourceError(f"{source} and {result} have no pixel with data in common.")
    before[..., 3] = after[..., 3] = known
    return Pair(before, after, *_borders(result, known.shape[1], known.shape[0]))


def _borders(result: Path, width: int, height: int) -> tuple[list[int], list[int]]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        with rasterio.open(result) as dataset:
            tag = dataset.tags().get("GEOTOON_BORDERS")
    if tag is None:
        return list(range(TILE, width, TILE)), list(range(TILE, height, TILE))
    try:
        borders = json.loads(tag)
        return [int(x) for x in borders["x"]], [int(y) for y in borders["y"]]
    except (ValueError, TypeError, KeyError) as error:
        raise SourceError(f"The tag GEOTOON_BORDERS of {result} is malformed.") from error
