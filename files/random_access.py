"""Copies a file that decodes only from its start into tiles, so that reading stays linear."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rasterio
from rasterio.windows import Window

from ..stylize.errors import SourceError
from ..stylize.pipeline.destination import saving
from ..stylize.progress import Report
from ..stylize.raster.grid import TILE
from .dataset import DECODER_MEGABYTES, TOO_LARGE, decoding

CACHE_BYTES = 2**26
"""GDAL's own default is a twentieth of the machine's memory, which a large job would fill."""

SEQUENTIAL_DRIVERS = ("PNG", "JPEG", "BIGGIF")
ROWS = 256


@contextmanager
def random_access(
    dataset: rasterio.DatasetReader, report: Report
) -> Iterator[rasterio.DatasetReader]:
    """The dataset itself, or a temporary copy of its values. GDAL's cache is sized to suit."""
    rows, columns = dataset.block_shapes[0]
    # Complex types have no NumPy name, and are refused later.
    kind = dataset.dtypes[0].replace("complex_int16", "float32")
    pixel_bytes = dataset.count * np.dtype(kind).itemsize
    block_bytes, row_bytes = rows * columns * pixel_bytes, dataset.width * pixel_bytes
    # A block is held twice: as it is decoded, and by band.
    if 2 * block_bytes > DECODER_MEGABYTES * 1e6:
        raise SourceError(TOO_LARGE.format(dataset.name))
    if row_bytes * dataset.height <= CACHE_BYTES // 2 or not _is_sequential(dataset):
        # A file of full-width strips is decoded once per tile unless a row of tiles fits.
        strips = (TILE + 2 * ROWS) * row_bytes if columns >= dataset.width else 0
        with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES + strips + 4 * block_bytes):
            yield dataset
        return
    with tempfile.TemporaryDirectory(prefix="geotoon-") as folder:
        if (needed := row_bytes * dataset.height) > shutil.disk_usage(folder).free:
            raise SourceError(
                f"Unpacking {dataset.name} needs {needed / 1e6:,.0f} MB in {Path(folder).parent}; "
                "make room, or convert it to a tiled GeoTIFF."
            )
        copy = Path(folder, "tiled.tif")
        with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES + block_bytes + 2 * ROWS * row_bytes):
            _copy(dataset, copy, report)
        with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES), rasterio.open(copy) as tiled:
            yield tiled


def _is_sequential(dataset: rasterio.DatasetReader) -> bool:
    if dataset.driver != "GTiff":
        return dataset.driver in SEQUENTIAL_DRIVERS
    rows, columns = dataset.block_shapes[0]
    # GDAL presents one large 8-bit strip as rows, of which only the first has a place in the file.
    one_strip = dataset.get_tag_item("BLOCK_OFFSET_0_1", "TIFF", 1) is None
    return columns >= dataset.width and (rows > TILE or (one_strip and bool(dataset.compression)))


def _copy(dataset: rasterio.DatasetReader, path: Path, report: Report) -> None:
    size = dataset.width, dataset.height, dataset.count
    options = {"dtype": dataset.dtypes[0], "tiled": True, "photometric": "minisblack"}
    with saving(path), rasterio.open(path, "w", "GTiff", *size, **options) as copy:
        for top in range(0, dataset.height, ROWS):
            report("Unpacking", top / dataset.height)
            window = Window(0, top, dataset.width, min(ROWS, dataset.height - top))
            with decoding(dataset.name):
                values = dataset.read(window=window)
            copy.write(values, window=window)
