"""Which files of a set share one stretch of their raw values."""

import numpy as np
import pytest

from geotoon.api import stylize_files
from geotoon.files import open_source
from geotoon.files.batch import measure_set
from geotoon.stylize.analysis.value_range import matched_range
from geotoon.stylize.progress import quiet
from support.rasters import read, write
from support.sheets import town

PHOTO = town()[:200, :200, :3]
COUNTS, REFLECTANCE = PHOTO * np.uint16(12), (PHOTO / 850).astype(np.float32)
STRAYS = {
    "nodata": (COUNTS * 0, {"nodata": 0}),
    "heights": (COUNTS[..., 0], {}),
    "reflectance": (REFLECTANCE, {}),
}


@pytest.mark.parametrize("kind", STRAYS)
def test_a_stray_first_file_does_not_decide_the_stretch(tmp_path, kind):
    pixels, profile = STRAYS[kind]
    stray = write(tmp_path / "a.tif", pixels, **profile)
    sheets = [write(tmp_path / "b.tif", COUNTS), write(tmp_path / "c.tif", COUNTS // 2)]
    alone = measure_set(sheets, open_source, quiet).value_range
    assert measure_set([stray, *sheets], open_source, quiet).value_range == alone != ()


@pytest.mark.parametrize(
    ("own", "like", "matched"),
    [
        ((9, 9, 9, 300, 300, 300), (0, 0, 0, 4000, 4000, 4000), (0, 0, 0, 4000, 4000, 4000)),
        ((0, 0, 0, 0.3, 0.3, 0.3), (0, 0, 0, 4000, 4000, 4000), (0, 0, 0, 0.3, 0.3, 0.3)),
        ((0, 2), (0, 3000), (0, 3000)),
        ((900, 10), (0, 3000), (3000, 0)),
        ((0, 2), (0, 0, 0, 9, 9, 9), (0, 2)),
        ((), (), ()),
    ],
)
def test_a_stretch_is_taken_over_only_where_it_suits(own, like, matched):
    assert matched_range(own, like) == matched


def test_files_in_two_units_are_both_drawn(tmp_path):
    files = [write(tmp_path / "a.tif", COUNTS), write(tmp_path / "b.tif", REFLECTANCE)]
    results = stylize_files(files, tmp_path / "out", "comic").values()
    first, second = (read(result.path).astype(int) for result in results)
    assert np.abs(first - second).mean() < 3
