"""Writing with the GDAL of a QGIS that lacks parts of Python."""

import sys

import pytest

from geotoon.mapping.render.frame import Frame
from geotoon.mapping.results.cover_output import write_classes, write_layers
from geotoon.mapping.results.geotiff_sink import GeoTiffSink
from geotoon.stylize.engines.contract import EngineRequest
from geotoon.stylize.pipeline.job import Job, run_job
from geotoon.stylize.pipeline.source import ArraySource
from geotoon.stylize.progress import quiet
from geotoon.stylize.styles import load_style
from support.maps import read
from support.pictures import noise


def test_a_result_is_written_without_pip_or_gdal_array(tmp_path, monkeypatch, plain_engine):
    for module in ("pip", "osgeo.gdal_array", "osgeo._gdal_array"):
        monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delattr("osgeo.gdal_array", raising=False)
    pixels, path = noise(300, 200), tmp_path / "Mes données 地図.tif"
    frame = Frame("", 0, 0, 1, 300, 200)
    job = Job(EngineRequest(load_style("comic")), path)
    run_job(job, ArraySource(pixels), lambda *a: GeoTiffSink(frame, *a), plain_engine.open)
    assert (read(path) == pixels).all()


def test_a_file_that_gdal_cannot_create_is_a_fault_of_the_disk(tmp_path):
    for write in (write_classes, write_layers):
        with pytest.raises(OSError, match="gone"):
            write(Frame("", 0, 0, 1, 8, 8), None, tmp_path / "gone" / "cover.gpkg", quiet)
