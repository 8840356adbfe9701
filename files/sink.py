"""Writes a result as GeoTIFF, PNG or JPEG, a tile at a time."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
from rasterio._err import CPLE_BaseError
from rasterio.enums import Resampling

from ..stylize.errors import OutputError
from ..stylize.pipeline.destination import world_file
from ..stylize.pipeline.geotiff import (
    COPY_OPTIONS,
    CREATION_OPTIONS,
    OVERVIEW_OPTIONS,
    as_exif,
    overview_factors,
)
from ..stylize.progress import Report
from ..stylize.raster.grid import Window
from ..stylize.raster.pixels import Pixels, on_white
from .dataset import FileSource

DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
MAX_JPEG_SIDE = 65500


def check_format(output: Path) -> None:
    """Refuse a file name that does not tell a format."""
    if output.suffix.lower() not in DRIVERS:
        raise OutputError(f"The name {output} must end in one of {', '.join(DRIVERS)}.")


class FileSink:
    """A result with the georeference of its source.

    PNG and JPEG can be written only from top to bottom, so they are copied from a plain TIFF.
    """

    def __init__(self, source: FileSource, path: Path, tags: dict[str, str]) -> None:
        self._path = path
        self._driver = DRIVERS[path.suffix.lower()]
        self._placed = bool(source.georeference)
        self._tiff = path if self._driver == "GTiff" else path.with_name("tiles.tif")
        options = dict(CREATION_OPTIONS)
        if self._driver != "GTiff":
            options.update(COMPRESS="NONE", PREDICTOR=1)
        if self._driver == "JPEG" and max(source.width, source.height) > MAX_JPEG_SIDE:
            raise OutputError(f"A JPEG holds {MAX_JPEG_SIDE:,} pixels a side; save it as .tif.")
        count = 3 if self._driver == "JPEG" else 4
        size = {"width": source.width, "height": source.height, "count": count, "dtype": "uint8"}
        self._dataset = rasterio.open(
            self._tiff, "w", "GTiff", **size, **source.georeference, **options
        )
        self._dataset.update_tags(**(as_exif(tags) if self._driver == "JPEG" else tags))

    def write(self, window: Window, pixels: Pixels) -> None:
        if self._driver == "JPEG":
            pixels = on_white(pixels)
        self._dataset.write(np.moveaxis(pixels, 2, 0), window=rasterio.windows.Window(*window))

    def finish(self, report: Report) -> None:
        report("Saving", 0.0)
        try:
            if self._driver == "GTiff":
                with rasterio.Env(GDAL_NUM_THREADS="ALL_CPUS", **OVERVIEW_OPTIONS):
                    factors = overview_factors(self._dataset.width, self._dataset.height)
                    self._dataset.build_overviews(factors, Resampling.average)
                self.close()
            else:
                self.close()
                self._convert()
        except (CPLE_BaseError, rasterio.errors.RasterioError) as error:
            raise OSError(str(error)) from error
        report("Saving", 1.0)

    def close(self) -> None:
        self._dataset.close()

    def _convert(self) -> None:
        options = COPY_OPTIONS[self._driver]
        # The CRS of these formats lives in a sidecar, which a plain photo has no use for.
        with rasterio.Env(GDAL_PAM_ENABLED=self._placed):
            rasterio.shutil.copy(
                self._tiff, self._path, self._driver, WORLDFILE=self._placed, **options
            )
        self._tiff.unlink()
        if (world := self._path.with_suffix(".wld")).exists():
            world.rename(world_file(self._path))
