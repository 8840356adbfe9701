"""Saves the scene of a cartoon for a 3D view: the faces of its houses, and its trees."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal, ogr, osr
from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsProject
from shapely.geometry import Polygon

from ...stylize.engines.registry import recogniser_of
from ...stylize.film import houses
from ...stylize.pipeline.destination import numbered
from ...stylize.pipeline.job import Job
from ...stylize.pipeline.land_cover import LandCover, recognition_style, run_recognition
from ...stylize.pipeline.scene_features import scene_features
from ...stylize.pipeline.source import grid_of
from ...stylize.progress import Report
from ...stylize.styles import InkStyle
from ..gdal_io import gdal_faults
from ..install.host import open_engine, request_for
from ..render.frame import crs_text
from ..render.map_source import MapSource
from ..results.cover_output import FIELD_TYPES
from .job_queue import draw_map
from .memory import bounded_memory

LAYERS: dict[str, tuple[int, dict[str, type]]] = {
    "houses": (ogr.wkbMultiPolygon25D, {"colour": str}),
    "windows": (ogr.wkbMultiPolygon25D, {}),
    "trees": (ogr.wkbPoint25D, {"radius": float}),
}
"""Heights and radii are in the units of the layers' CRS. A tree's point is its crown's middle."""

WALLS = "#fbeed5", "#f6dfc0", "#fff7e8", "#f2d9cf", "#e9e6d8"

MOST_WINDOWS = 60_000
"""QGIS takes too long to load more, so a larger town has none."""

PIXELS = (0, 1, 0, 0, 0, 1)
LIT_SIDE = 0.7
"""A roof's colour is that of the pixel which is lighter than this share of it."""


def scene_file(cartoon: Path) -> Path:
    """Where a cartoon's scene is, or will be. One from before it was drawn again is left alone."""
    drawn = cartoon.stat().st_mtime
    files = (cartoon.with_name(f"{name}.gpkg") for name in numbered(f"{cartoon.stem} in 3D"))
    return next(
        file
        for file in files
        if not any(
            f.exists() and f.stat().st_mtime < drawn for f in (file, file.with_suffix(".tif"))
        )
    )


class RaisedScene:
    """Made on the main thread, for a view in `crs`. The source is that of a flat cartoon."""

    def __init__(self, source: MapSource, crs: QgsCoordinateReferenceSystem) -> None:
        self._source, self._wkt, frame = source, crs_text(crs), source.recipe.frame
        self._to_view = QgsCoordinateTransform(frame.crs, crs, QgsProject.instance())

    def save(self, ground: Path, output: Path, report: Report) -> None:
        """Draw the ground if it is not there, and find what stands on it."""
        if not ground.exists():
            draw_map(self._source, ground, report)
        if output.exists():
            return
        style = recognition_style(recogniser_of(self._source.recipe.style) or "quick")
        write = partial(self._write, ground)
        with bounded_memory():
            job = Job(request_for(style), output)
            run_recognition(job, self._source, open_engine, write, write, report)

    def _write(self, ground: Path, land: LandCover, path: Path, report: Report) -> None:
        with gdal_faults():
            cartoon = gdal.Open(str(ground))
            # The trees are then those that were drawn, however small ones were merged.
            zoom = 1 / float(cartoon.GetMetadataItem("GEOTOON_BOLDNESS") or 1)
            style = self._source.recipe.style
            land.understanding = land.understanding.drawn_on(
                grid_of(self._source).zoomed(zoom, zoom),
                style if isinstance(style, InkStyle) else InkStyle(),
            )
            package = gdal.GetDriverByName("GPKG").Create(str(path), 0, 0, 0, gdal.GDT_Unknown)
            try:
                self._fill(package, cartoon, land, report)
            finally:
                del package

    def _fill(
        self, package: gdal.Dataset, cartoon: gdal.Dataset, land: LandCover, report: Report
    ) -> None:
        layers = {}
        for name, (kind, fields) in LAYERS.items():
            layers[name] = package.CreateLayer(name, osr.SpatialReference(self._wkt), kind)
            layers[name].CreateFields([ogr.FieldDefn(f, FIELD_TYPES[t]) for f, t in fields.items()])
        ground, panes = self._source.ground.metres, 0
        metres = np.array([ground, -ground * self._source.aspect])

        def add(name: str, wkb: bytes, *values: Any) -> None:
            feature = ogr.Feature(layers[name].GetLayerDefn())
            feature.SetGeometry(ogr.CreateGeometryFromWkb(wkb))
            for index, value in enumerate(values):
                feature.SetField(index, value)
            layers[name].CreateFeature(feature)

        package.StartTransaction()
        for features in scene_features(land, PIXELS, lambda classes: (), report):
            for name, shape, values in features:
                place = self._placing(shape.centroid.x, shape.centroid.y, metres)
                if name == "trees":
                    radius, height = values
                    middle = np.array([[*shape.coords[0] * metres, max(height - radius, radius)]])
                    point = struct.pack("<BI3d", 1, 1001, *place.put(middle)[0])
                    add("trees", point, radius * place.metre)
                for part in shape.geoms if name == "buildings" else ():
                    rings = houses.rings_of(_scaled(part, metres))
                    height, whim = values[1], int(part.area) % len(WALLS)
                    add("houses", place.wkb(houses.walls(rings, height)), WALLS[whim])
                    add("houses", place.wkb(houses.roof(rings, height)), _colour(cartoon, part))
                    if panes <= MOST_WINDOWS and (found := list(houses.windows(rings, height))):
                        add("windows", place.wkb(found))
                        panes += len(found)
        if panes > MOST_WINDOWS:
            package.ExecuteSQL("DELETE FROM windows")
        package.CommitTransaction()

    def _placing(self, column: float, row: float, metres: np.ndarray) -> _Placing:
        frame = self._source.recipe.frame
        steps = (0, 0), (1, 0), (0, 1)
        here, *beside = (
            np.array([*self._to_view.transform(frame.to_map(column + x, row + y))])
            for x, y in steps
        )
        return _Placing((column, row) * metres, here, (beside - here) / metres[:, None])


class _Placing:
    """From metres on the cartoon to the view's CRS, near one place. Heights stretch alike."""

    def __init__(self, start: np.ndarray, end: np.ndarray, matrix: np.ndarray) -> None:
        self._start, self._end, self._matrix = start, end, matrix
        self.metre = math.sqrt(abs(np.linalg.det(matrix)))

    def put(self, points: np.ndarray) -> np.ndarray:
        level = (points[:, :2] - self._start) @ self._matrix + self._end
        return np.column_stack([level, points[:, 2] * self.metre])

    def wkb(self, faces: Iterable[houses.Face]) -> bytes:
        """A MultiPolygonZ. Upright faces are no business of Shapely's, which knows only x and y."""
        polygons = [
            struct.pack("<BII", 1, 1003, len(face)) + b"".join(map(self._ring, face))
            for face in faces
        ]
        return struct.pack("<BII", 1, 1006, len(polygons)) + b"".join(polygons)

    def _ring(self, ring: np.ndarray) -> bytes:
        points = self.put(ring).astype("<f8")
        return struct.pack("<I", len(ring) + 1) + points.tobytes() + points[0].tobytes()


def _scaled(polygon: Polygon, scale: np.ndarray) -> Polygon:
    outer, *inner = (np.array(r.coords) * scale for r in (polygon.exterior, *polygon.interiors))
    return Polygon(outer, inner)


def _colour(cartoon: gdal.Dataset, footprint: Polygon) -> str:
    """The colour that the cartoon gave a roof, whatever its style."""
    middle = footprint.representative_point()
    reach = int(0.6 * footprint.boundary.distance(middle))
    x, y = (
        min(int(at) - reach, side - 1)
        for at, side in zip(middle.coords[0], (cartoon.RasterXSize, cartoon.RasterYSize))
    )
    data = cartoon.ReadRaster(x, y, 2 * reach + 1, 2 * reach + 1, 7, 7, band_list=[1, 2, 3])
    pixels = np.frombuffer(data, np.uint8).reshape(3, -1).T
    return "#" + pixels[pixels.sum(1).argsort()[int(LIT_SIDE * len(pixels))]].tobytes().hex()
