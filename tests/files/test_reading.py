"""Each awkward kind of file gives the picture of its clean twin."""

import numpy as np
import pytest
from PIL import Image

from geotoon.files import open_source, read_picture
from geotoon.stylize.errors import SourceError
from geotoon.stylize.raster.grid import Window
from support.pictures import SAMPLE, noise
from support.rasters import write

CLEAN = read_picture(SAMPLE)[:200, :300]
RGB = CLEAN[..., :3]
HOLE = np.zeros((200, 300), bool)
HOLE[50:90, :120] = True
COLOURS = ["red", "green", "blue"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "ortho é 地図.tif"


def holed(pixels, value):
    return np.where(HOLE[..., None], value, pixels).astype(pixels.dtype)


@pytest.mark.parametrize(
    ("pixels", "options"),
    [
        pytest.param(RGB.astype(np.uint16) * 257, {}, id="uint16"),
        pytest.param(RGB.astype(np.uint16), {}, id="8 bits in uint16"),
        pytest.param(RGB.astype(np.float32) / 255, {}, id="float 0 to 1"),
        pytest.param(RGB.astype(np.float64), {}, id="float 0 to 255"),
        pytest.param(
            RGB[..., ::-1], {"roles": COLOURS[::-1], "photometric": "minisblack"}, id="BGR"
        ),
        pytest.param(RGB[..., ::-1], {"names": ["Blue", "Green", "Red"]}, id="BGR by name"),
        pytest.param(RGB[..., [0, 1, 2, 1]], {"roles": [*COLOURS, "undefined"]}, id="NIR"),
        pytest.param(RGB[..., [0, 1, 2, 1]], {"roles": [*COLOURS, "alpha"]}, id="NIR as alpha"),
        pytest.param(RGB[..., [0, 1, 2, 1]] // np.uint8([1, 1, 1, 9]), {}, id="dark NIR as alpha"),
        pytest.param(RGB, {"driver": "JP2OpenJPEG", "reversible": "YES", "quality": 100}, id="JP2"),
        pytest.param(RGB, {"driver": "PNG", "worldfile": "YES"}, id="world file"),
        pytest.param(RGB, {"place": {}}, id="no CRS"),
    ],
)
def test_an_opaque_file(path, pixels, options):
    assert np.array_equal(read_picture(write(path, pixels, **options)), CLEAN)


@pytest.mark.parametrize(
    ("pixels", "options"),
    [
        pytest.param(holed(RGB, 0), {"nodata": 0}, id="nodata"),
        pytest.param(holed(RGB.astype(np.float32), np.nan), {}, id="untagged NaN"),
        pytest.param(holed(RGB.astype(np.float32), np.nan), {"nodata": np.nan}, id="NaN"),
        pytest.param(holed(RGB.astype(np.int16), -9999), {"nodata": -9999}, id="negative nodata"),
        pytest.param(holed(CLEAN, 0), {}, id="alpha"),
        pytest.param(
            holed(CLEAN, 0).astype(np.uint16) * 257,
            {"roles": [*COLOURS, "alpha"]},
            id="16-bit alpha",
        ),
        pytest.param(RGB, {"mask": ~HOLE}, id="mask"),
    ],
)
def test_a_file_with_a_hole(path, pixels, options):
    picture = read_picture(write(path, pixels, **options))
    assert np.array_equal(picture[..., 3] == 0, HOLE)
    assert np.array_equal(picture[~HOLE], CLEAN[~HOLE])


def test_true_black_and_saturated_colours_stay_opaque(path):
    assert read_picture(write(path, holed(RGB, 0)))[..., 3].all()
    assert read_picture(write(path, holed(RGB, (0, 90, 0)), nodata=0))[..., 3].all()


def test_a_soft_alpha_is_kept(path):
    soft = CLEAN.copy()
    soft[..., 3] = np.linspace(0, 255, 300)
    assert np.array_equal(read_picture(write(path, soft)), soft)


def test_grey_and_palette(path):
    assert np.array_equal(read_picture(write(path, RGB[..., 0]))[..., :3], RGB[..., [0, 0, 0]])
    colours = {0: (200, 10, 20, 255), 1: (0, 0, 250, 255)}
    picture = read_picture(write(path, HOLE.astype(np.uint8), colours=colours))
    assert (tuple(picture[0, 0]), tuple(picture[60, 0])) == (colours[0], colours[1])


def test_11_bit_values_get_one_stretch_for_the_whole_job(path):
    ramp = np.tile(np.linspace(100, 2000, 3000).astype(np.uint16)[:, None], (9, 1, 3))
    with open_source(write(path, ramp)) as source:
        row = np.hstack([source.read(Window(x, 0, 1000, 1))[0, :, 0] for x in (0, 1000, 2000)])
    assert (row[0], row[-1]) == (0, 255)
    assert set(np.diff(row.astype(int))) == {0, 1}


def test_many_unnamed_bands_need_a_choice(path):
    write(path, RGB[..., [0, 2, 1, 0, 0, 0]], photometric="minisblack")
    with pytest.raises(SourceError, match=r"6 bands.*--bands"):
        read_picture(path)
    with open_source(path, (4, 3, 2)) as source:
        assert np.array_equal(source.read(Window(0, 0, 300, 200)), CLEAN)
    with pytest.raises(SourceError, match="from 1 to 6"), open_source(path, (7,)):
        pass


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_a_photo_is_turned_upright(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(RGB)).save(path := tmp_path / f"photo{suffix}", exif=exif, quality=98)
    assert np.abs(read_picture(path).astype(int) - CLEAN).mean() < 4


@pytest.mark.parametrize("driver", ["GTiff", "JPEG", "PNG"])
@pytest.mark.parametrize("options", [{}, {"place": {}}], ids=["placed", "plain"])
def test_a_truncated_file_says_so(path, driver, options):
    write(path, noise(300, 200)[..., :3], driver=driver, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(SourceError, match=r"damaged or cut short|Cannot open"):
        read_picture(path)
