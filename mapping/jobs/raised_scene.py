"""Saves the scene of a cartoon for a 3D view: the faces of its houses, and its trees."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsProject
from shapely.geometry import Point, Polygon
from shapely.prepared import prep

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
from ..results.geopackage import Feature, Schema, write_geopackage
from .faces_on_map import Placing, triangles
from .job_queue import draw_map
from .memory import bounded_memory

LAYERS: Schema = {
    "houses": ("MultiPolygon25D", {"colour": str}),
    "ink": ("MultiLineString25D", {}),
    "windows": ("MultiPolygon25D", {}),
    "trees": ("Point25D", {"radius": float}),
}
"""Heights and radii are in the units of the layers' CRS. A tree's point is its crown's middle."""

WALLS = "#fbeed5", "#f6dfc0", "#fff7e8", "#f2d9cf", "#e9e6d8"

MOST_WINDOWS = 60_000
"""QGIS takes too long to load more, so a larger town has none."""

PIXELS = (0, 1, 0, 0, 0, 1)
SAMPLES, LIT_SIDE = 8, 0.7
"""A roof's colour is that of the sample which is lighter than this share of the rest."""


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
            write_geopackage(path, self._wkt, LAYERS, [self._features(cartoon, land, report)])

    def _features(
        self, cartoon: gdal.Dataset, land: LandCover, report: Report
    ) -> Iterator[Feature]:
        ground = self._source.ground.metres
        metres = np.array([ground, -ground * self._source.aspect])
        windows, panes = list[Feature](), 0
        for features in scene_features(land, PIXELS, lambda classes: (), report):
            for name, shape, values in features:
                place = self._placing(shape.centroid.x, shape.centroid.y, metres)
                if name == "trees":
                    radius, height = values
                    middle = *shape.coords[0] * metres, max(height - radius, radius)
                    yield "trees", place.point(*middle), [radius * place.metre]
                for part in shape.geoms if name == "buildings" else ():
                    rings, height = houses.rings_of(_scaled(part, metres)), values[1]
                    walls, roof = [*houses.walls(rings, height)], [*houses.roof(rings, height)]
                    yield "houses", place.polygons(walls), [WALLS[int(part.area) % len(WALLS)]]
                    yield "houses", place.polygons(triangles(roof)), [_colour(cartoon, part)]
                    yield "ink", place.outlines(walls + roof), []
                    if panes <= MOST_WINDOWS and (found := [*houses.windows(rings, height)]):
                        windows.append(("windows", place.polygons(found), []))
                        panes += len(found)
        if panes <= MOST_WINDOWS:
            yield from windows

    def _placing(self, column: float, row: float, metres: np.ndarray) -> Placing:
        frame = self._source.recipe.frame
        steps = (0, 0), (1, 0), (0, 1)
        here, *beside = (
            np.array([*self._to_view.transform(frame.to_map(column + x, row + y))])
            for x, y in steps
        )
        return Placing(metres * (column, row), here, (beside - here) / metres[:, None])


def _scaled(polygon: Polygon, scale: np.ndarray) -> Polygon:
    outer, *inner = (np.array(r.coords) * scale for r in (polygon.exterior, *polygon.interiors))
    return Polygon(outer, inner)


def _colour(cartoon: gdal.Dataset, footprint: Polygon) -> str:
    """The colour that the cartoon gave a roof, whatever its style."""
    left, top, right, bottom = footprint.bounds
    x, y = int(max(left, 0)), int(max(top, 0))
    width = min(math.ceil(right), cartoon.RasterXSize) - x
    height = min(math.ceil(bottom), cartoon.RasterYSize) - y
    data = cartoon.ReadRaster(x, y, width, height, SAMPLES, SAMPLES, band_list=[1, 2, 3])
    pixels, roof = np.frombuffer(data, np.uint8).reshape(3, -1).T, prep(footprint)
    places = (np.indices((SAMPLES, SAMPLES))[::-1].reshape(2, -1).T + 0.5) / SAMPLES
    inside = [roof.contains(Point(place)) for place in places * (width, height) + (x, y)]
    pixels = pixels[inside] if any(inside) else pixels
    return "#" + pixels[pixels.sum(1).argsort()[int(LIT_SIDE * len(pixels))]].tobytes().hex()
