"""Reads tags and writes results with QGIS's GDAL, as raw bytes: `gdal_array` is often broken."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Callable

from osgeo import gdal

from ...stylize.errors import Cancelled
from ...stylize.pipeline.geotiff import CREATION_OPTIONS, OVERVIEW_OPTIONS, overview_factors
from ...stylize.progress import Report
from ...stylize.raster.grid import Window
from ...stylize.raster.pixels import Pixels
from ..render.frame import Frame


@contextmanager
def gdal_errors() -> Iterator[list[str]]:
    """Collect GDAL's errors on this thread, whether or not another plugin made them exceptions."""
    errors: list[str] = []

    def note(level: int, number: int, message: str) -> None:
        if level >= gdal.CE_Failure:
            errors.append(message)

    gdal.PushErrorHandler(note)
    try:
        yield errors
    except RuntimeError as error:
        errors.append(str(error))
    finally:
        gdal.PopErrorHandler()


@contextmanager
def gdal_faults(**options: str) -> Iterator[None]:
    """Run GDAL with some configuration options, and raise its first error as an `OSError`."""
    for name, value in options.items():
        gdal.SetThreadLocalConfigOption(name, value)
    try:
        with gdal_errors() as errors:
            yield
    finally:
        for name in options:
            gdal.SetThreadLocalConfigOption(name, None)
    if errors:
        raise OSError(errors[0])


def as_options(options: Mapping[str, object]) -> list[str]:
    """Options as older GDAL takes them."""
    return [f"{name}={value}" for name, value in options.items()]


def file_tags(path: str) -> dict[str, str]:
    """The metadata of a raster, or nothing if GDAL cannot open it."""
    with gdal_errors():
        if (dataset := gdal.Open(path)) is not None:
            return dataset.GetMetadata()
    return {}


class GeoTiffSink:
    """A result on a frame."""

    def __init__(self, frame: Frame, path: Path, tags: dict[str, str]) -> None:
        self._size = frame.width, frame.height
        options = as_options(CREATION_OPTIONS)
        with gdal_faults():
            driver = gdal.GetDriverByName("GTiff")
            self._dataset = driver.Create(str(path), *self._size, 4, gdal.GDT_Byte, options)
        with gdal_faults():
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


@contextmanager
def reporting(report: Report) -> Iterator[Callable[..., int]]:
    """A progress callback for GDAL, which cannot pass an exception through."""

    def tell(fraction: float, *_: object) -> int:
        with suppress(Cancelled):
            report("Saving", fraction)
            return 1
        return 0

    try:
        yield tell
    finally:
        report("Saving", 1.0)
