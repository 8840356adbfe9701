"""Web tiles lie in their places, and replace nothing that they should not."""

import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import rasterio
import rasterio.warp
from hypothesis import given
from hypothesis import strategies as st
from pmtiles.reader import MmapSource, Reader, all_tiles
from pmtiles.tile import zxy_to_tileid
from rasterio.control import GroundControlPoint
from rasterio.transform import from_origin

from geotoon.cli.main import main
from geotoon.stylize.errors import Cancelled, GeoToonError, OutputError
from geotoon.stylize.webmap.cutting import Address
from geotoon.stylize.webmap.mercator import HALF_WORLD, Bounds, pixel_size
from geotoon.stylize.webmap.pmtiles import PMTiles, tile_id
from geotoon.stylize.webmap.tile_set import Description
from support.pictures import ROOT, disc, noise
from support.rasters import PLACE, write
from support.web_maps import decoded, joined, tiles_in, white_spot, world_pixel

CORNERS = (0, 0), (0, 300), (200, 0), (200, 300)
PLACES = {
    "utm": PLACE,
    "turned": {**PLACE, "transform": PLACE["transform"] * rasterio.Affine.rotation(30)},
    "degrees": {"crs": "EPSG:4326", "transform": from_origin(-70.6, -33.4, 5e-6, 5e-6)},
    "past 180": {"crs": "EPSG:4326", "transform": from_origin(200, 20, 5e-6, 5e-6)},
    "feet": {"crs": "EPSG:2263", "transform": from_origin(990000, 200000, 1.5, 1.5)},
}


def on_zoom(zoom, x, y):
    """The place of a raster whose pixels are those of a zoom, from a column and a row on."""
    size = pixel_size(zoom)
    transform = from_origin(x * size - HALF_WORLD, HALF_WORLD - y * size, size, size)
    return {"crs": "EPSG:3857", "transform": transform}


@pytest.fixture
def small(tmp_path):
    return write(tmp_path / "small.tif", noise(300, 200), place=on_zoom(10, 140_000, 80_000))


@pytest.mark.parametrize("name", [*PLACES, "control points"])
def test_every_zoom_lies_in_its_place(copy_tiles, tmp_path, name):
    place = given = PLACES.get(name, PLACE)
    if name not in PLACES:
        points = [GroundControlPoint(r, c, *place["transform"] * (c, r)) for r, c in CORNERS]
        given = {"crs": place["crs"], "gcps": points}
    source = write(tmp_path / "disc.tif", disc(301, 201, 40, 40)[..., :3], place=given)
    copy_tiles(source, tmp_path / "map", "15-19", original=False)
    x, y = place["transform"] * (151, 101)
    (longitude,), (latitude,) = rasterio.warp.transform(place["crs"], "EPSG:4326", [x], [y])
    tiles = tiles_in(tmp_path / "map")
    for zoom in range(15, 20):
        expected = world_pixel((longitude + 180) % 360 - 180, latitude, zoom)
        assert white_spot(tiles, zoom) == pytest.approx(expected, abs=0.4)


def test_tiles_hold_every_pixel_and_empty_ones_are_skipped(copy_tiles, plain, tmp_path):
    pixels = noise(2400, 300)
    pixels[:, 900:2200] = 0
    roles = "red", "green", "blue", "alpha"
    source = write(tmp_path / "in.tif", pixels, roles, place=on_zoom(12, 2560 + 200, 5120 + 100))
    result = copy_tiles(source, tmp_path / "map", "11-12")
    tiles = tiles_in(tmp_path / "map")
    picture, first = joined(tiles, 12)
    assert tuple(first) == (10, 20)
    assert np.array_equal(picture[100:400, 200:2600], pixels)
    assert picture[..., 3].sum() == pixels[..., 3].sum()
    assert {x for z, x, _ in tiles if z == 12} == {10, 11, 12, 13, 14, 19, 20}
    assert (result.tiles, tiles_in(tmp_path / "map" / "original").keys()) == (
        len(tiles),
        tiles.keys(),
    )
    assert sum(tile.ground.metres == plain.tiles[0].ground.metres for tile in plain.tiles) == 2
    halved = joined(tiles, 11)[0][50:200, 100:550].astype(float)
    assert np.abs(halved - pixels[:, :900].reshape(150, 2, 450, 2, 4).mean((1, 3))).max() <= 1


def test_an_area_may_cross_the_antimeridian(copy_tiles, tmp_path):
    place = {"crs": "EPSG:32760", "transform": from_origin(700_000, 8_200_000, 1000, 1000)}
    source = write(tmp_path / "fiji.tif", noise(240, 100)[..., :3], place=place)
    copy_tiles(source, tmp_path / "map", "0-7")
    tiles = tiles_in(tmp_path / "map")
    assert {x for z, x, _ in tiles if z == 7} == {0, 127}
    world = decoded(tiles[0, 0, 0])[..., 3]
    assert (world[:, 0].any(), world[:, 1:-1].any(), world[:, -1].any()) == (True, False, True)


@pytest.mark.parametrize("west", [-180, 0])
def test_the_whole_world_fills_its_tiles(copy_tiles, tmp_path, west):
    place = {"crs": "EPSG:4326", "transform": from_origin(west, 90, 1, 1)}
    copy_tiles(write(tmp_path / "w.tif", noise(360, 180)[..., :3], place=place), tmp_path / "m", "")
    tiles = tiles_in(tmp_path / "m")
    assert sorted(tiles) == [(0, 0, 0), (1, 0, 0), (1, 0, 1), (1, 1, 0), (1, 1, 1)]
    assert all(decoded(data)[..., 3].min() == 255 for data in tiles.values())


def test_enlarged_tiles_have_more_pixels_and_the_same_names(copy_tiles, small, tmp_path):
    copy_tiles(small, tmp_path / "1", "9-10")
    copy_tiles(small, tmp_path / "2", "9-10", enlarge=2, format="webp")
    plain, dense = tiles_in(tmp_path / "1"), tiles_in(tmp_path / "2")
    assert plain.keys() == dense.keys() == tiles_in(tmp_path / "2" / "original").keys()
    assert {(decoded(data).shape[0], data[8:12]) for data in dense.values()} == {(512, b"WEBP")}


def test_the_archives_hold_the_folders_tiles(copy_tiles, small, tmp_path):
    texts = {"title": "Tom's <b>map</b>", "credit": "<i>A & B</i>"}
    for name in ("map", "map.pmtiles", "map.mbtiles"):
        copy_tiles(small, tmp_path / name, "8-11", **texts)
    tiles = tiles_in(tmp_path / "map")
    assert tiles_in(tmp_path / "map.mbtiles") == tiles
    with (tmp_path / "map.pmtiles").open("rb") as file:
        data = MmapSource(file)
        assert dict(all_tiles(data)) == tiles
        header, metadata = Reader(data).header(), Reader(data).metadata()
    with closing(sqlite3.connect(tmp_path / "map.mbtiles")) as db:
        rows = dict(db.execute("SELECT * FROM metadata"))
    for found in (metadata, rows, json.loads((tmp_path / "map" / "tiles.json").read_text())):
        assert (found["name"], found["attribution"]) == (
            texts["title"],
            "&lt;i&gt;A &amp; B&lt;/i&gt;",
        )
    assert (header["min_zoom"], header["max_zoom"], header["tile_type"].name) == (8, 11, "PNG")
    corner = world_pixel(header["min_lon_e7"] / 1e7, header["max_lat_e7"] / 1e7, 10)
    assert corner == pytest.approx([140_000, 80_000], abs=0.01)
    with rasterio.open(tmp_path / "map.mbtiles") as archive, rasterio.open(small) as source:
        assert archive.bounds == pytest.approx(source.bounds, abs=1)


@given(st.integers(0, 24), st.data())
def test_tile_ids_are_those_of_the_reference(zoom, data):
    x, y = (data.draw(st.integers(0, 2**zoom - 1)) for _ in "xy")
    assert tile_id(Address(zoom, x, y)) == zxy_to_tileid(zoom, x, y)


def test_a_large_pmtiles_has_leaves_and_stores_like_tiles_once(tmp_path):
    random = np.random.default_rng(0)
    tiles = {
        (12, int(x), int(y)): bytes(int(size)) + b"."
        for x, y, size in random.integers(0, (4096, 4096, 300), (12_000, 3))
    }
    with closing(PMTiles(tmp_path / "a.pmtiles")) as archive:
        for address, data in tiles.items():
            archive.add(Address(*address), data)
        archive.finish(Description("", "", "", Bounds(0, 0, 1, 1), range(12, 13), "png", {}))
    with (tmp_path / "a.pmtiles").open("rb") as file:
        data = MmapSource(file)
        assert dict(all_tiles(data)) == tiles
        header, (address, last) = Reader(data).header(), tiles.popitem()
        assert Reader(data).get(*address) == last
    assert header["leaf_directory_length"] > 0
    assert (header["metadata_offset"] <= 16_384, header["tile_contents_count"]) == (True, 300)


@pytest.mark.parametrize("name", ["map", "map.pmtiles"])
def test_a_stopped_job_shows_nothing_and_continues(copy_tiles, plain, small, tmp_path, name):
    def stop(stage, fraction):
        if len(plain.tiles) == 3:
            raise Cancelled("Cancelled.")

    with pytest.raises(Cancelled):
        copy_tiles(small, tmp_path / name, "6-10", progress=stop)
    assert not (tmp_path / name).exists()
    plain.tiles.clear()
    result = copy_tiles(small, tmp_path / name, "6-10")
    assert (result.reused_tiles >= 2, result.reused_tiles + len(plain.tiles)) == (True, 5)
    assert {path.name for path in tmp_path.iterdir()} == {"small.tif", name}


def test_only_an_earlier_web_map_is_replaced(copy_tiles, small, tmp_path, monkeypatch):
    (site := tmp_path / "site").mkdir()
    for own in ("CNAME", "7"):
        (site / own).write_text("mine")
    monkeypatch.chdir(site)
    copy_tiles(small, ".", "8-10")
    with pytest.raises(OutputError, match="allow overwriting"):
        copy_tiles(small, site, "8-9")
    with pytest.raises(OutputError, match="7 is in the way"):
        copy_tiles(small, site, "7-9", overwrite=True)
    inside = small.rename(site / "9" / "small.tif")
    with pytest.raises(OutputError, match="is an input"):
        copy_tiles(inside, site, "8-9", overwrite=True)
    copy_tiles(inside.rename(small), site, "8-9", overwrite=True, original=False)
    names = {"CNAME", "7", "8", "9", "index.html", "tiles.json", "viewer"}
    assert {path.name for path in site.iterdir()} == names
    assert not [f for f in site.rglob("*.*") if str(tmp_path).encode() in f.read_bytes()]


def test_a_web_map_that_cannot_be_replaced_stays_whole(copy_tiles, small, tmp_path, monkeypatch):
    def contents():
        return {file: file.read_bytes() for file in site.rglob("*.*")}

    def move_all_but_the_new_page(old, new):
        if new == site / "index.html" and old.parent.name != "replaced":
            raise OSError("The disk is full.")
        return move(old, new)

    copy_tiles(small, site := tmp_path / "site", "8-9")
    before, move = contents(), shutil.move
    monkeypatch.setattr(shutil, "move", move_all_but_the_new_page)
    with pytest.raises(OutputError):
        copy_tiles(small, site, "7", overwrite=True)
    assert contents() == before


def test_an_earlier_releases_folder_is_known(copy_tiles, small, tmp_path):
    (site := tmp_path / "site" / "3").mkdir(parents=True)
    (site.parent / "tiles.json").write_bytes((ROOT / "tests/stored/web-map-1.json").read_bytes())
    copy_tiles(small, site.parent, "8", overwrite=True)
    assert not site.exists()


@pytest.mark.parametrize(
    ("output", "options", "cause"),
    [
        ("map", "--zooms 12-9", "the lower first"),
        ("map", "--zooms 9-30", "up to 24"),
        ("map", "--zooms 0", "is a dot"),
        ("map", "--zooms many", "as in 14-19"),
        ("map", "--zooms 0-24", "end at zoom 20"),
        ("map", "--pixel-size 2", "zooms decide"),
        ("map", "--enlarge 1.5", "2, 3 or 4 times"),
        ("map.tif", "", "is a folder, a .pmtiles"),
        ("notes", "--overwrite", "is a file"),
        ("old.mbtiles", "", "already exists"),
    ],
)
def test_bad_requests_are_refused(small, tmp_path, capsys, output, options, cause):
    for name in ("notes", "old.mbtiles"):
        (tmp_path / name).write_text("mine")
    assert main(["tiles", str(small), str(tmp_path / output), *options.split()]) == 1
    assert cause in capsys.readouterr().err
    assert {path.name for path in tmp_path.iterdir()} == {"small.tif", "notes", "old.mbtiles"}


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ({}, "needs a CRS"),
        ({"transform": PLACE["transform"]}, "needs a CRS"),
        ({**PLACE, "crs": 'LOCAL_CS["site",UNIT["metre",1]]'}, "on the Earth"),
        ({"crs": "EPSG:4326", "transform": from_origin(0, 89, 0.01, 0.01)}, "85°"),
    ],
)
def test_what_has_no_place_on_a_web_map_is_refused(copy_tiles, tmp_path, place, cause):
    with pytest.raises(GeoToonError, match=cause):
        copy_tiles(write(tmp_path / "in.tif", noise(40, 40), place=place), tmp_path / "map", "")
