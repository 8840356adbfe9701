"""A raster file as `Reading` needs it, whichever binding of GDAL has it open."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from ..raster.grid import Window

BAND_DOMAINS = ("", "IMAGERY", "IMAGE_STRUCTURE")
CREDIT_TAGS = ("TIFFTAG_COPYRIGHT", "EXIF_Copyright", "COPYRIGHT", "Copyright")


@dataclass(frozen=True)
class Band:
    """What a file says of one band."""

    name: str = ""
    role: str = ""
    """GDAL's colour interpretation, in lower case."""
    dtype: str = "uint8"
    nodata: float | None = None
    tags: Mapping[str, str] = field(default_factory=dict)
    """From `BAND_DOMAINS`, and the file's own IMAGE_STRUCTURE."""


class RasterFile(Protocol):
    """Bands count from 1. With `shape`, as rows and columns, a window is read reduced."""

    name: str
    width: int
    height: int
    placed: bool
    bands: list[Band]

    def values(
        self, bands: Sequence[int], window: Window, shape: tuple[int, int] | None = None
    ) -> np.ndarray:
        """Bands × rows × columns."""

    def mask(self, window: Window) -> np.ndarray | None:
        """The file's mask, if it has one besides its alpha band and its nodata value."""


def credit_in(tags: Mapping[str, bytes]) -> str:
    """The credit among a file's tags. TIFF and EXIF name no encoding, and PNG's is Latin-1."""
    raw = next((tags[name] for name in CREDIT_TAGS if tags.get(name)), b"")
    try:
        return raw.decode().strip()
    except UnicodeDecodeError:
        return raw.decode("cp1252", "replace").strip()
