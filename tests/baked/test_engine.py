"""The NumPy engine: its arithmetic, its reach, and what follows from those."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geotoon.stylize.engines.baked import BakedEngine
from geotoon.stylize.engines.baked.network import REACH, weight_shapes
from geotoon.stylize.engines.contract import Tile
from geotoon.stylize.errors import Cancelled
from geotoon.stylize.styles import load_style
from geotoon.tests.baked.helpers import assert_same_but_for_rounding, write_baked_style
from support.pictures import Plain, draw, noise


@pytest.fixture(scope="module")
def engine(baked_style):
    return BakedEngine(baked_style)


@settings(max_examples=15)
@given(st.integers(1, 300), st.integers(1, 40), st.booleans())
def test_any_size_is_painted(engine, long, short, upright):
    pixels = noise(short, long) if upright else noise(long, short)
    cartoon = engine.paint(Tile(pixels))
    assert (cartoon.shape, cartoon.dtype) == ((*pixels.shape[:2], 3), np.uint8)


def test_a_silent_network_returns_every_level_unchanged(baked_style):
    engine, pixels = BakedEngine(baked_style), noise(256, 3)
    engine.weights = {name: np.zeros(shape, np.float32) for name, shape in weight_shapes().items()}
    pixels[0, :, 0] = np.arange(256)
    assert np.array_equal(engine.paint(Tile(pixels)), pixels[..., :3])


def test_a_flat_picture_stays_flat_up_to_its_edges(engine):
    cartoon = engine.paint(Tile(np.full((50, 60, 4), (90, 140, 60, 255), np.uint8)))
    assert (cartoon == cartoon[0, 0]).all()


def test_nothing_beyond_the_reach_has_any_effect(engine):
    pixels, other = noise(101, 101), noise(101, 101, seed=1)
    seen = slice(50 - REACH, 51 + REACH)
    other[seen, seen] = pixels[seen, seen]
    first, second = engine.paint(Tile(pixels)), engine.paint(Tile(other))
    assert np.array_equal(first[50, 50], second[50, 50])
    assert not np.array_equal(first[seen, seen], second[seen, seen])


@pytest.mark.parametrize(("x", "y"), [(1, 0), (0, 1), (3, 5), (37, 2)])
def test_a_pan_changes_nothing(engine, x, y):
    pixels, inner = noise(340, 100), (slice(REACH, -REACH),) * 2
    before, after = engine.paint(Tile(pixels))[y:, x:], engine.paint(Tile(pixels[y:, x:]))
    assert_same_but_for_rounding(before[inner], after[inner])


@pytest.mark.parametrize("axes", [(0, 1, 2), (1, 0, 2)])
def test_tiled_equals_untiled_with_nodata_at_the_join(engine, axes):
    pixels = noise(1200, 90)
    pixels[10:40, 900:1053] = pixels[50:70, 1059:1150] = 0
    pixels = np.ascontiguousarray(pixels.transpose(axes))
    tiled, valid = Plain(engine.info.layout, engine.paint), pixels[..., 3] > 0
    assert_same_but_for_rounding(draw(pixels, tiled)[valid, :3], engine.paint(Tile(pixels))[valid])
    assert len(tiled.tiles) == 2


def test_what_lies_under_nodata_does_not_show(engine):
    black = noise(80, 80)
    black[20:60, 20:60] = 0
    white = black.copy()
    white[20:60, 20:60, :3] = 255
    assert np.array_equal(engine.paint(Tile(black)), engine.paint(Tile(white)))


def test_a_tile_can_be_cancelled_halfway(engine):
    def report(stage, fraction):
        if fraction > 0:
            raise Cancelled("Cancelled.")

    with pytest.raises(Cancelled):
        engine.paint(Tile(noise(600, 8)), report)


def test_the_fingerprint_follows_the_weights_and_not_their_place(engine, tmp_path):
    same, other = (load_style(write_baked_style(tmp_path / f"{s}.json", s)) for s in (0, 1))
    assert BakedEngine(same).info.fingerprint == engine.info.fingerprint
    assert BakedEngine(other).info.fingerprint != engine.info.fingerprint
