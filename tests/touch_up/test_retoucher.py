"""A patched result equals a fresh drawing with the same touch-ups."""

import shutil

import numpy as np
import pytest
import rasterio
from shapely.geometry import LineString, Point, box

from geotoon.stylize.engines.illustrator import IllustratorEngine
from geotoon.stylize.errors import Cancelled, OutputError
from geotoon.stylize.pipeline.destination import Destination
from geotoon.stylize.touch_up.changes import differing
from geotoon.stylize.touch_up.retoucher import WholeChangeError
from support.pictures import ROOT
from support.rasters import write
from support.sheets import canal
from support.touching import Studio, pixels_of

POND = Point(230, 210).buffer(28)


def assert_same(patched, fresh):
    assert np.abs(pixels_of(patched) - pixels_of(fresh)).max() <= 1
    with rasterio.open(patched) as one, rasterio.open(fresh) as other:
        assert one.tags() == other.tags()


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    """At 0.38 m, so that it spans two of the recogniser's cells."""
    place = {"crs": "EPSG:32631", "transform": rasterio.Affine(0.38, 0, 500000, 0, -0.38, 58e5)}
    pixels = canal()[::2, ::2, :3]
    pixels = np.hstack([pixels, pixels[:, ::-1]])[:, :1000]
    return write(tmp_path_factory.mktemp("photo") / "canal.tif", pixels, place=place)


@pytest.fixture(scope="module")
def plain(photo):
    return Studio(photo.parent, photo).fresh()


@pytest.fixture
def result(plain, tmp_path):
    return type(plain)(shutil.copy(plain, tmp_path / "cartoon.tif"))


@pytest.mark.parametrize("style", ["storybook", "toytown"])
def test_on_a_photo_also_after_an_undo(photo, tmp_path, style):
    studio = Studio(tmp_path, photo, style)
    records = [
        studio.record(box(180, 170, 250, 260), role="grass"),
        studio.record(POND, role="water"),
        studio.record(box(330, 30, 350, 45), role="trees", colour="#e06020"),
        studio.record(box(760, 250, 800, 280), role="buildings"),
        studio.record(box(300, 250, 308, 258), colour="#ff3399"),
    ]
    original = shutil.copy(result := studio.fresh(), tmp_path / "original.tif")
    with studio.retoucher(result) as retoucher:
        retoucher.redraw(records[:2])
        retoucher.redraw(records)
        assert_same(result, studio.fresh(records))
        retoucher.redraw([])
    assert_same(result, original)


def test_on_a_map_with_towers_and_labels(tmp_path):
    studio = Studio(tmp_path, ROOT / "sample/helsinki.osm.pbf", "toytown", pixel_size=1.6)
    records = [
        studio.record(box(200, 560, 230, 590), role="crop"),
        studio.record(Point(420, 800).buffer(16), role="water", name="The new pond of Helsinki"),
        studio.record(LineString([(60, 80), (140, 100)]).buffer(6), role="trees"),
    ]
    result = studio.fresh(records[:1])
    with studio.retoucher(result) as retoucher:
        retoucher.redraw(records[1:], earlier=records)
    assert_same(result, studio.fresh(records[1:]))


def test_only_what_is_near_is_drawn(photo, result, monkeypatch):
    studio, painted, paint = Studio(result.parent, photo), [], IllustratorEngine.paint
    monkeypatch.setattr(
        IllustratorEngine, "paint", lambda *args: painted.append(args[1].canvas) or paint(*args)
    )
    before, records = pixels_of(result), [studio.record(Point(80, 60).buffer(9), role="water")]
    with studio.retoucher(result) as retoucher:
        (window,) = retoucher.redraw(records)
        assert retoucher.redraw(records) == []
    assert sum(canvas.width * canvas.height for canvas in painted) < 0.55 * before[..., 0].size
    changed = (pixels_of(result) != before).any(2)
    assert changed[window.slices].sum() == changed.sum() > 200
    assert [file.name for file in result.parent.iterdir()] == [result.name]


def test_a_patch_that_is_stopped_or_locked_out_changes_nothing(photo, result):
    def stop_at_the_end(stage, fraction):
        if stage == "Saving":
            raise Cancelled("Cancelled.")

    studio, old = Studio(result.parent, photo), result.read_bytes()
    records = [studio.record(Point(5, 5).buffer(9), role="water")]
    with studio.retoucher(result) as retoucher:
        with pytest.raises(Cancelled):
            retoucher.redraw(records, stop_at_the_end)
        claim = Destination(result, overwrite=True)
        with pytest.raises(OutputError, match="Another job"):
            retoucher.redraw(records)
        claim.close()
        assert result.read_bytes() == old
        assert retoucher.redraw(records)


@pytest.mark.parametrize(
    ("change", "reason"),
    [("highlight", "mutes"), ("style", "style"), ("photo", "layers"), ("unknown", "gone")],
)
def test_no_patch_is_made_that_would_not_match_the_rest(photo, result, tmp_path, change, reason):
    if change == "photo":
        with rasterio.open(photo := shutil.copy(photo, tmp_path), "r+") as file:
            file.write(file.read()[::-1])
    if change == "unknown":
        with rasterio.open(result, "r+") as file:
            file.update_tags(GEOTOON_CORRECTIONS="0123abcd")
    studio = Studio(tmp_path, photo, "comic" if change == "style" else "storybook")
    record = studio.record(Point(5, 5).buffer(9), role="water", highlight=change == "highlight")
    old = result.read_bytes()
    with studio.retoucher(result) as retoucher, pytest.raises(WholeChangeError, match=reason):
        retoucher.redraw([record])
    assert result.read_bytes() == old


def test_a_change_of_order_counts():
    assert differing([*"abcd"], [*"abd"]) == {"c"}
    assert differing([*"abcd"], [*"acbd"]) & {"b", "c"}
