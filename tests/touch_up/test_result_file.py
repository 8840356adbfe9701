"""A result is changed in place, as GDAL would have written it, and is whole at every moment."""

import io
import shutil

import numpy as np
import pytest
import rasterio
from rasterio.enums import Resampling

from geotoon.stylize.pipeline.geotiff import CREATION_OPTIONS, OVERVIEW_OPTIONS, overview_factors
from geotoon.stylize.raster.grid import Window
from geotoon.stylize.touch_up.result_file import ResultFile
from geotoon.stylize.touch_up.tiff_blocks import TiffBlocks, UnknownLayoutError
from support.rasters import PLACE, write
from support.sheets import canal
from support.touching import pixels_of

TAGS = {"NAME": 'Töölö <"&amp;"> 東京', "OLD": "1"}
PART = Window(481, 470, 203, 91)


def result(path, pixels, **options):
    write(path, pixels, **{**CREATION_OPTIONS, **options})
    with rasterio.Env(**OVERVIEW_OPTIONS), rasterio.open(path, "r+") as file:
        file.update_tags(**TAGS)
        file.build_overviews(overview_factors(file.width, file.height), Resampling.average)
    return path


@pytest.fixture(scope="module")
def pictures():
    """Of odd size, and with a hole in the part that changes."""
    before = canal()[:601, :1031].copy()
    before[500:531, 601:640] = 0
    after = before.copy()
    after[PART.slices][..., :3] = before[PART.slices][..., 2::-1]
    return before, after


def patch(file, pixels):
    ResultFile(file).save([(PART, pixels[PART.slices])], {"NEW": "a b", "OLD": ""})


@pytest.mark.parametrize("bigtiff", ["NO", "YES"])
def test_pixels_overviews_and_tags_are_as_if_gdal_had_written_them(tmp_path, pictures, bigtiff):
    path = result(tmp_path / "a.tif", pictures[0], BIGTIFF=bigtiff)
    with path.open("r+b", 0) as file:
        assert ResultFile(file).tag("NAME") == TAGS["NAME"]
        patch(file, pictures[1])
    fresh = result(tmp_path / "b.tif", pictures[1])
    assert (pixels_of(path) == pictures[1]).all()
    for level in range(3):
        assert np.abs(pixels_of(path, level) - pixels_of(fresh, level)).max() <= 1
    with rasterio.open(path) as patched:
        assert patched.tags() == {"AREA_OR_POINT": "Area", "NAME": TAGS["NAME"], "NEW": "a b"}
        assert (patched.crs, patched.transform) == (PLACE["crs"], PLACE["transform"])


class Failing(io.FileIO):
    """Takes so many writes, and half of the next. `left` is then as a crash would leave it."""

    def __init__(self, path, writes, left):
        super().__init__(path, "r+")
        self._writes, self._left = writes, left

    def write(self, data):
        self._writes -= 1
        if self._writes >= 0:
            return super().write(data)
        # A disk writes the few bytes of the header whole or not at all.
        super().write(data[: len(data) // 2 * (self.tell() > 16)])
        shutil.copy(self.name, self._left)
        raise OSError("No space left on device")


def test_a_full_disk_or_a_crash_at_any_write_leaves_the_old_picture(tmp_path, pictures):
    path = result(tmp_path / "a.tif", pictures[0])
    old = path.read_bytes()
    for writes in range(100):
        with Failing(path, writes, crashed := tmp_path / "crashed.tif") as file:
            try:
                patch(file, pictures[1])
                break
            except OSError:
                assert crashed.read_bytes().startswith(old)
                assert path.read_bytes().startswith(old)
    assert writes > 10
    assert (pixels_of(crashed) == pictures[0]).all()
    assert (pixels_of(path) == pictures[1]).all()


def test_a_reader_that_has_the_file_open_keeps_the_old_picture(tmp_path, pictures):
    path = result(tmp_path / "a.tif", pictures[0])
    with rasterio.open(path) as reader, path.open("r+b", 0) as file:
        patch(file, np.zeros_like(pictures[1]))
        assert (np.moveaxis(reader.read(), 0, 2) == pictures[0]).all()


def test_a_copy_leaves_out_what_was_replaced(tmp_path, pictures):
    path = result(tmp_path / "a.tif", pictures[0])
    with path.open("r+b", 0) as file, (tmp_path / "b.tif").open("wb", 0) as copy:
        replaced = TiffBlocks(file).block(0, 0)
        patch(file, pictures[1])
        assert TiffBlocks(file).waste > len(replaced)
        TiffBlocks(file).copy_to(copy)
    assert replaced not in (tmp_path / "b.tif").read_bytes()
    for level in (None, 0, 2):
        assert (pixels_of(tmp_path / "b.tif", level) == pixels_of(path, level)).all()


@pytest.mark.parametrize(
    "options", [{"COMPRESS": "LZW"}, {"TILED": "NO"}, {"ENDIANNESS": "BIG"}, {"PREDICTOR": 1}, {}]
)
def test_a_file_that_was_written_otherwise_or_is_cut_short_is_refused(tmp_path, pictures, options):
    path = result(tmp_path / "a.tif", pictures[0], **options)
    path.write_bytes(old := path.read_bytes()[: None if options else 100_000])
    with path.open("r+b", 0) as file, pytest.raises(UnknownLayoutError):
        patch(file, pictures[1])
    assert path.read_bytes() == old
