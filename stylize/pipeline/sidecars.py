"""The small files beside a raster, which GDAL trusts for its place, mask and overviews."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from .windows_files import delete

APPENDED = (".aux.xml", ".ovr", ".msk", ".aux", ".ovr.aux.xml", ".msk.ovr")
"""These follow the whole file name, so they can describe no other file."""

FOR_ANY_FORMAT = (".wld", ".rpb", "_rpc.txt")
NOT_ONLY_SIDECARS = (".tab", ".aux")
ERDAS_OVERVIEWS = b"EHFA_HEADER_TAG"

NO_PLACE = "<PAMDataset><GeoTransform>0, 1, 0, 0, 0, 1</GeoTransform></PAMDataset>\n"


def world_suffix(picture: Path) -> str:
    """The usual ending of a world file: .tfw, .pgw or .jgw."""
    return (picture.suffix[:2] + picture.suffix[-1:] + "w").lower()


def world_file_text(geotransform: Sequence[float]) -> str:
    """A world file gives the middle of the first pixel, where GDAL gives its corner."""
    left, a, b, top, d, e = geotransform
    return "".join(f"{term!r}\n" for term in (a, d, b, e, left + (a + b) / 2, top + (d + e) / 2))


class Sidecars:
    """What would attach itself to a file of some name. GDAL ignores the case of these names."""

    def __init__(self, path: Path) -> None:
        self._path, self._replacing = path, path.exists()
        stem, suffix, world = path.stem, path.suffix.lower(), world_suffix(path)
        found = [
            (file.name[len(stem) :].lower(), file)
            for file in (path.parent.iterdir() if path.parent.is_dir() else ())
            # Cut first: in lower case, İ grows longer, and Σ depends on what follows it.
            if file.name[: len(stem)].lower() == stem.lower() and file.is_file()
        ]
        others = [
            file
            for ending, file in found
            if ending == file.suffix.lower()
            and not ending.endswith("w")
            and ending not in (*FOR_ANY_FORMAT, *NOT_ONLY_SIDECARS)
            and not (self._replacing and file.samefile(path))
        ]
        exclusive = [suffix + ending for ending in (*APPENDED, "w")]
        self.stale: list[Path] = []
        """They describe an earlier file of this name, and nothing else."""
        self.shared: list[Path] = []
        """They may belong to a namesake, as a.jgw does to a.jpeg when the file is a.jpg."""
        for ending, file in found:
            if ending in exclusive:
                owners = [other for other in others if other.suffix.lower() == suffix]
            elif ending == world:
                owners = [other for other in others if world_suffix(other) == world]
            elif ending in FOR_ANY_FORMAT or (ending == ".aux" and _holds_overviews(file)):
                owners = others
            elif ending == ".tab":
                owners = [file]
            else:
                continue
            (self.shared if owners else self.stale).append(file)

    def clear(self, placed: bool) -> None:
        """Detach them from the new file. One with no place of its own is told to take none."""
        for file in self.stale:
            if self._replacing:
                delete(file)
            else:
                # Nobody agreed to lose it, and it may be all that places a picture that was moved.
                names = (file.with_name(f"{file.name}.old{n or ''}") for n in range(2**31))
                file.rename(next(name for name in names if not name.exists()))
        if self.shared and not placed:
            self._path.with_name(self._path.name + ".aux.xml").write_text(NO_PLACE)

    def place_for(self, ending: str) -> Path:
        """Where a sidecar of the new file goes, given what follows the stem in its name."""
        file = self._path.with_name(self._path.stem + ending)
        taken = file.name.lower() in (other.name.lower() for other in self.shared)
        if taken and ending == world_suffix(self._path):
            return self._path.with_name(self._path.name + "w")
        return file


def _holds_overviews(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(len(ERDAS_OVERVIEWS)) == ERDAS_OVERVIEWS
