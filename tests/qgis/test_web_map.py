"""Web maps from QGIS's layers."""

import gc
import json

import numpy as np
import pytest
from qgis.core import QgsProcessingException, QgsRectangle

from geotoon.mapping.jobs import web_map_job
from geotoon.mapping.jobs.plan import Choices, plan
from geotoon.mapping.jobs.web_map_job import WebMapJob, WebOptions
from geotoon.stylize.progress import quiet
from geotoon.stylize.styles import load_style
from support.disks import open_files
from support.maps import add_raster, add_vector, marked, view_of, write
from support.pictures import Plain, as_pixels, noise
from support.web_maps import joined, tiles_in, white_spot, world_pixel

MARKER = 15.00045884, 54.14792433
"""In degrees."""

EXTENT = "500000,500100,5999920,6000000 [EPSG:32633]"


@pytest.fixture
def plain(monkeypatch):
    monkeypatch.setattr(web_map_job, "open_engine", (engine := Plain()).open)
    monkeypatch.setattr(web_map_job, "request_for", as_pixels)
    return engine


@pytest.mark.parametrize("name", ["site", "map.mbtiles"])
def test_a_layers_tiles_lie_in_their_place(run, plain, tmp_path, name):
    path, output = write(tmp_path / "marked.tif", marked()), tmp_path / name
    assert run("tiles", INPUT=str(path), OUTPUT=str(output)) == str(output)
    tiles = tiles_in(output)
    assert {zoom for zoom, _, _ in tiles} == {17, 18}
    for zoom in (17, 18):
        assert white_spot(tiles, zoom) == pytest.approx(world_pixel(*MARKER, zoom), abs=0.7)
    with pytest.raises(QgsProcessingException, match="allow overwriting"):
        run("tiles", INPUT=str(path), OUTPUT=str(output))
    gc.collect()
    assert not open_files(tmp_path)


def test_labels_keep_their_size_and_scale_limits_follow_the_zoom(run, plain, project, tmp_path):
    ortho = add_raster(write(tmp_path / "marked.tif", marked()))
    project.setCrs(ortho.crs())
    (metadata := ortho.metadata()).setRights(["<b>Town</b>"])
    ortho.setMetadata(metadata)
    add_vector("Point(500020 5999950)", colour="#808080", label="H")
    near = add_vector("Polygon((500070 5999930, 500090 5999930, 500090 5999950, 500070 5999930))")
    near.setScaleBasedVisibility(True)
    near.setMinimumScale(1500)
    run("tiles", EXTENT=EXTENT, ZOOMS="18-19", CREDIT="Me", OUTPUT=str(site := tmp_path / "site"))
    far, close = (joined(tiles_in(site), zoom)[0] for zoom in (18, 19))
    blue, red = (
        [(picture == colour).all(2).sum() for picture in (far, close)]
        for colour in ((0, 0, 255, 255), (255, 0, 0, 255))
    )
    assert blue[0] == pytest.approx(blue[1], rel=0.35) and blue[0] > 50
    assert red[0] == 0 < red[1]
    assert (
        json.loads((site / "tiles.json").read_text())["attribution"]
        == "&lt;b&gt;Town&lt;/b&gt;; Me"
    )


def test_a_photo_is_averaged_when_zoomed_out(run, plain, tmp_path):
    path = write(tmp_path / "noise.tif", noise(600, 600)[..., :3])
    run("tiles", INPUT=str(path), ZOOMS="15", OUTPUT=str(tmp_path / "site"))
    picture = joined(tiles_in(tmp_path / "site"), 15)[0]
    assert picture[picture[..., 3] == 255][:, 0].std() < 30


def test_a_map_of_guides_has_its_own_symbols_for_an_original(project, tmp_path):
    house = (
        "Polygon((500040 5999940, 500070 5999940, 500070 5999960, 500040 5999960, 500040 5999940))"
    )
    layer = add_vector(house, colour="#00ffff", name="buildings")
    view = view_of([layer], QgsRectangle(500000, 5999920, 500100, 6000000), rotation=20)
    recipe = plan(Choices(), load_style("storybook"), view, project)
    result = WebMapJob(recipe, project, WebOptions(range(16, 18))).run(tmp_path / "m", False, quiet)
    pictures = (joined(tiles_in(f), 17)[0] for f in (result.path, result.path / "original"))
    cyan = [(np.abs(p.astype(int) - (0, 255, 255, 255)).max(2) < 20).sum() for p in pictures]
    assert (result.style.engine, cyan[0], cyan[1] > 800) == ("illustrator", 0, True)


def test_what_cannot_be_a_web_map_is_refused(run, tmp_path):
    path = str(write(tmp_path / "marked.tif", marked(), crs='LOCAL_CS["site",UNIT["metre",1]]'))
    for parameters, cause in (({}, "or an extent"), ({"INPUT": path}, "needs a CRS")):
        with pytest.raises(QgsProcessingException, match=cause):
            run("tiles", OUTPUT=str(tmp_path / "site"), **parameters)
