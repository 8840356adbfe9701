"""What a result file looks like, whichever library writes it."""

from __future__ import annotations

from .picture_formats import PICTURE_FORMATS

BLOCK = 512

CREATION_OPTIONS = {
    "TILED": "YES",
    "BLOCKXSIZE": BLOCK,
    "BLOCKYSIZE": BLOCK,
    "COMPRESS": "DEFLATE",
    "PREDICTOR": 2,
    "ZLEVEL": 1,
    "NUM_THREADS": "ALL_CPUS",
    "PHOTOMETRIC": "RGB",
    "ALPHA": "YES",
    "BIGTIFF": "IF_SAFER",
}

OVERVIEW_OPTIONS = {"GDAL_TIFF_OVR_BLOCKSIZE": str(BLOCK), "ZLEVEL_OVERVIEW": "1"}

MARKER = "GEOTOON_VERSION"
"""Every result has this tag."""

GEOTIFF_BYTES_PER_PIXEL = 3.3 * 4 / 3
"""Colour that does not compress, alpha that does, and overviews."""


def result_bytes(suffix: str, width: int, height: int) -> int:
    """The most disk space that writing a result takes."""
    if (picture := PICTURE_FORMATS.get(suffix.lower())) is None:
        return round(width * height * GEOTIFF_BYTES_PER_PIXEL)
    # It is copied from an uncompressed TIFF of whole blocks.
    blocks = (width + -width % BLOCK) * (height + -height % BLOCK)
    return (blocks + width * height) * picture.bands


def overview_factors(width: int, height: int) -> list[int]:
    """Halve until the picture fits in half a block."""
    longest = max(width, height)
    return [2**n for n in range(1, 32) if longest / 2 ** (n - 1) > BLOCK // 2]
