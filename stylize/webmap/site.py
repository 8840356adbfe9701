"""A web map as a folder for any static host: its tiles, its page, and its viewer."""

from __future__ import annotations

import html
import json
import shutil
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from string import Template

from ..errors import OutputError
from ..pipeline.destination import Destination
from ..pipeline.windows_files import long_path, retrying
from .cutting import Address
from .tile_set import KEY, Description

PAGE, TILEJSON, VIEWER, ORIGINAL = "index.html", "tiles.json", "viewer", "original"
ORIGINAL_ENCODING = "webp"


class XyzFolder:
    """Tiles as Z/X/Y files."""

    def __init__(self, folder: Path, encoding: str) -> None:
        self.folder, self._encoding = folder, encoding

    def add(self, address: Address, data: bytes) -> None:
        column = self.folder / str(address.zoom) / str(address.x)
        column.mkdir(parents=True, exist_ok=True)
        (column / f"{address.y}.{self._encoding}").write_bytes(data)


class Site(XyzFolder):
    """A `TileSet`, with a second set of tiles to show behind the curtain."""

    def __init__(self, folder: Path, encoding: str) -> None:
        super().__init__(folder, encoding)
        self.original = XyzFolder(folder / ORIGINAL, ORIGINAL_ENCODING)

    def finish(self, description: Description) -> None:
        here, tiles = Path(__file__).parent, f"{{z}}/{{x}}/{{y}}.{description.encoding}"
        # The installed files may be read-only, and a copy of that could not be replaced.
        for file in filter(Path.is_file, (here / VIEWER).rglob("*")):
            (copy := self.folder / file.relative_to(here)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        west, south, east, north = description.bounds.degrees
        original = f"{ORIGINAL}/{{z}}/{{x}}/{{y}}.{ORIGINAL_ENCODING}"
        settings = {
            "cartoon": tiles,
            "original": original if self.original.folder.exists() else None,
            "bounds": [[south, west], [north, east]],
            "minZoom": description.zooms[0],
            "maxZoom": description.zooms[-1],
        }
        texts = {
            "name": description.name,
            "summary": description.summary,
            "credits": description.credits,
            "settings": json.dumps(settings),
        }
        page = Template((here / PAGE).read_text("utf-8")).substitute(
            {key: html.escape(text) for key, text in texts.items()}
        )
        (self.folder / PAGE).write_text(page, "utf-8", "replace")
        listing = {"tilejson": "3.0.0", "tiles": [tiles], **description.metadata()}
        listing[KEY]["entries"] = sorted(entry.name for entry in self.folder.iterdir())
        (self.folder / TILEJSON).write_text(json.dumps(listing, indent=2) + "\n")

    def close(self) -> None:
        """No file stays open."""


class SiteDestination(Destination):
    """Only an earlier web map is replaced. Whatever else the folder holds, such as .git, stays."""

    def publish(self, placed: bool = True) -> Path:
        folder, replaced = long_path(self._output), self.scratch / "replaced"
        names = [entry.name for entry in self.draft.iterdir()]
        check_site(self._output, names, self._overwrite)
        folder.mkdir(exist_ok=True)
        replaced.mkdir()
        moves = [(folder / name, replaced / name) for name in _earlier_entries(folder)]
        # The listing goes first, so that after a crash it still says which entries are ours.
        names.sort(key=lambda name: (name != TILEJSON, name == PAGE))
        moves += [(self.draft / name, folder / name) for name in names]
        with ExitStack() as undo:
            for old, new in moves:
                retrying(partial(shutil.move, old, new))
                undo.callback(shutil.move, new, old)
            undo.pop_all()
        self._finished = True
        return self._output


def site_entries(zooms: Iterable[int], with_original: bool) -> list[str]:
    """What a web map will put in its folder."""
    return [PAGE, TILEJSON, VIEWER, *map(str, zooms), *[ORIGINAL] * with_original]


def check_site(
    folder: Path, names: Iterable[str], overwrite: bool, inputs: Iterable[Path] = ()
) -> None:
    """Refuse a folder in which these entries would replace what they must not."""
    if folder.exists() and not folder.is_dir():
        raise OutputError(f"{folder} is a file; name a folder, a .pmtiles or a .mbtiles.")
    earlier = _earlier_entries(folder)
    for name in sorted({*names} - {*earlier}):
        if (folder / name).exists():
            raise OutputError(
                f"{folder / name} is in the way, and is no part of a web map that GeoToon drew; "
                "choose another folder."
            )
    for file in inputs:
        if any(file.resolve().is_relative_to((folder / name).resolve()) for name in earlier):
            raise OutputError(f"{file} is an input of this job; choose another folder.")
    if earlier and not overwrite:
        raise OutputError(f"{folder} holds a web map; choose another folder, or allow overwriting.")


def _earlier_entries(folder: Path) -> list[str]:
    """What is there of the web map that the folder's listing describes."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        listed = [*json.loads((folder / TILEJSON).read_bytes())[KEY]["entries"], TILEJSON]
        there = (entry.name for entry in folder.iterdir() if entry.name in listed)
        return sorted(there, key=lambda name: name == TILEJSON)
    return []
