"""Vector files as inputs and as guides, through the command line."""

import json

import numpy as np
import pyogrio.raw
import pytest
import rasterio
import rasterio.warp
import shapely

from geotoon.cli.main import main
from geotoon.files import guide_files
from support.pictures import ROOT

EAST, NORTH, UTM = 385_000, 6_672_000, "EPSG:32635"
POND = shapely.box(EAST + 20, NORTH + 20, EAST + 80, NORTH + 60)
HOUSES = [shapely.box(EAST + x, NORTH + 80, EAST + x + 12, NORTH + 90) for x in range(10, 100, 20)]


def write(path, shapes, layer=None, crs=UTM):
    shapes = np.array(shapes)
    if crs and crs != UTM:
        shapes = shapely.transform(
            shapes, lambda p: np.transpose(rasterio.warp.transform(UTM, crs, *p.T))
        )
    options = {"layer": layer, "crs": crs, "geometry_type": shapes[0].geom_type}
    pyogrio.raw.write(path, shapely.to_wkb(shapes), [], [], **options)
    return path


def run(*arguments):
    return main([*map(str, arguments)])


def at(path, x, y):
    with rasterio.open(path) as result:
        place = rasterio.warp.transform(UTM, result.crs, [EAST + x], [NORTH + y])
        return next(result.sample([np.ravel(place)])).astype(int)


@pytest.fixture
def ortho(tmp_path):
    pixels = np.random.default_rng(0).integers(70, 130, (3, 200, 220), np.uint8)
    place = {"crs": UTM, "transform": rasterio.Affine(0.5, 0, EAST, 0, -0.5, NORTH + 100)}
    with rasterio.open(
        tmp_path / "ortho.tif", "w", "GTiff", 220, 200, 3, dtype="uint8", **place
    ) as file:
        file.write(pixels)
    return tmp_path / "ortho.tif"


@pytest.mark.parametrize(
    ("name", "crs"),
    [("lakes.gpkg", UTM), ("lakes.geojson", "EPSG:4326"), ("lakes.shp", "EPSG:3067")],
)
def test_a_vector_file_in_any_crs_is_drawn_in_its_place(tmp_path, name, crs):
    assert (
        run(
            "stylize",
            write(tmp_path / name, [POND], crs=crs),
            tmp_path / "map.tif",
            "--pixel-size",
            0.5,
        )
        == 0
    )
    inside, outside = (at(tmp_path / "map.tif", x, 40) for x in (78, 82))
    assert inside[2] > inside[0] + 30 and outside[2] < outside[0]
    with rasterio.open(tmp_path / "map.tif") as result:
        assert (result.res, result.crs.is_projected) == ((0.5, 0.5), True)


def test_guides_decide_the_classes_and_a_large_layer_is_read_whole(tmp_path, ortho, monkeypatch):
    monkeypatch.setattr(guide_files, "BATCH", 2)
    guides = "--guide", write(tmp_path / "a.gpkg", HOUSES, "Buildings", "EPSG:4326")
    guides += "--guide", f"water={write(tmp_path / 'b=c.gpkg', [POND], 'x')}"
    assert run("recognise", ortho, tmp_path / "classes.tif", *guides) == 0
    assert [at(tmp_path / "classes.tif", x, 85)[0] for x in range(16, 100, 20)] == [1] * 5
    assert at(tmp_path / "classes.tif", 50, 40) == [3]


def test_recognised_layers_work_as_a_guide(tmp_path, ortho):
    guides = (
        "--guide",
        write(tmp_path / "houses.gpkg", HOUSES),
        "--guide",
        write(tmp_path / "ponds.gpkg", [POND]),
    )
    assert run("recognise", ortho, tmp_path / "scene.gpkg", *guides) == 0
    meta, _, shapes, columns = pyogrio.raw.read(tmp_path / "scene.gpkg", layer="buildings")
    assert (shapely.union_all(HOUSES) - shapely.union_all(shapely.from_wkb(shapes))).area < 1
    assert dict(zip(meta["fields"], columns))["height_m"].min() > 2
    assert run("recognise", ortho, tmp_path / "again.tif", "--guide", tmp_path / "scene.gpkg") == 0
    assert (at(tmp_path / "again.tif", 50, 40)[0], at(tmp_path / "again.tif", 16, 85)[0]) == (3, 1)


def test_a_role_picks_the_layers_that_are_named_for_it(tmp_path):
    write(write(tmp_path / "town.gpkg", HOUSES, "houses"), [POND], "ponds")
    (layer,) = guide_files.GuideFiles([f"water={tmp_path / 'town.gpkg'}"]).layers
    assert (layer.name, layer.role) == ("ponds", "water")


def test_an_input_can_be_given_a_role(tmp_path, capsys):
    file = write(tmp_path / "data.gpkg", [POND])
    assert run("stylize", file, tmp_path / "map.tif") == 1
    assert f"--guide buildings={file}" in capsys.readouterr().err
    assert run("stylize", file, tmp_path / "map.tif", "--guide", f"water={file}") == 0


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
def test_a_bad_guide_is_refused_with_its_cause(tmp_path, ortho, capsys):
    (tmp_path / "cut.geojson").write_text('{"type": "FeatureCollection", "features": [{')
    points = write(tmp_path / "points.gpkg", [POND.centroid])
    causes = {
        tmp_path / "missing.gpkg": "Cannot open the guide",
        f"water={tmp_path / 'cut.geojson'}": "Cannot read the guide",
        write(tmp_path / "water.shp", [POND], crs=None): "has no CRS",
        f"buildings={points}": "no layer whose geometry",
        f"lake={points}": 'There is no role "lake"',
        f"height={ortho}": "no raster of heights",
    }
    for guide, cause in causes.items():
        assert run("stylize", ortho, tmp_path / "out.tif", "--guide", guide) == 1
        assert cause in capsys.readouterr().err
    assert not list(tmp_path.glob("out.tif*"))


def test_a_guide_that_lies_elsewhere_is_reported(tmp_path, ortho, capsys):
    far = write(tmp_path / "water.gpkg", [shapely.affinity.translate(POND, 9000)])
    assert run("stylize", ortho, tmp_path / "out.tif", "--guide", far) == 0
    assert "in this area" in capsys.readouterr().err


def test_a_guide_is_never_written_over(tmp_path, ortho):
    guide = write(tmp_path / "water.gpkg", [POND])
    before = guide.read_bytes()
    assert run("recognise", ortho, guide, "--guide", guide, "--overwrite") == 1
    assert guide.read_bytes() == before


def test_metres_that_claim_to_be_degrees_are_refused(tmp_path, capsys):
    feature = {"type": "Feature", "properties": {}, "geometry": shapely.geometry.mapping(POND)}
    (tmp_path / "water.geojson").write_text(json.dumps(feature))
    assert run("stylize", tmp_path / "water.geojson", tmp_path / "map.tif") == 1
    assert "not degrees" in capsys.readouterr().err


def test_the_sample_extract_is_a_town_that_credits_openstreetmap(tmp_path):
    assert (
        run("stylize", ROOT / "sample/helsinki.osm.pbf", tmp_path / "map.tif", "--pixel-size", 3)
        == 0
    )
    with rasterio.open(tmp_path / "map.tif") as result:
        red, green, blue = result.read()[:3].astype(int)
        assert "OpenStreetMap" in result.tags()["TIFFTAG_COPYRIGHT"]
    assert (red > green + 50).mean() > 0.08 < (green > red + 30).mean()
    assert (blue > red + 80).any()
