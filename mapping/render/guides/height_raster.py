"""Reads a raster layer of heights on the pixels of a job."""

from __future__ import annotations

import math

import numpy as np
from osgeo import gdal
from qgis.core import QgsRasterLayer

from ....stylize.errors import SourceError
from ....stylize.guides.guide_layers import HeightReader
from ....stylize.raster.canvas import Canvas
from ....stylize.raster.planes import Floats
from ...gdal_io import gdal_errors
from ...i18n import tr
from ..frame import Frame, crs_text


def height_reader(layer: QgsRasterLayer, frame: Frame) -> HeightReader:
    """The reader keeps no dataset open, so any thread may call it."""
    source, provider, crs = layer.source(), layer.dataProvider(), crs_text(layer.crs())
    scale, offset = provider.bandScale(1), provider.bandOffset(1)
    blanks = [(span.min(), span.max()) for span in provider.userNoDataValues(1)]
    systems = {"srcSRS": crs, "dstSRS": frame.wkt} if crs and frame.wkt else {}
    _, a, b, _, d, e = frame.geotransform

    def read(canvas: Canvas) -> Floats:
        corner, across, down = frame.to_map(canvas.left, canvas.top), *canvas[4:]
        with gdal_errors() as errors:
            memory = gdal.GetDriverByName("MEM")
            target = memory.Create("", canvas.width, canvas.height, 1, gdal.GDT_Float32)
            target.SetGeoTransform(
                (corner.x(), a / across, b / down, corner.y(), d / across, e / down)
            )
            target.GetRasterBand(1).Fill(math.nan)
            gdal.Warp(target, source, resampleAlg="near", dstNodata=math.nan, **systems)
            data = target.ReadRaster()
        if errors:
            raise SourceError(tr("A layer is damaged or cannot be read: {}").format(errors[0]))
        heights = np.frombuffer(data, np.float32).reshape(canvas.height, canvas.width)
        heights = heights * np.float32(scale) + np.float32(offset)
        for low, high in blanks:
            heights[(heights >= low) & (heights <= high)] = math.nan
        return heights

    return read
