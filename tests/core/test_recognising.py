"""The pass that stores a recogniser's odds, with an engine that stands in for the network."""

from contextlib import closing

import numpy as np
import pytest
from shapely.geometry import box

from geotoon.stylize.analysis.cover import BANDS
from geotoon.stylize.engines.contract import EngineRequest
from geotoon.stylize.errors import EngineError
from geotoon.stylize.pipeline import understanding
from geotoon.stylize.pipeline.provenance import provenance
from geotoon.stylize.pipeline.store import TileStore
from geotoon.stylize.raster.canvas import Canvas
from geotoon.stylize.raster.grid import Window
from geotoon.stylize.styles import DiffusionStyle, load_style
from support.guided import guided, layer
from support.pictures import Plain, noise
from support.sheets import drawing_of, sheet

REQUEST = EngineRequest(load_style("storybook"))
FAR_END = Canvas(5000, 0, 10, 10)


@pytest.fixture(autouse=True)
def nothing_remembered():
    understanding.ODDS.clear()
    yield
    understanding.ODDS.clear()


def no_odds(tile):
    half = tile.canvas.covering().halved()
    return np.zeros((half.height, half.width, BANDS), np.uint8)


def open_blank(request, report):
    return Plain(function=no_odds)


@pytest.fixture
def begun():
    """A long strip, of which only the near end is recognised, and its store."""
    source, near_end = sheet(noise(5100, 16)), Window(0, 0, 10, 10)
    with closing(TileStore()) as store:
        drawing = drawing_of(source, "storybook", open_blank, store=store, only=near_end)
        drawing.close()
        yield drawing.understanding, store


def test_a_further_part_has_its_own_progress_and_is_recognised_once(begun):
    (scene, store), heard = begun, []
    scene.recognise(REQUEST, open_blank, store, lambda _, share: heard.append(share), FAR_END)
    assert (heard[0], heard) == (0, sorted(heard))
    assert heard[-1] <= 1
    scene.recognise(REQUEST, open_blank, store, lambda *_: pytest.fail("Again."), FAR_END)


def test_a_part_that_failed_is_not_taken_for_recognised(begun):
    def fail(tile):
        raise EngineError("Broken.")

    scene, store = begun
    with pytest.raises(EngineError):
        scene.recognise(REQUEST, Plain(function=fail).open, store, lambda *_: None, FAR_END)
    assert not scene.scene(scene.cells.all()[-1]).cover.any()
    again = Plain(function=no_odds)
    scene.recognise(REQUEST, again.open, store, lambda *_: None, FAR_END)
    assert again.tiles


def test_pages_that_share_a_store_each_keep_their_odds():
    recogniser = Plain(function=no_odds)
    with closing(TileStore()) as store:
        for page in (1, 2, 1, 2):
            understanding.ODDS.clear()
            source, own = sheet(noise(64, 64, seed=page)), store.layer(f"page {page} ")
            drawing_of(source, "storybook", recogniser.open, store=own).close()
    assert len(recogniser.tiles) == 2


@pytest.mark.parametrize(
    ("underpaint", "pixels", "ran"), [("storybook", None, None), ("comic", noise(64, 64), "quick")]
)
def test_the_tags_name_the_recogniser_that_ran_for_an_underpainting(underpaint, pixels, ran):
    source = guided(layer("water", box(0, 0, 30, 30)), pixels=pixels, size=(64, 64))
    style = DiffusionStyle(name="Mine", treatment="photo", underpaint=underpaint)
    with closing(drawing_of(source, style, open_blank)) as drawing:
        assert provenance(drawing).get("GEOTOON_RECOGNISER") == ran
