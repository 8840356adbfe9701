"""The real networks, on the bundled canal, which neither was trained on."""

import sys

import numpy as np
import pyogrio.raw
import pytest
import rasterio
import shapely

from geotoon.api import Cancelled, recognise_file, stylize_file
from geotoon.cli.main import main
from geotoon.execution.pipe.remote import open_in_own_worker
from geotoon.stylize.analysis.recognisers.quick.numpy_layers import FILE, quick_network
from geotoon.stylize.engines.contract import EngineRequest
from geotoon.stylize.engines.recognition.quick_engine import QuickEngine
from geotoon.stylize.engines.registry import start_in_numpy
from geotoon.stylize.errors import EngineError, SourceError
from geotoon.stylize.pipeline import understanding
from geotoon.stylize.styles import load_style
from support.pictures import ROOT
from support.rasters import read, write
from support.sheets import canal, cartoon, drawing_of, sheet

CANAL = ROOT / "sample/amsterdam.tif"
BUILDING, PAVED, WATER = 1, 2, 3
KNOWN = {
    (1000, 550): WATER,
    (760, 60): WATER,
    (620, 530): BUILDING,
    (240, 520): BUILDING,
    (420, 310): PAVED,
}


def check_classes(path):
    classes = read(path)[..., 0]
    assert {(x, y): classes[y, x] for x, y in KNOWN} == KNOWN
    assert (classes[:, :550] == WATER).mean() < 0.005
    assert (classes[420:, 960:] == WATER).mean() > 0.9


def test_quick_saves_classes_on_the_inputs_grid(tmp_path):
    output = tmp_path / "classes.tif"
    assert main(["recognise", str(CANAL), str(output)]) == 0
    check_classes(output)
    x, y = np.linspace((830, 300), (1090, 190), 27, dtype=int).T
    assert WATER not in read(output)[y, x, 0], "The bridge is flooded."
    with rasterio.open(CANAL) as source, rasterio.open(output) as result:
        assert (result.transform, result.crs, result.nodata) == (source.transform, source.crs, 0)
    assert FILE.stat().st_size < 8e6


def test_fine_runs_on_the_published_models(tmp_path):
    check_classes(recognise_file(CANAL, tmp_path / "classes.tif", "fine", device="cpu"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scene", "metres", "label", "least", "most"),
    [("brig", 0.7, "water", 0.9, 1), ("vienna", 0.3, "dry", 0, 0.005)],
)
def test_fine_tells_a_milky_river_from_white_gravel(data, scene, metres, label, least, most):
    from geotoon.training.places import sketched
    from geotoon.training.scoring import water_shares

    place = next(place for place in sketched(data, "held_out") if scene in place.name)
    assert least <= water_shares(place, metres, "fine")[label] <= most


def test_layers_lie_where_the_things_are(tmp_path):
    output = tmp_path / "scene.gpkg"
    assert main(["recognise", str(CANAL), str(output)]) == 0
    layers = {
        name: shapely.from_wkb(pyogrio.raw.read(output, name)[2])
        for name, _ in pyogrio.list_layers(output)
    }
    assert set(layers) == {"buildings", "roads", "water", "trees", "ground"}
    assert all(len(shapes) and shapely.is_valid(shapes).all() for shapes in layers.values())
    with rasterio.open(CANAL) as source:
        assert pyogrio.read_info(output, "water")["crs"] == "EPSG:28992"
        for layer, place in (("water", (1000, 550)), ("buildings", (620, 530))):
            assert shapely.contains_xy(layers[layer], *source.xy(*place[::-1])).sum() == 1


def test_nodata_is_class_0_and_a_collar_is_not_the_sea(tmp_path):
    pixels = canal()[:400, :500, :3].copy()
    pixels[np.add.outer(np.arange(400), np.arange(500)) < 250] = 0
    classes = read(recognise_file(write(tmp_path / "in.tif", pixels), tmp_path / "out.tif"))[..., 0]
    assert not classes[:100, :100].any()
    assert classes[200:, 200:].all()
    assert (classes == WATER).mean() < 0.005


def test_an_island_seen_from_space_is_not_flooded(data, tmp_path):
    classes = read(recognise_file(data / "awkward/RGB.byte.tif", tmp_path / "out.tif"))[..., 0]
    north, south, sea = (
        classes[260:380, 230:340],
        classes[550:640, 400:450],
        classes[400:600, 520:600],
    )
    assert max((north == WATER).mean(), (south == WATER).mean()) < 0.1
    assert (sea == WATER).mean() > 0.98


def test_grey_from_afar_is_left_to_ink_and_has_no_land_cover(tmp_path):
    radar = canal()[..., [1, 1, 1]] // 3
    source = write(tmp_path / "in.tif", radar, transform=rasterio.Affine(200, 0, 5e5, 0, -200, 5e6))
    result = stylize_file(source, tmp_path / "out.tif")
    ink = stylize_file(source, tmp_path / "ink.tif", recogniser="none")
    assert "has no colour" in result.notices[0]
    assert np.abs(read(result.path).astype(int) - read(ink.path)).mean() < 3
    with pytest.raises(SourceError, match="has no colour"):
        recognise_file(source, tmp_path / "classes.tif")


@pytest.mark.parametrize(
    ("source", "output", "message"),
    [(CANAL, "a.png", "must end in"), (ROOT / "sample/town.jpg", "a.gpkg", "pixel size")],
)
def test_what_cannot_be_saved_is_refused(tmp_path, capsys, source, output, message):
    assert main(["recognise", str(source), str(tmp_path / output)]) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_numpy_runs_the_network_that_torch_trains():
    import torch

    from geotoon.stylize.analysis.recognisers.fine.head import normalise
    from geotoon.stylize.analysis.recognisers.quick.resnet import forward
    from geotoon.training.train_quick import TorchLayers

    rgb = canal()[300:364, 600:696, :3].copy()
    with torch.no_grad():
        expected = forward(normalise(torch.from_numpy(rgb)[None]), TorchLayers.saved(FILE))[0]
    np.testing.assert_allclose(quick_network()(rgb), expected, atol=2e-3)


def test_two_sheets_agree_away_from_their_edges():
    ground = np.pad(canal()[380:, :800], ((0, 0), (0, 1000), (0, 0)), "symmetric")
    first = drawing_of(sheet(ground[:, :1500], 3001, 7, 0.19), "storybook")
    second = cartoon(sheet(ground[:, 111:], 3112, 7, 0.19), "storybook", like=first.measured)
    difference = np.abs(cartoon(first)[:, 111:].astype(int) - second[:, :1389])
    # These cells are cut by the sheets' edges, and BLAS rounds differently for each shape.
    assert (difference[:, 400:-400] > 1).mean() < 1e-4


def test_the_scene_and_its_guides_cross_the_pipe():
    def in_worker(request, report):
        return open_in_own_worker(sys.executable, None, request, report)

    source = sheet(canal()[350:, 500:1000], metres=0.19)
    remote = cartoon(source, "storybook", engine=in_worker)
    understanding.ODDS.clear()
    assert np.array_equal(remote, cartoon(source, "storybook"))


def test_a_stopped_job_continues_without_recognising_again(tmp_path, monkeypatch):
    def stop(stage, fraction):
        if stage == "Drawing":
            raise Cancelled

    source = write(tmp_path / "in.tif", canal()[::2, ::2, :3])
    expected = read(stylize_file(source, tmp_path / "whole.tif").path)
    with pytest.raises(Cancelled):
        stylize_file(source, tmp_path / "out.tif", progress=stop)
    understanding.ODDS.clear()
    monkeypatch.delattr(QuickEngine, "paint")
    assert np.array_equal(read(stylize_file(source, tmp_path / "out.tif").path), expected)


def test_a_missing_library_is_named(monkeypatch):
    for name in [name for name in sys.modules if "engines.illustrator" in name]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "matplotlib.path", None)
    with pytest.raises(EngineError, match="python3-matplotlib"):
        start_in_numpy(EngineRequest(load_style("storybook")))
