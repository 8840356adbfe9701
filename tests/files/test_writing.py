from collections import deque
from functools import partial

import numpy as np
import pytest
import rasterio
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from rasterio import Affine
from rasterio.control import GroundControlPoint

from geotoon.api import stylize_array, stylize_file
from geotoon.files import FileSink, open_source, read_picture
from geotoon.stylize.engines.contract import EngineRequest
from geotoon.stylize.errors import OutputError, SourceError
from geotoon.stylize.pipeline.job import Job, run_job
from geotoon.stylize.pipeline.source import Source
from geotoon.stylize.raster.grid import Layout, Window
from geotoon.stylize.styles import load_style
from support.disks import fill, small_disk
from support.pictures import ROOT, SAMPLE, WIDTHS, Plain, disc, noise, span
from support.rasters import PLACE, read, write

CUSTOM = "+proj=tmerc +lat_0=12.3 +lon_0=45.6 +k=0.9991 +x_0=789 +y_0=10 +ellps=GRS80 +units=m"
NOT_FOR_GEOTIFF_KEYS = "+proj=eqearth +lon_0=11 +ellps=WGS84"


def copy(path, output, engine=None, **options):
    job = Job(EngineRequest(load_style("comic")), output, overwrite=True)
    with open_source(path) as source:
        return run_job(
            job, source, partial(FileSink, source), (engine or Plain()).open, **options
        ).path


@pytest.mark.parametrize("width", WIDTHS)
def test_an_engine_that_changes_nothing_copies_the_file(tmp_path, width):
    pixels = noise(width, 1030)
    assert np.array_equal(
        read(copy(write(tmp_path / "in.tif", pixels), tmp_path / "o.tif")), pixels
    )


def test_the_geotiff_is_tiled_compressed_rgba_with_overviews_and_credit(tmp_path):
    with rasterio.open(stylize_file(SAMPLE, tmp_path / "o.tif").path) as result:
        assert (result.profile["tiled"], result.profile["compress"]) == (True, "deflate")
        assert [role.name for role in result.colorinterp] == ["red", "green", "blue", "alpha"]
        assert result.overviews(1) == [2, 4, 8]
        assert result.read(4, out_shape=(130, 157)).min() == 255
        tags = result.tags()
    assert (tags["GEOTOON_ENGINE"], tags["GEOTOON_STYLE"]) == ("illustrator", "Storybook")
    assert "NEON" in tags["TIFFTAG_COPYRIGHT"]
    assert [file.name for file in tmp_path.iterdir()] == ["o.tif"]


@settings(max_examples=25)
@given(
    st.sampled_from(["EPSG:4326", "EPSG:3031", "EPSG:32660", CUSTOM, NOT_FOR_GEOTIFF_KEYS]),
    st.floats(-180, 180),
    st.sampled_from([-1, 1, -2.5]),
    st.sampled_from([".tif", ".png", ".jpg"]),
)
def test_the_crs_and_transform_are_exact(tmp_path_factory, crs, angle, y_scale, suffix):
    folder = tmp_path_factory.mktemp("placed")
    transform = (
        Affine.translation(179.99, 61.5)
        * Affine.rotation(angle)
        * Affine.scale(1e-3, y_scale * 1e-3)
    )
    source = write(folder / "in.tif", noise(30, 20), place={"crs": crs, "transform": transform})
    with (
        rasterio.open(source) as before,
        rasterio.open(copy(source, folder / f"o{suffix}")) as after,
    ):
        assert (after.crs, after.shape) == (before.crs, before.shape)
        assert after.transform.almost_equals(before.transform, 1e-15 if suffix == ".tif" else 1e-9)


def test_control_points_are_kept(tmp_path):
    points = [GroundControlPoint(r, c, 10 + c / 9, 50 - r / 9) for r, c in ((0, 0), (0, 9), (9, 0))]
    source = write(tmp_path / "in.tif", noise(9, 9), place={"gcps": points, "crs": "EPSG:4326"})
    with rasterio.open(copy(source, tmp_path / "o.tif")) as result:
        kept, crs = result.gcps
    assert (crs, [(p.row, p.col, p.x, p.y) for p in kept]) == (
        "EPSG:4326",
        [(p.row, p.col, p.x, p.y) for p in points],
    )


def test_rational_polynomials_are_kept(tmp_path):
    scales = {
        f"{name}_{kind}": 2.0
        for name in ("height", "lat", "long", "line", "samp")
        for kind in ("off", "scale")
    }
    terms = {
        f"{axis}_{part}_coeff": [1.0] + [0.5] * 19
        for axis in ("line", "samp")
        for part in ("num", "den")
    }
    source = write(
        tmp_path / "in.tif", noise(9, 9), place={"rpcs": rasterio.rpc.RPC(**scales, **terms)}
    )
    with rasterio.open(copy(source, tmp_path / "o.tif")) as result:
        assert result.rpcs.to_dict().items() >= {**scales, **terms}.items()


def test_a_geographic_raster_reaches_the_engine_square(tmp_path):
    place = {"crs": "EPSG:4326", "transform": Affine(1e-5, 0, 10, 0, -1e-5, 60)}
    copy(
        write(tmp_path / "in.tif", disc(600, 300, 200, 100), place=place),
        tmp_path / "o.tif",
        engine := Plain(),
    )
    assert span(engine.tiles[0].pixels) == pytest.approx((400, 400), abs=3)


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_a_photo_comes_out_as_one_plain_file(tmp_path, suffix):
    copy(write(placed := tmp_path / "in.tif", noise(9, 9)), tmp_path / f"town{suffix}")
    placed.unlink()
    result = stylize_file(ROOT / "sample" / "town.jpg", tmp_path / f"town{suffix}", overwrite=True)
    with Image.open(result.path) as image:
        said = image.getexif()[270] if suffix == ".jpg" else image.text["TIFFTAG_IMAGEDESCRIPTION"]
        assert (image.size, said[:9]) == ((640, 480), "Synthetic")
    assert list(tmp_path.iterdir()) == [result.path]


def test_nodata_is_white_in_a_jpeg(tmp_path):
    pixels = noise(64, 64)
    pixels[:, 32:] = 0
    assert read(copy(write(tmp_path / "in.tif", pixels), tmp_path / "o.jpg"))[:, 50:].min() > 250


def test_an_array_gets_the_same_cartoon_as_its_file(tmp_path):
    path = write(tmp_path / "in.tif", pixels := read_picture(SAMPLE)[:300, :300, :3], place={})
    from_file = read(stylize_file(path, tmp_path / "o.tif", "comic", outline=0.9).path)
    assert np.array_equal(stylize_array(pixels, "comic", outline=0.9), from_file[..., :3])
    with pytest.raises(SourceError, match="Expected uint8"):
        stylize_array(pixels / 255)


def test_no_input_is_ever_overwritten(tmp_path):
    path = write(tmp_path / "in.tif", pixels := noise(9, 9))
    (tmp_path / "link.tif").symlink_to(path)
    rasterio.shutil.copy(path, tmp_path / "in.vrt", driver="VRT")
    for source, output in (
        (path, path),
        (path, tmp_path / "link.tif"),
        (tmp_path / "in.vrt", path),
    ):
        with pytest.raises(OutputError, match="is an input of this job"):
            stylize_file(source, output, overwrite=True)
    assert np.array_equal(read(path), pixels)


def test_a_disk_without_room_is_refused_before_starting(tmp_path):
    with small_disk(tmp_path / "disk", "size=2m") as disk:
        with pytest.raises(OutputError, match=r"needs about 12 MB.*has 2 MB free"):
            stylize_file(SAMPLE, disk / "o.tif")
        assert not list(disk.iterdir())


def test_a_read_only_disk_is_named(tmp_path):
    with small_disk(tmp_path / "disk", "ro") as disk, pytest.raises(OutputError, match="Read-only"):
        stylize_file(SAMPLE, disk / "o.tif")


@pytest.mark.parametrize("suffix", [".tif", ".png", ".jpg"])
@pytest.mark.parametrize(("at_x", "leave"), [(0, 0), (7168, 0), (7168, 20_000), (7168, 300_000)])
def test_a_disk_that_fills_loses_nothing(tmp_path, suffix, at_x, leave):
    source = write(tmp_path / "in.tif", noise(8000, 200), **PLACE)
    with small_disk(tmp_path / "disk", "size=40m") as disk:
        output = disk / f"o{suffix}"
        with pytest.raises(OutputError, match="has room"):
            copy(source, output, watch=lambda window, _: window.x == at_x and fill(disk, leave))
        assert not output.exists()
        (disk / "filler").unlink()
        copy(source, output, engine := Plain())
        assert len(engine.tiles) < 8
        assert np.array_equal(read(output), read(copy(source, tmp_path / output.name)))


def test_every_public_example_keeps_its_place_and_its_holes(data, tmp_path):
    examples = sorted((data / "awkward").iterdir())
    for path in examples:
        result = stylize_file(path, tmp_path / f"{path.name}.tif").path
        with open_source(path) as source, open_source(result) as drawn:
            assert source.georeference.keys() == drawn.georeference.keys(), path
            for key in ("crs", "transform"):
                assert source.georeference.get(key) == drawn.georeference.get(key), path
        assert np.array_equal(read(result)[..., 3], read_picture(path)[..., 3]), path
    assert read(tmp_path / "rgb_nir_naip.tif.tif")[..., 3].min() == 255


@pytest.mark.slow
def test_an_output_may_pass_4_gb(tmp_path):
    class Noise(Source):
        width = height = 33 * 1024
        georeference = PLACE

        def read(self, window):
            return noise(window.width, window.height, window.x + 33 * window.y)

    engine, job = (
        Plain(Layout(), lanes=2),
        Job(EngineRequest(load_style("comic")), tmp_path / "o.tif"),
    )
    engine.tiles = deque(maxlen=1)
    path = run_job(job, Noise(), partial(FileSink, Noise()), engine.open).path
    last = Window(32 * 1024, 32 * 1024, 1024, 1024)
    assert path.stat().st_size > 2**32
    with open_source(path) as result:
        assert np.array_equal(result.read(last), Noise().read(last))
    path.unlink()
