"""Writes features to a new GeoPackage with QGIS's GDAL."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from osgeo import gdal, ogr, osr

from ..gdal_io import gdal_faults

FIELD_TYPES = {str: ogr.OFTString, float: ogr.OFTReal}

Schema = Mapping[str, tuple[str, Mapping[str, type]]]
"""Each layer's geometry type, as OGR names it, and the types of its fields."""

Feature = tuple[str, bytes, Iterable[object]]
"""The name of its layer, its geometry as WKB, and the values of its fields."""


def write_geopackage(
    path: Path, wkt: str, schema: Schema, batches: Iterable[Iterable[Feature]]
) -> None:
    """Every layer, even an empty one. Each batch is one transaction."""
    with gdal_faults():
        package = gdal.GetDriverByName("GPKG").Create(str(path), 0, 0, 0, gdal.GDT_Unknown)
        try:
            for name, (kind, fields) in schema.items():
                crs = osr.SpatialReference(wkt)
                layer = package.CreateLayer(name, crs, getattr(ogr, f"wkb{kind}"))
                layer.CreateFields([ogr.FieldDefn(f, FIELD_TYPES[t]) for f, t in fields.items()])
            for batch in batches:
                package.StartTransaction()
                for name, wkb, values in batch:
                    layer = package.GetLayerByName(name)
                    feature = ogr.Feature(layer.GetLayerDefn())
                    feature.SetGeometry(ogr.CreateGeometryFromWkb(wkb))
                    for index, value in enumerate(values):
                        feature.SetField(index, value)
                    layer.CreateFeature(feature)
                package.CommitTransaction()
        finally:
            del package
