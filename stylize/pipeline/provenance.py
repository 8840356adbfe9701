"""The tags that say how a result was made."""

from __future__ import annotations

import json

from ..analysis import measurements
from ..guides import correction_records
from ..guides.correction_records import corrections_in, corrections_tag
from ..raster.grid import Axis
from ..version import VERSION
from .geotiff import MARKER
from .loop import Drawing


def provenance(drawing: Drawing) -> dict[str, str]:
    """The tags that say how a result was made. Results get shared, so they name no folder."""
    style, info, source = drawing.style, drawing.info, drawing.source

    def borders(axis: Axis, length: int) -> list[int]:
        return [round(axis.border(i) * length / axis.length) for i in range(1, len(axis))]

    tags = {
        MARKER: VERSION,
        "GEOTOON_SYNTHETIC": "true",
        "GEOTOON_ENGINE": style.engine,
        "GEOTOON_STYLE": style.name,
        "GEOTOON_SETTINGS": json.dumps(style.to_dict_without_folders()),
        "GEOTOON_TREATMENT": "map" if drawing.tone.artwork else "photo",
        "GEOTOON_RECOGNISER": drawing.recogniser,
        "GEOTOON_BOLDNESS": f"{drawing.boldness:g}",
        measurements.TAG: drawing.measured.to_json(),
        correction_records.TAG: corrections_tag(corrections_in(source.guides)),
        "GEOTOON_DEVICE": info.device,
        "GEOTOON_MODELS_FINGERPRINT": info.fingerprint,
        "GEOTOON_BORDERS": json.dumps(
            {
                "x": borders(drawing.tiling.columns, drawing.output.whole.width),
                "y": borders(drawing.tiling.rows, drawing.output.whole.height),
            }
        ),
        "TIFFTAG_SOFTWARE": f"GeoToon {VERSION}",
        "TIFFTAG_IMAGEDESCRIPTION": (
            f"Synthetic, not a photograph: {style.name}, drawn by GeoToon's {style.engine} engine."
        ),
        "TIFFTAG_COPYRIGHT": source.attribution,
    }
    return {name: value for name, value in tags.items() if value}
