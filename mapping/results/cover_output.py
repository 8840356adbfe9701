"""Writes what was recognised with QGIS's GDAL: a GeoTIFF of classes, or a GeoPackage."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import shapely.wkb
from osgeo import gdal, ogr
from shapely.geometry.base import BaseGeometry

from ...stylize.pipeline.land_cover import CREATION_OPTIONS, LEGEND, LandCover
from ...stylize.pipeline.scene_features import LAYERS, scene_features
from ...stylize.progress import Report
from ...stylize.raster.pixels import Pixels
from ..gdal_io import as_options, gdal_faults
from ..render.frame import Frame
from .geopackage import write_geopackage


def write_classes(frame: Frame, land: LandCover, path: Path, report: Report) -> None:
    """One band with a palette, on the frame's grid."""
    options = as_options(CREATION_OPTIONS)
    with gdal_faults():
        dataset = gdal.GetDriverByName("GTiff").Create(
            str(path), frame.width, frame.height, 1, options=options
        )
        dataset.SetGeoTransform(frame.geotransform)
        dataset.SetProjection(frame.wkt)
        dataset.SetMetadata(land.tags())
        band, palette = dataset.GetRasterBand(1), gdal.ColorTable()
        for value, colour in LEGEND.items():
            palette.SetColorEntry(value, colour)
        band.SetColorTable(palette)
        band.SetNoDataValue(0)
        try:
            for window, classes in land.classes():
                dataset.WriteRaster(*window, classes.tobytes())
        finally:
            del band, dataset


def write_layers(frame: Frame, land: LandCover, path: Path, report: Report) -> None:
    """The things and the ground, as layers."""
    batches = (
        ((name, geometry.wkb, values) for name, geometry, values in features)
        for features in scene_features(land, frame.geotransform, _polygons, report)
    )
    write_geopackage(path, frame.wkt, LAYERS, batches)


def _polygons(classes: Pixels) -> Iterator[tuple[BaseGeometry, int]]:
    height, width = classes.shape
    raster = gdal.GetDriverByName("MEM").Create("", width, height)
    raster.WriteRaster(0, 0, width, height, classes.tobytes())
    raster.SetGeoTransform((0, 1, 0, 0, 0, 1))
    memory = ogr.GetDriverByName("Memory").CreateDataSource("")
    layer, band = memory.CreateLayer("classes"), raster.GetRasterBand(1)
    layer.CreateField(ogr.FieldDefn("value", ogr.OFTInteger))
    gdal.Polygonize(band, band, layer, 0)
    for feature in layer:
        yield shapely.wkb.loads(bytes(feature.GetGeometryRef().ExportToWkb())), feature.GetField(0)
