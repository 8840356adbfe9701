"""Writes what was recognised: the classes as a GeoTIFF, or the features as a GeoPackage."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyogrio.errors
import pyogrio.raw
import rasterio
import rasterio.features
import shapely
from shapely.geometry import shape

from ..stylize.pipeline.land_cover import CREATION_OPTIONS, LEGEND, LandCover
from ..stylize.pipeline.scene_features import LAYERS, scene_features
from ..stylize.progress import Report
from ..stylize.raster.pixels import Pixels
from .file_source import PlacedSource


def write_classes(source: PlacedSource, land: LandCover, path: Path, report: Report) -> None:
    """One band with a palette, on the source's grid."""
    size = {"width": source.width, "height": source.height, "count": 1, "dtype": "uint8"}
    options = {**size, **source.georeference, **CREATION_OPTIONS}
    with rasterio.open(path, "w", "GTiff", nodata=0, **options) as dataset:
        dataset.write_colormap(1, LEGEND)
        dataset.update_tags(**land.tags())
        for window, classes in land.classes():
            dataset.write(classes, 1, window=rasterio.windows.Window(*window))


def write_layers(source: PlacedSource, land: LandCover, path: Path, report: Report) -> None:
    """Every layer, even an empty one. A picture with no place gets metres from its corner."""
    size, place = source.ground.metres, source.georeference
    transform = place.get("transform", rasterio.Affine.scale(size, -size)).to_gdal()
    crs = place["crs"].to_wkt() if "crs" in place and "transform" in place else None
    for done, features in enumerate(scene_features(land, transform, _polygons, report)):
        for layer, (kind, fields) in LAYERS.items():
            own = [feature for feature in features if feature.layer == layer]
            columns: list[np.ndarray] = [
                np.array([each.values[index] for each in own], object if type_ is str else type_)
                for index, type_ in enumerate(fields.values())
            ]
            shapes = shapely.to_wkb(np.array([feature.geometry for feature in own], object))
            try:
                pyogrio.raw.write(
                    path, shapes, columns, list(fields), layer=layer, driver="GPKG",
                    geometry_type=kind, crs=crs, append=done > 0,
                )  # fmt: skip
            except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
                raise OSError(str(error)) from error


def _polygons(classes: Pixels) -> Iterator[tuple[shapely.Geometry, int]]:
    for outline, value in rasterio.features.shapes(classes, classes > 0):
        yield shape(outline), int(value)
