"""Vector files as inputs and as guides, through the command line."""

import json
import struct
import zipfile

import numpy as np
import pyogrio.raw
import pytest
import rasterio
import rasterio.warp
import shapely

from geotoon.cli.main import main
from geotoon.files import guide_files, open_guided, vector_layers
from geotoon.stylize.guides import lettering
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
    lakes = write(tmp_path / name, [POND], crs=crs)
    assert run("stylize", lakes, tmp_path / "map.tif", "--pixel-size", 0.5) == 0
    inside, outside = (at(tmp_path / "map.tif", x, 40) for x in (78, 82))
    assert inside[2] > inside[0] + 30 and outside[2] < outside[0]
    with rasterio.open(tmp_path / "map.tif") as result:
        assert (result.res, result.crs.is_projected) == ((0.5, 0.5), True)


def test_guides_decide_the_classes_and_a_large_layer_is_read_whole(tmp_path, ortho, monkeypatch):
    monkeypatch.setattr(vector_layers, "BATCH", 2)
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
    ((layer, role, *_),) = guide_files.GuideFiles([f"water={tmp_path / 'town.gpkg'}"]).layers
    assert (layer.name, role) == ("ponds", "water")


def test_an_input_can_be_given_a_role(tmp_path, capsys):
    file = write(tmp_path / "data.gpkg", [POND])
    assert run("stylize", file, tmp_path / "map.tif") == 1
    assert f"--guide buildings={file}" in capsys.readouterr().err
    assert run("stylize", file, tmp_path / "map.tif", "--guide", f"water={file}") == 0


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
def test_a_bad_guide_is_refused_with_its_cause(tmp_path, ortho, capsys):
    (tmp_path / "cut.geojson").write_text('{"type": "FeatureCollection", "features": [{')
    points = write(tmp_path / "points.gpkg", [POND.centroid])
    (tmp_path / "trees.csv").write_text("x,y\n1,2\n")
    write(tmp_path / "lakes.shp", [POND]).with_suffix(".shx").unlink()
    causes = {
        tmp_path / "missing.gpkg": "Cannot open the guide",
        f"water={tmp_path / 'cut.geojson'}": "Cannot read",
        write(tmp_path / "water.shp", [POND], crs=None): "has no CRS",
        f"buildings={points}": "no layer whose geometry",
        f"lake={points}": 'There is no role "lake"',
        f"height={ortho}": "no raster of heights",
        tmp_path / "trees.csv": "has no geometries",
        tmp_path / "lakes.shp": "lakes.shx",
        ".": "Cannot open the guide",
    }
    for guide, cause in causes.items():
        assert run("stylize", ortho, tmp_path / "out.tif", "--guide", guide) == 1
        assert cause in capsys.readouterr().err
    assert not list(tmp_path.glob("out.tif*"))


@pytest.mark.parametrize("command", ["stylize", "recognise"])
def test_a_guide_that_lies_elsewhere_is_reported(tmp_path, ortho, capsys, command):
    far = write(tmp_path / "water.gpkg", [shapely.affinity.translate(POND, 9000)])
    assert run(command, ortho, tmp_path / "out.tif", "--guide", far) == 0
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


def geojson(path, *shapes, **properties):
    geometries = (shape and shapely.geometry.mapping(shape) for shape in shapes)
    features = [{"type": "Feature", "properties": properties, "geometry": g} for g in geometries]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def classes_of(folder, vectors, *options):
    """The share of each class, and the width and height of the map in its units."""
    assert run("recognise", vectors, folder / "classes.tif", *options) == 0
    with rasterio.open(folder / "classes.tif") as result:
        classes, (left, bottom, right, top) = result.read(1), result.bounds
    return np.bincount(classes.ravel(), minlength=8) / classes.size, (right - left, top - bottom)


def test_a_stray_or_empty_feature_does_not_shrink_the_town_to_a_dot(tmp_path, capsys):
    houses = write(tmp_path / "houses.gpkg", [*HOUSES, shapely.box(0, 0, 9, 9), shapely.Polygon()])
    assert run("stylize", houses, tmp_path / "map.tif") == 0
    assert "far from the rest: 1." in capsys.readouterr().err
    with rasterio.open(tmp_path / "map.tif") as result:
        assert result.bounds.top - result.bounds.bottom == pytest.approx(100, abs=1)


def test_a_second_village_is_no_stray(tmp_path):
    others = [shapely.affinity.translate(house, 30_000) for house in HOUSES[:3]]
    houses = write(tmp_path / "houses.gpkg", [*HOUSES, *others])
    assert classes_of(tmp_path, houses, "--pixel-size", 50)[1][0] > 30_000


def test_a_place_across_the_antimeridian_is_drawn_whole(tmp_path):
    ponds = (shapely.box(x, -16.801, x + 0.0008, -16.8) for x in (179.999, -179.9998))
    shares, (width, _) = classes_of(tmp_path, geojson(tmp_path / "ponds.geojson", *ponds))
    assert (width, shares[3]) == (pytest.approx(230, abs=5), pytest.approx(0.65, abs=0.05))


def test_a_guide_reaches_imagery_that_runs_past_the_antimeridian(tmp_path, ortho):
    with rasterio.open(ortho, "r+") as file:
        file.crs, file.transform = "EPSG:4326", rasterio.Affine(5e-6, 0, 179.9995, 0, -5e-6, 0)
    x, y = np.ravel(rasterio.warp.transform("EPSG:4326", "EPSG:32660", [180], [0]))
    house = shapely.to_wkb([shapely.box(x - 30, y - 80, x + 30, y - 20)])
    guide = tmp_path / "houses.gpkg"
    pyogrio.raw.write(guide, house, [], [], crs="EPSG:32660", geometry_type="Polygon")
    shares, _ = classes_of(tmp_path, ortho, "--guide", guide)
    assert shares[1] == pytest.approx(60 * 60 / (122 * 111), abs=0.03)


def test_a_map_of_the_world_ends_where_mercator_does(tmp_path):
    ocean = geojson(tmp_path / "ocean.geojson", shapely.box(-180, -90, 180, 90))
    shares, sides = classes_of(tmp_path, ocean, "--pixel-size", 200_000)
    assert shares[3] > 0.9 and sides == pytest.approx((4e7, 4e7), rel=0.02)


@pytest.mark.parametrize("west", [-180, 24])
def test_a_large_shape_in_degrees_keeps_its_edges_in_a_projection(tmp_path, ortho, west):
    _, (latitude,) = rasterio.warp.transform(UTM, "EPSG:4326", [EAST + 50], [NORTH + 50])
    north = shapely.box(west, latitude, 25.5 if west > 0 else 180, latitude + 0.1)
    guide = f"crop={geojson(tmp_path / 'north.geojson', north)}"
    assert run("recognise", ortho, tmp_path / "classes.tif", "--guide", guide) == 0
    assert at(tmp_path / "classes.tif", 50, 53) == [6] != at(tmp_path / "classes.tif", 50, 47)


def test_a_shapefile_is_found_in_the_folder_of_a_zip(tmp_path):
    write(tmp_path / "lakes.shp", [POND])
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        archive.writestr("__MACOSX/my data/._lakes.shp", "")
        for file in tmp_path.glob("lakes.*"):
            archive.write(file, f"my data/{file.name}")
    assert classes_of(tmp_path, tmp_path / "download.zip")[0][3] == pytest.approx(0.24, abs=0.01)


def test_the_faces_of_a_3d_model_make_one_building(tmp_path):
    a, b, c, d = shapely.get_coordinates(HOUSES[0])[:4]
    faces = (a, b, c, a), (a, c, d, a), (a, b, b, a), (b, c, d, b)
    triangles = b"".join(struct.pack("<BIII8d", 1, 17, 1, 4, *np.ravel(face)) for face in faces)
    tin = np.array([struct.pack("<BII", 1, 16, len(faces)) + triangles], object)
    model = tmp_path / "buildings.fgb"
    pyogrio.raw.write(model, tin, [], [], crs=UTM, geometry_type="Unknown")
    assert run("recognise", model, tmp_path / "scene.gpkg") == 0
    (found,) = shapely.from_wkb(pyogrio.raw.read(tmp_path / "scene.gpkg", layer="buildings")[2])
    assert (found ^ HOUSES[0]).area < 0.1


def test_a_field_may_hold_lists(tmp_path):
    pond = geojson(
        tmp_path / "a.geojson", shapely.box(25, 60, 25.01, 60.01), natural=["water", "x"]
    )
    assert classes_of(tmp_path, pond, "--pixel-size", 10)[0][3] > 0.8


def test_heights_that_lie_elsewhere_are_reported(tmp_path, ortho, capsys):
    place = {"crs": "EPSG:4326", "transform": rasterio.Affine(0.01, 0, 3, 0, -0.01, 43)}
    with rasterio.open(tmp_path / "far.tif", "w", "GTiff", 4, 4, 1, dtype="uint8", **place):
        pass
    assert run("stylize", ortho, tmp_path / "out.tif", "--guide", tmp_path / "far.tif") == 0
    assert "no heights in this area" in capsys.readouterr().err


def test_the_classes_of_a_map_are_those_of_its_features_alone(tmp_path):
    street = shapely.LineString([(EAST, NORTH + 66), (EAST + 100, NORTH + 75)])
    town = write(write(tmp_path / "town.gpkg", [POND], "ponds"), [street], "streets")
    shares, _ = classes_of(tmp_path, town, "--pixel-size", 0.5)
    assert np.flatnonzero(shares).tolist() == [0, 2, 3]
    assert run("recognise", town, tmp_path / "scene.gpkg") == 0
    roads = shapely.from_wkb(pyogrio.raw.read(tmp_path / "scene.gpkg", layer="roads")[2])
    assert (shapely.union_all(roads) ^ street.buffer(3.5)).area < 60


def test_gdal_keeps_little_of_a_map_in_memory(tmp_path):
    ponds = write(tmp_path / "ponds.gpkg", [POND])
    with rasterio.Env(GDAL_CACHEMAX=2**32), open_guided(ponds):
        assert rasterio.env.get_gdal_config("GDAL_CACHEMAX") < 2**28


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(
    ("name", "encoding", "has_cpg", "language_byte"),
    [
        ("Töölö", "UTF-8", False, 0),
        ("東京", "UTF-8", False, 87),
        ("Töölö", "ISO-8859-1", False, 0),
        ("Москва", "CP1251", False, 201),
        # These bytes are valid UTF-8 too.
        ("山", "GBK", True, 0),
    ],
)
def test_a_shapefile_keeps_its_names(tmp_path, name, encoding, has_cpg, language_byte, zipped):
    path, names = tmp_path / "lakes.shp", np.array([name], object)
    options = {"crs": UTM, "geometry_type": "Polygon", "encoding": encoding}
    pyogrio.raw.write(path, shapely.to_wkb([POND]), [names], ["name"], **options)
    with path.with_suffix(".dbf").open("r+b") as table:
        table.seek(29)
        table.write(bytes([language_byte]))
    if not has_cpg:
        path.with_suffix(".cpg").unlink()
    if zipped:
        with zipfile.ZipFile(path := tmp_path / "download.zip", "w") as archive:
            for file in tmp_path.glob("lakes.*"):
                archive.write(file, f"my data/{file.name}")
    with open_guided(path) as source:
        ((_, fields),) = source.guides.layers[0].records()
    assert fields == {"name": name}


@pytest.mark.parametrize(
    ("name", "command", "output", "options", "told"),
    [
        ("東京", "stylize", "map.tif", ["--pixel-size", 0.5], (1, 0)),
        ("東京", "stylize", "map.svg", ["--pixel-size", 0.5], (1, 0)),
        ("東京", "tiles", "map.pmtiles", ["--zooms", "16-17"], (1, 0)),
        ("بحيرة", "stylize", "map.tif", ["--pixel-size", 0.5], (0, 1)),
        ("Töölö", "stylize", "map.tif", ["--pixel-size", 0.5], (0, 0)),
    ],
)
def test_names_that_cannot_be_set_are_reported_once(
    tmp_path, capsys, monkeypatch, name, command, output, options, told
):
    monkeypatch.setattr(lettering, "_system_fonts", list)
    monkeypatch.setattr(lettering.features, "check", lambda feature: feature != "raqm")
    ponds = (shapely.box(x, 60, x + 0.002, 60.001) for x in (25, 25.003))
    ponds = geojson(tmp_path / "ponds.geojson", *ponds, name=name)
    assert run(command, ponds, tmp_path / output, *options) == 0
    said = capsys.readouterr().err
    assert (said.count("Noto Sans CJK"), said.count("Raqm")) == told
