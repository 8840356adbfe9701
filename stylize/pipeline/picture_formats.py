"""PNG and JPEG results with their world files, whichever binding of GDAL copies the pixels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import OutputError
from .sidecars import world_file_text, world_suffix


@dataclass(frozen=True)
class PictureFormat:
    """A GDAL driver that can only copy a whole raster."""

    driver: str
    options: dict[str, str]
    bands: int
    """With 3, what is transparent must first be put on white."""
    longest_side: int

    def check_size(self, width: int, height: int) -> None:
        if max(width, height) > self.longest_side:
            raise OutputError(
                f"A {self.driver} holds {self.longest_side:,} pixels a side; save it as .tif."
            )

    def tags(self, tags: Mapping[str, str]) -> dict[str, str]:
        """The tags that it can hold, under the names at which GDAL looks for them."""
        if self.driver != "JPEG":
            return dict(tags)
        names = ("ImageDescription", "Software", "Copyright")
        return {f"EXIF_{n}": tags[tag] for n in names if (tag := f"TIFFTAG_{n.upper()}") in tags}


PNG = PictureFormat("PNG", {"ZLEVEL": "3", "WRITE_METADATA_AS_TEXT": "YES"}, 4, 1_000_000)
JPEG = PictureFormat("JPEG", {"QUALITY": "93"}, 3, 65_500)
PICTURE_FORMATS = {".png": PNG, ".jpg": JPEG, ".jpeg": JPEG}


def write_world_file(picture: Path, geotransform: Sequence[float]) -> None:
    """GDAL's own would be a ".wld", which places every namesake of the picture too."""
    picture.with_suffix(world_suffix(picture)).write_text(world_file_text(geotransform))
