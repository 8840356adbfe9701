"""What a file says of itself, apart from its pixels."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import rasterio

from ..stylize.pipeline.source import Source, check_size
from ..stylize.raster.resampling import pixel_aspect

ATTRIBUTION_TAGS = ("TIFFTAG_COPYRIGHT", "EXIF_Copyright", "COPYRIGHT", "Copyright")


class FileSource(Source):
    """The size, place and credit of an open dataset."""

    def __init__(self, dataset: rasterio.DatasetReader) -> None:
        self.width, self.height = dataset.width, dataset.height
        check_size(self.width, self.height)
        degrees = bool(dataset.crs and dataset.crs.is_geographic)
        self.aspect = pixel_aspect(dataset.get_transform(), self.width, self.height, degrees)
        self.files = tuple(map(Path, dataset.files))
        tags = dataset.tags()
        self.attribution = next((tags[t].strip() for t in ATTRIBUTION_TAGS if t in tags), "")
        self.georeference = georeference(dataset)
        self.placed = bool(self.georeference)


def georeference(dataset: rasterio.DatasetReader) -> dict[str, Any]:
    """The keywords that put a new dataset of the same size in the same place."""
    points, points_crs = dataset.gcps
    placed = {"crs": dataset.crs, "rpcs": dataset.rpcs}
    if not dataset.transform.is_identity:
        placed["transform"] = dataset.transform
    elif points:
        placed.update(gcps=points, crs=points_crs or rasterio.CRS())
    return {name: value for name, value in placed.items() if value is not None}
