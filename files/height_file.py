"""Reads a raster of heights, in any CRS, onto the pixels of a picture."""

from __future__ import annotations

import numpy as np
import rasterio
import rasterio.warp
from rasterio.errors import RasterioError

from ..stylize.errors import SourceError
from ..stylize.pipeline.input_files import files_behind
from ..stylize.raster.canvas import Canvas
from ..stylize.raster.planes import Floats
from .dataset import list_files
from .vector_layers import Bounds, reading


class HeightFile:
    """`expected` says what the file was taken for, should it not open."""

    def __init__(self, path: str, expected: str) -> None:
        try:
            with rasterio.open(path) as dataset:
                self.path, self._crs, self._bounds = path, dataset.crs, dataset.bounds
                self.files, bands = files_behind(dataset.files, list_files), dataset.count
        except RasterioError as error:
            raise SourceError(f"Cannot open the guide {path} as {expected}: {error}") from error
        if bands != 1 or not self._crs:
            raise SourceError(f"{path} is no raster of heights, which has one band and a CRS.")

    def misses(self, crs: rasterio.CRS, bounds: Bounds) -> bool:
        """Whether it lies wholly outside some bounds."""
        own = np.reshape(self._bounds, (2, 2))
        other = np.reshape(rasterio.warp.transform_bounds(crs, self._crs, *bounds), (2, 2))
        return bool((own.max(0) < other.min(0)).any() or (own.min(0) > other.max(0)).any())

    def read(self, crs: rasterio.CRS, transform: rasterio.Affine, canvas: Canvas) -> Floats:
        """A `HeightReader`, once it has the picture's CRS and transform."""
        place = transform * rasterio.Affine(
            1 / canvas.zoom_x, 0, canvas.left, 0, 1 / canvas.zoom_y, canvas.top
        )
        heights = np.full((canvas.height, canvas.width), np.nan, np.float32)
        with reading(self.path), rasterio.open(self.path) as dataset:
            rasterio.warp.reproject(
                rasterio.band(dataset, 1),
                heights,
                dst_transform=place,
                dst_crs=crs,
                dst_nodata=np.nan,
            )
            return heights * dataset.scales[0] + dataset.offsets[0]
