"""Prints the seconds that QGIS takes to open a vector file, render it and save a GeoTIFF.

PYTHON_OF_QGIS qgis_rendering.py VECTORS LIKE.tif OUTPUT.tif
"""

from __future__ import annotations

import sys
import time

from osgeo import gdal, ogr
from qgis.core import (
    QgsApplication,
    QgsMapRendererParallelJob,
    QgsMapSettings,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QSize


def render(vectors: str, like: QgsRasterLayer, output: str) -> None:
    """On the ground and the pixels of another raster."""
    names = [layer.GetName() for layer in ogr.Open(vectors)]
    layers = [QgsVectorLayer(f"{vectors}|layername={name}", name) for name in names]
    width, height, settings = like.width(), like.height(), QgsMapSettings()
    settings.setLayers(layers)
    settings.setDestinationCrs(like.crs())
    settings.setOutputSize(QSize(width, height))
    settings.setExtent(like.extent())
    job = QgsMapRendererParallelJob(settings)
    job.start()
    job.waitForFinished()
    image, options = job.renderedImage(), ["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1"]
    file = gdal.GetDriverByName("GTiff").Create(output, width, height, 4, options=options)
    data = image.constBits().asstring(4 * width * height)
    file.WriteRaster(0, 0, width, height, data, buf_pixel_space=4, buf_band_space=1)


if __name__ == "__main__":
    application = QgsApplication([], False)
    application.initQgis()
    vectors, like, output = sys.argv[1:]
    raster, started = QgsRasterLayer(like), time.perf_counter()
    render(vectors, raster, output)
    print(time.perf_counter() - started, flush=True)
