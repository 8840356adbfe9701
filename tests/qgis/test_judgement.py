"""The plugin reads collars, bands and scans as the command line does."""

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsRasterRange

from geotoon.mapping.jobs.plan import Choices, for_layer
from support.maps import add_raster, read, view_of, write
from support.pictures import noise
from support.scenes import FAR_OUTSIDE, FOOTPRINT, SCENE, with_collar


@pytest.fixture
def whole(copy):
    return lambda layer: copy(view_of([layer]), for_layer(Choices(), layer))


@pytest.mark.parametrize(
    "pixels",
    [with_collar(0), with_collar(255), with_collar(0, SCENE.astype(np.uint16) * 8)],
    ids=["black", "white", "11 bits"],
)
def test_a_collar_is_transparent_and_announced(whole, tmp_path, pixels):
    pixels = pixels.copy()
    pixels[100:120, 100:120] = pixels[0, 0]
    result = whole(add_raster(write(tmp_path / "in.tif", pixels)))
    assert np.array_equal(read(result.path)[..., 3] > 0, FOOTPRINT)
    assert "a collar of" in result.notices[0]


@pytest.mark.parametrize(("crs", "rotation"), [(None, 0), (None, 30), ("EPSG:3857", 0)])
@pytest.mark.parametrize("side", [150, 700])
def test_a_collar_shows_the_layer_beneath_in_any_view(copy, tmp_path, crs, rotation, side):
    under = add_raster(write(tmp_path / "under.tif", np.full_like(SCENE, 200)))
    top = add_raster(write(tmp_path / "in.tif", with_collar(0, SCENE // 2 + 100)))
    result = read(copy(view_of([top, under], size=(side, side), crs=crs, rotation=rotation)).path)
    assert result[result[..., 3] == 255].min() > 40


def test_a_collar_stays_if_the_user_has_set_nodata(whole, tmp_path):
    layer = add_raster(write(tmp_path / "in.tif", with_collar(0)))
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(255, 255)])
    result = whole(layer)
    assert (read(result.path)[..., 3].all(), result.notices) == (True, ())


@pytest.mark.parametrize("value", [0, 255])
def test_a_jpeg_collar_has_no_fringe(whole, tmp_path, value):
    clean = write(tmp_path / "clean.tif", with_collar(value), nodata=value)
    options = ["COMPRESS=JPEG", "PHOTOMETRIC=YCBCR", "TILED=YES"]
    gdal.Translate(str(tmp_path / "in.tif"), str(clean), creationOptions=options)
    opaque = read(whole(add_raster(tmp_path / "in.tif")).path)[..., 3] > 0
    assert not opaque[FAR_OUTSIDE].any()
    assert opaque[FOOTPRINT].mean() > 0.998


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_one_band_at_the_nodata_value_is_no_pinhole(whole, tmp_path, dtype):
    pixels = with_collar(0).astype(dtype)
    pixels[100:150:3, 100:150:3, 2] = 0
    result = whole(add_raster(write(tmp_path / "in.tif", pixels, nodata=0)))
    assert np.array_equal(read(result.path)[..., 3] > 0, FOOTPRINT)
    assert not result.notices


def test_infrared_tagged_as_alpha_is_found_when_the_centre_is_empty(whole, tmp_path):
    pixels = np.tile(SCENE[..., [0, 1, 2, 1]], (3, 3, 1))
    pixels[200:-200, 200:-200] = 0
    assert read(whole(add_raster(write(tmp_path / "in.tif", pixels))).path)[:200, :, 3].min() == 255


@pytest.mark.parametrize("height", [0.05, 0.050001, 0.049999])
def test_square_and_almost_square_pixels_keep_their_grid(whole, tmp_path, height):
    place, pixels = (500000, 0.05, 0, 4800000, 0, -height), noise(1300, 1200)[..., :3]
    result = whole(add_raster(write(tmp_path / "in.tif", pixels, transform=place))).path
    assert np.array_equal(read(result)[..., :3], pixels)
    assert gdal.Open(str(result)).GetGeoTransform() == pytest.approx(place, rel=1e-9)


def test_a_scale_limit_does_not_hide_a_layer_at_its_own_resolution(copy, tmp_path):
    layer = add_raster(write(tmp_path / "in.tif", SCENE))
    view = view_of([layer], size=(50, 50))
    layer.setScaleBasedVisibility(True)
    layer.setMaximumScale(view.scale() / 2)
    assert np.array_equal(read(copy(view, resolution="native").path)[..., :3], SCENE)


def test_a_credit_in_latin_1_is_kept(whole, tmp_path):
    path = write(tmp_path / "in.tif", SCENE)
    gdal.Open(str(path), gdal.GA_Update).SetMetadataItem("TIFFTAG_COPYRIGHT", "# Citta")
    path.write_bytes(path.read_bytes().replace(b"# Citta", "© Città".encode("latin-1")))
    result = gdal.Open(str(whole(add_raster(path)).path))
    assert result.GetMetadataItem("TIFFTAG_COPYRIGHT") == "© Città"
