"""Files that show their meaning only to a closer look: collars, clouds, sensor bands, scans."""

import struct
import zipfile

import numpy as np
import pytest
import rasterio
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageCms, ImageOps, PngImagePlugin
from scipy import ndimage

from geotoon.files import open_source, opening, random_access, read_picture
from geotoon.stylize.analysis import reading
from geotoon.stylize.analysis.binary_morphology import dilate, flood
from geotoon.stylize.errors import SourceError
from geotoon.stylize.raster.grid import Layout, Tiling, Window
from support.pictures import noise
from support.rasters import write
from support.scenes import COLUMNS, FAR_OUTSIDE, FOOTPRINT, ROWS, SCENE, under_cloud, with_collar

JPEG = {"compress": "jpeg", "photometric": "ycbcr", "tiled": True}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "in.tif"


def shown(path):
    return read_picture(path)[..., 3] > 0


@given(arrays(bool, (12, 17)), arrays(bool, (12, 17)), st.integers(1, 9))
def test_morphology_agrees_with_scipy(mask, seeds, radius):
    assert np.array_equal(dilate(mask, radius), ndimage.maximum_filter(mask, 2 * radius + 1))
    assert np.array_equal(flood(seeds, mask), ndimage.binary_propagation(seeds & mask, mask=mask))


@pytest.mark.parametrize(
    "pixels",
    [
        with_collar(0),
        with_collar(255),
        with_collar(0, SCENE[..., :1]),
        with_collar(0, SCENE.astype(np.uint16) * 8),
        with_collar(65535, SCENE.astype(np.uint16) * 257),
        with_collar(-9999, SCENE.astype(np.float32)),
    ],
    ids=["black", "white", "grey", "11 bits", "16 bits", "float"],
)
def test_an_undeclared_collar_is_transparent(path, pixels):
    assert np.array_equal(shown(write(path, pixels)), FOOTPRINT)


@pytest.mark.parametrize("value", [0, 255])
def test_a_collar_is_exact_when_it_is_found_on_a_small_copy(path, monkeypatch, value):
    monkeypatch.setattr(reading, "OVERVIEW_SIDE", 100)
    pixels = with_collar(value)
    pixels[100:130, 100:130] = value
    assert np.array_equal(shown(write(path, pixels)), FOOTPRINT)


@pytest.mark.parametrize("value", [0, 255])
@pytest.mark.parametrize("declared", [False, True])
def test_a_jpeg_collar_has_no_fringe_in_any_window(path, value, declared):
    write(path, with_collar(value), nodata=value if declared else None, **JPEG)
    opaque, whole = np.zeros_like(FOOTPRINT), Window(0, 0, 256, 256)
    with open_source(path) as source:
        for window in Tiling(256, 256, Layout(100)):
            opaque[window.within(whole)] = source.read(window)[..., 3] > 0
    assert not opaque[FAR_OUTSIDE].any()
    assert opaque[FOOTPRINT].mean() > 0.998


def painted(value, where):
    return np.where(where[..., None], value, SCENE).astype(np.uint8)


def street_map():
    pixels = np.full_like(SCENE, 255)
    pixels[40:220, 40:220] = 200, 230, 190
    pixels[120:126], pixels[60:90, 60:100] = (250, 200, 90), (180, 170, 160)
    return pixels


@pytest.mark.parametrize(
    "pixels",
    [
        painted(255, (ROWS < 40) & (COLUMNS < 60)),
        painted(255, (ROWS < 60) & (abs(COLUMNS - 128) < 70)),
        painted(0, (COLUMNS < 60) & (abs(ROWS - 128) < 70)),
        (SCENE * np.clip((ROWS - 30) / 220, 0, 1)[..., None] ** 2).astype(np.uint8),
        street_map(),
        painted(255, (ROWS % 50 < 47) & (COLUMNS % 50 < 47)),
    ],
    ids=["roof in a corner", "roof at an edge", "shadow", "fading shadow", "map", "line drawing"],
)
def test_what_only_looks_like_a_collar_stays(path, pixels):
    assert shown(write(path, pixels)).all()


def test_a_plain_photos_white_sky_stays(path):
    assert shown(write(path, painted(255, ROWS < 80), place={})).all()


@pytest.mark.parametrize(
    ("ground", "cloud", "radius"),
    [
        (SCENE.astype(np.uint16) * 14 + np.uint16([6200, 7400, 8800]), 58000, 50),
        (SCENE.astype(np.uint16) * 6 + 200, 9000, 120),
        (SCENE.astype(np.float32) / 1500, 0.95, 50),
        (SCENE[..., :1].astype(np.uint16) * 14 + 7000, 50000, 50),
    ],
    ids=["counts", "half cloud", "reflectance", "panchromatic"],
)
def test_cloud_does_not_decide_the_stretch(path, ground, cloud, radius):
    pixels, clear = under_cloud(ground, cloud, radius)
    picture = read_picture(write(path, pixels))[..., :3]
    assert np.ptp(np.percentile(picture[clear][:, 1], [5, 95])) > 100
    assert (picture[170, 170] == 255).all()


@pytest.mark.parametrize("stray", [1.01, 40, -0.2])
def test_one_stray_value_does_not_decide_the_stretch(path, stray):
    values = SCENE.astype(np.float32) / 255
    values[0, 9] = stray
    assert np.array_equal(read_picture(write(path, values))[1:, :, :3], SCENE[1:])


@pytest.mark.parametrize("fill", [-9999, -3.4028234663852886e38, 32767])
def test_an_undeclared_fill_is_read_as_a_declared_one(path, tmp_path, fill):
    heights = np.where(abs(ROWS - 99) + abs(COLUMNS - 99) < 40, fill, SCENE[..., 1] / 9 + 150)
    declared = write(tmp_path / "declared.tif", heights.astype(np.float32), nodata=fill)
    picture = read_picture(write(path, heights.astype(np.float32)))
    assert np.array_equal(picture, read_picture(declared))
    assert (picture[99, 99, 3], picture[..., 0].max()) == (0, 255)


@pytest.mark.parametrize(
    "names",
    [
        ("B2", "B3", "B4", "B8"),
        ("B02", "B03", "B04", "B8A"),
        ("SR_B2", "SR_B3", "SR_B4", "SR_B5"),
        ("Band 2 (blue)", "green_band", "RED", "red edge"),
        ("490 nm", "560 nm", "665 nm", "842 nm"),
    ],
)
def test_bands_named_for_a_sensor(path, names):
    write(path, SCENE[..., [2, 1, 0, 1]], names=names)
    assert np.array_equal(read_picture(path)[..., :3], SCENE)


def test_bands_with_wavelengths(path):
    with rasterio.open(write(path, SCENE[..., ::-1].astype(np.uint16)), "r+") as dataset:
        for band, micrometres in enumerate((0.48, 0.56, 0.66), 1):
            dataset.update_tags(band, "IMAGERY", CENTRAL_WAVELENGTH_UM=micrometres)
    assert np.array_equal(read_picture(path)[..., :3], SCENE)


def test_bands_on_which_sensors_disagree_need_a_choice(path):
    with pytest.raises(SourceError, match=r"B1, B2, B3, B4.*--bands"):
        read_picture(write(path, SCENE[..., [2, 1, 0, 1]], names=("B1", "B2", "B3", "B4")))


@pytest.mark.parametrize("driver", ["PNG", "GTiff"])
@pytest.mark.parametrize("bits", [1, 2, 4])
def test_a_scan_of_few_bits_spans_black_to_white(path, driver, bits):
    levels = SCENE[..., 1] >> (8 - bits)
    picture = read_picture(write(path, levels, driver=driver, nbits=bits))
    assert np.array_equal(picture[..., 0], levels * (255 // (2**bits - 1)))
    assert picture[..., 3].all()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_a_tiff_in_which_zero_is_white(path, dtype):
    write(
        path,
        (255 - SCENE[..., 1]).astype(dtype) * dtype(1 if dtype == np.uint8 else 257),
        photometric="MINISWHITE",
    )
    assert np.corrcoef(read_picture(path)[..., 0].ravel(), SCENE[..., 1].ravel())[0, 1] > 0.99


@pytest.mark.parametrize("suffix", [".tif", ".png", ".jpg", ".webp"])
def test_a_colour_profile_is_applied(tmp_path, suffix):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
    profile = bytearray(srgb.tobytes())
    # With the red and the blue primary exchanged, a swapped picture shows as the true one.
    red, blue = (profile.index(tag) + 4 for tag in (b"rXYZ", b"bXYZ"))
    profile[red : red + 4], profile[blue : blue + 4] = profile[blue:][:4], profile[red:][:4]
    path = tmp_path / f"photo{suffix}"
    Image.fromarray(SCENE[..., ::-1]).save(path, icc_profile=bytes(profile), quality=99)
    assert np.abs(read_picture(path)[..., :3].astype(int) - SCENE).mean() < 2


@pytest.mark.parametrize("code", range(1, 9))
def test_every_orientation_in_every_window(tmp_path, code):
    (exif := Image.Exif())[0x0112] = code
    Image.fromarray(noise(30, 20)).save(path := tmp_path / "photo.png", exif=exif)
    with open_source(path) as source, Image.open(path) as image:
        upright = np.asarray(ImageOps.exif_transpose(image))
        assert np.array_equal(source.read(Window(2, 3, 11, 7)), upright[3:10, 2:13])


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
@pytest.mark.parametrize("suffix", [".tif", ".jpg", ".png"])
def test_a_credit_is_kept_in_either_encoding(tmp_path, encoding, suffix):
    credit, path = "© Città".encode(encoding), tmp_path / f"photo{suffix}"
    (exif := Image.Exif())[0x8298] = credit
    (text := PngImagePlugin.PngInfo()).add_text("Copyright", credit)
    Image.fromarray(SCENE).save(path, exif=exif, pnginfo=text)
    with open_source(path) as source:
        assert source.attribution == "© Città"


def test_a_png_with_megabytes_of_xmp(tmp_path):
    (text := PngImagePlugin.PngInfo()).add_itxt("XML:com.adobe.xmp", " " * 2_000_000, zip=True)
    Image.fromarray(SCENE).save(tmp_path / "photo.png", pnginfo=text)
    assert np.array_equal(read_picture(tmp_path / "photo.png")[..., :3], SCENE)


def test_a_jpeg_in_a_zip(tmp_path):
    Image.fromarray(SCENE).save(photo := tmp_path / "photo.jpg")
    with zipfile.ZipFile(tmp_path / "photos.zip", "w") as archive:
        archive.write(photo, photo.name)
    zipped = read_picture(f"/vsizip/{tmp_path}/photos.zip/photo.jpg")
    assert np.array_equal(zipped, read_picture(photo))


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        (np.uint8, {"driver": "PNG"}),
        (np.uint8, {"blockysize": 2100, "compress": "lzw"}),
        (np.uint16, {"blockysize": 2100, "compress": "lzw"}),
    ],
)
def test_a_file_that_decodes_from_its_start_is_read_once(path, monkeypatch, dtype, options):
    monkeypatch.setattr(random_access, "CACHE_BYTES", 2**18)
    pixels, stages = noise(100, 2100), []
    write(path, pixels[..., :3].astype(dtype), **options)
    with open_source(path, report=lambda stage, _: stages.append(stage)) as source:
        path.write_bytes(b"")
        assert np.array_equal(source.read(Window(0, 0, 100, 2100)), pixels)
    assert stages.count("Unpacking") > 5


def test_a_progressive_jpeg_past_the_limit_is_not_called_damaged(tmp_path):
    Image.fromarray(SCENE).save(path := tmp_path / "photo.jpg", progressive=True)
    data = bytearray(path.read_bytes())
    struct.pack_into(">HH", data, data.index(b"\xff\xc2") + 5, 30000, 30000)
    path.write_bytes(data)
    with pytest.raises(SourceError, match="limit of 2,000 MB"), open_source(path):
        pass
    with pytest.raises(SourceError, match=f"limit of {opening.MOST_WHOLE_PIXELS // 10**6} megap"):
        read_picture(path)
