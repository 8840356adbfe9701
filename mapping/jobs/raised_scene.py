"""Saves the scene of a cartoon for a 3D view: the layers of `recognise`, and pitched roofs."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import shapely.wkb
from osgeo import gdal, ogr

from ...stylize.engines.registry import recogniser_of
from ...stylize.film.hipped_roof import hipped_roof
from ...stylize.pipeline.job import Job
from ...stylize.pipeline.land_cover import LandCover, recognition_style, run_recognition
from ...stylize.pipeline.source import grid_of
from ...stylize.progress import Report
from ..gdal_io import gdal_faults
from ..install.host import open_engine, request_for
from ..render.map_source import MapSource
from ..results.cover_output import write_classes, write_layers
from .memory import bounded_memory

USUAL_HEIGHT = 5.0


def save_scene(source: MapSource, cartoon: Path, output: Path, report: Report) -> Path:
    """Recognise what a cartoon was drawn from, so that things stand where they were drawn."""
    frame = source.recipe.frame
    with gdal_faults():
        boldness = float(gdal.Open(str(cartoon)).GetMetadataItem("GEOTOON_BOLDNESS") or 1)

    def write(land: LandCover, path: Path, report: Report) -> None:
        drawn = grid_of(source).zoomed(1 / boldness, 1 / boldness)
        land.understanding = land.understanding.drawn_on(drawn)
        write_layers(frame, land, path, report)
        _add_roofs(path, frame.pixel_size / source.ground.metres, report)

    style = recognition_style(recogniser_of(source.recipe.style) or "quick")
    with bounded_memory():
        job, classes = Job(request_for(style), output), partial(write_classes, frame)
        return run_recognition(job, source, open_engine, classes, write, report)


def _add_roofs(path: Path, metre: float, report: Report) -> None:
    with gdal_faults():
        package = ogr.Open(str(path), 1)
        try:
            buildings = package.GetLayerByName("buildings")
            roofs = package.CreateLayer("roofs", buildings.GetSpatialRef(), ogr.wkbMultiPolygon25D)
            roofs.CreateField(ogr.FieldDefn("colour", ogr.OFTString))
            count = buildings.GetFeatureCount()
            package.StartTransaction()
            for done, building in enumerate(buildings):
                report("Raising roofs", done / count)
                height = building.items().get("height_m") or USUAL_HEIGHT
                for part in shapely.wkb.loads(bytes(building.geometry().ExportToWkb())).geoms:
                    roof = ogr.Feature(roofs.GetLayerDefn())
                    faces = hipped_roof(part, height, metre)
                    roof.SetGeometry(ogr.CreateGeometryFromWkb(faces.wkb))
                    roof.SetField("colour", building["colour"])
                    roofs.CreateFeature(roof)
            package.CommitTransaction()
        finally:
            del package
