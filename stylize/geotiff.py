"""What a result file looks like, whichever library writes it."""

from __future__ import annotations

import json

from .grid import Axis
from .loop import Drawing
from .version import VERSION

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


def provenance(drawing: Drawing) -> dict[str, str]:
    """The tags that say how a result was made. Results get shared, so they name no folder."""
    style, info, source = drawing.style, drawing.engine.info, drawing.source

    def borders(axis: Axis, length: int) -> list[int]:
        return [round(axis.border(i) * length / axis.length) for i in range(1, len(axis))]

    tags = {
        MARKER: VERSION,
        "GEOTOON_SYNTHETIC": "true",
        "GEOTOON_ENGINE": style.engine,
        "GEOTOON_STYLE": style.name,
        "GEOTOON_SETTINGS": json.dumps(style.to_dict_with(lambda file: file.name)),
        "GEOTOON_TREATMENT": "map" if drawing.tone.artwork else "photo",
        "GEOTOON_DEVICE": info.device,
        "GEOTOON_MODELS_FINGERPRINT": info.fingerprint,
        "GEOTOON_BORDERS": json.dumps(
            {
                "x": borders(drawing.tiling.columns, source.width),
                "y": borders(drawing.tiling.rows, source.height),
            }
        ),
        "TIFFTAG_SOFTWARE": f"GeoToon {VERSION}",
        "TIFFTAG_IMAGEDESCRIPTION": (
            f"Synthetic, not a photograph: {style.name}, drawn by GeoToon's {style.engine} engine."
        ),
        "TIFFTAG_COPYRIGHT": source.attribution,
    }
    return {name: value for name, value in tags.items() if value}


def as_exif(tags: dict[str, str]) -> dict[str, str]:
    """The tags that a JPEG can hold, under the names at which GDAL looks for them."""
    names = ("ImageDescription", "Software", "Copyright")
    return {f"EXIF_{n}": tags[tag] for n in names if (tag := f"TIFFTAG_{n.upper()}") in tags}
