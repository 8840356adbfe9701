"""Writes a result as GeoTIFF, PNG or JPEG, a tile at a time."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
from rasterio._err import CPLE_BaseError
from rasterio.enums import Resampling

from ..stylize.errors import OutputError
from ..stylize.pipeline.destination import DESIGN_SUFFIXES
from ..stylize.pipeline.geotiff import CREATION_OPTIONS, OVERVIEW_OPTIONS, overview_factors
from ..stylize.pipeline.picture_formats import PICTURE_FORMATS, PictureFormat, write_world_file
from ..stylize.pipeline.source import output_grid
from ..stylize.pipeline.windows_files import delete
from ..stylize.progress import Report
from ..stylize.raster.grid import Window
from ..stylize.raster.pixels import Pixels, on_white
from .dataset import enlarged_georeference
from .file_source import PlacedSource

SUFFIXES = (".tif", ".tiff", *PICTURE_FORMATS)
OUTPUT_SUFFIXES = (*SUFFIXES, *DESIGN_SUFFIXES)


def check_format(output: Path) -> None:
    """Refuse a file name that does not tell a format."""
    if output.suffix.lower() not in OUTPUT_SUFFIXES:
        raise OutputError(f"The name {output} must end in one of {', '.join(OUTPUT_SUFFIXES)}.")


class FileSink:
    """A result with the georeference of its source.

    PNG and JPEG can be written only from top to bottom, so they are copied from a plain TIFF.
    """

    def __init__(
        self, source: PlacedSource, path: Path, tags: dict[str, str], enlarge: float = 1
    ) -> None:
        self._path, self._source = path, source
        _, _, width, height = output_grid(source, enlarge).whole
        self._place = enlarged_georeference(
            source.georeference, width / source.width, height / source.height
        )
        self._format = picture = PICTURE_FORMATS.get(path.suffix.lower())
        self._tiff = path.with_name("tiles.tif") if picture else path
        options, count = dict(CREATION_OPTIONS), 4
        if picture:
            picture.check_size(width, height)
            options.update(COMPRESS="NONE", PREDICTOR=1)
            tags, count = picture.tags(tags), picture.bands
        size = {"width": width, "height": height, "count": count, "dtype": "uint8"}
        self._dataset = rasterio.open(self._tiff, "w", "GTiff", **size, **self._place, **options)
        self._dataset.update_tags(**tags)

    def write(self, window: Window, pixels: Pixels) -> None:
        if self._dataset.count == 3:
            pixels = on_white(pixels)
        self._dataset.write(np.moveaxis(pixels, 2, 0), window=rasterio.windows.Window(*window))

    def finish(self, report: Report) -> None:
        report("Saving", 0.0)
        try:
            if self._format is None:
                with rasterio.Env(GDAL_NUM_THREADS="ALL_CPUS", **OVERVIEW_OPTIONS):
                    factors = overview_factors(self._dataset.width, self._dataset.height)
                    self._dataset.build_overviews(factors, Resampling.average)
                self.close()
            else:
                self.close()
                self._convert(self._format)
        except (CPLE_BaseError, rasterio.errors.RasterioError) as error:
            raise OSError(str(error)) from error
        report("Saving", 1.0)

    def close(self) -> None:
        self._dataset.close()

    def _convert(self, picture: PictureFormat) -> None:
        # The CRS of these formats lives in a sidecar, which a plain photo has no use for.
        with rasterio.Env(GDAL_PAM_ENABLED=self._source.placed):
            rasterio.shutil.copy(self._tiff, self._path, picture.driver, **picture.options)
        delete(self._tiff)
        if transform := self._place.get("transform"):
            write_world_file(self._path, transform.to_gdal())
