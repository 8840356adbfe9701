"""What a result file looks like, whichever library writes it."""

from __future__ import annotations

BLOCK = 512

CREATION_OPTIONS = {
    "TILED": "YES",
    "BLOCKXSIZE": BLOCK,
    "BLOCKYSIZE": BLOCK,
    "COMPRESS": "DEFLATE",
    "PREDICTOR": 2,
    "ZLEVEL": 1,
    "PHOTOMETRIC": "RGB",
    "ALPHA": "YES",
    "BIGTIFF": "IF_SAFER",
}

OVERVIEW_OPTIONS = {"GDAL_TIFF_OVR_BLOCKSIZE": str(BLOCK), "ZLEVEL_OVERVIEW": "1"}

COPY_OPTIONS = {
    "PNG": {"ZLEVEL": "3", "WRITE_METADATA_AS_TEXT": "YES"},
    "JPEG": {"QUALITY": "93"},
}

MARKER = "GEOTOON_VERSION"
"""Every result has this tag."""


def overview_factors(width: int, height: int) -> list[int]:
    """Halve until the picture fits in half a block."""
    longest = max(width, height)
    return [2**n for n in range(1, 32) if longest / 2 ** (n - 1) > BLOCK // 2]


def as_exif(tags: dict[str, str]) -> dict[str, str]:
    """The tags that a JPEG can hold, under the names at which GDAL looks for them."""
    names = ("ImageDescription", "Software", "Copyright")
    return {f"EXIF_{n}": tags[tag] for n in names if (tag := f"TIFFTAG_{n.upper()}") in tags}
