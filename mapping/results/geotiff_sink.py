"""Writes a result with QGIS's GDAL, as raw bytes: `gdal_array` is often broken."""

from __future__ import annotations

from pathlib import Path

from osgeo import gdal

from ...stylize.pipeline.geotiff import CREATION_OPTIONS, OVERVIEW_OPTIONS, overview_factors
from ...stylize.progress import Report
from ...stylize.raster.grid import Window
from ...stylize.raster.pixels import Pixels
from ..gdal_io import as_options, gdal_errors, gdal_faults, reporting
from ..render.frame import Frame


class GeoTiffSink:
    """A result on a frame."""

    def __init__(self, frame: Frame, path: Path, tags: dict[str, str]) -> None:
        self._size = frame.width, frame.height
        options = as_options(CREATION_OPTIONS)
        with gdal_faults():
            driver = gdal.GetDriverByName("GTiff")
            self._dataset = driver.Create(str(path), *self._size, 4, gdal.GDT_Byte, options)
            self._dataset.SetGeoTransform(frame.geotransform)
            self._dataset.SetProjection(frame.wkt)
            self._dataset.SetMetadata(tags)

    def write(self, window: Window, pixels: Pixels) -> None:
        interleaved = {
            "buf_pixel_space": 4,
            "buf_line_space": 4 * window.width,
            "buf_band_space": 1,
        }
        with gdal_faults():
            self._dataset.WriteRaster(*window, pixels.tobytes(), **interleaved)
            # Left in the cache, a block could fail to be written on another thread, unnoticed.
            self._dataset.FlushCache()

    def finish(self, report: Report) -> None:
        with (
            gdal_faults(GDAL_NUM_THREADS="ALL_CPUS", **OVERVIEW_OPTIONS),
            reporting(report) as tell,
        ):
            if factors := overview_factors(*self._size):
                self._dataset.BuildOverviews("AVERAGE", factors, tell)
            self._dataset = None

    def close(self) -> None:
        with gdal_errors():
            self._dataset = None
