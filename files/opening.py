"""Opens a file as the kind of source that it is."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioIOError

from ..stylize.errors import SourceError
from ..stylize.raster.grid import TILE, Window
from ..stylize.raster.pixels import Pixels
from .dataset import FileSource
from .photo import PhotoSource, is_photo
from .raster import RasterSource

CACHE_BYTES = 2**26
"""GDAL's own default is a twentieth of the machine's memory, which a large job would fill."""


@contextmanager
def open_source(path: str | os.PathLike[str], bands: tuple[int, ...] = ()) -> Iterator[FileSource]:
    """Open anything that GDAL reads. `bands` picks one band, or three as red, green and blue."""
    # GDAL's shortcut for a whole PNG overlooks a file that is cut short.
    with warnings.catch_warnings(), rasterio.Env(GDAL_PNG_WHOLE_IMAGE_OPTIM="NO"):
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        try:
            dataset = rasterio.open(path)
        except RasterioIOError as error:
            raise SourceError(f"Cannot open {path} as a raster: {error}") from error
        with dataset:
            if not dataset.count:
                parts = ", ".join(dataset.subdatasets)
                raise SourceError(f"{path} holds several rasters; name one of: {parts}")
            with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES + _strip_bytes(dataset)):
                photo = not bands and is_photo(dataset)
                yield PhotoSource(dataset) if photo else RasterSource(dataset, bands)


def _strip_bytes(dataset: rasterio.DatasetReader) -> int:
    """A file stored in full-width strips is decoded once per tile unless a row of tiles fits."""
    if dataset.block_shapes[0][1] < dataset.width:
        return 0
    return TILE * dataset.width * dataset.count * (1 if dataset.dtypes[0] == "uint8" else 4)


def read_picture(path: str | os.PathLike[str]) -> Pixels:
    """A whole file as RGBA, as an engine would see it."""
    with open_source(path) as source:
        return source.read(Window(0, 0, source.width, source.height))
