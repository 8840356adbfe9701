import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geotoon.stylize.raster.grid import ALIGN, Axis, Layout, Tiling, Window
from support.pictures import FEATHERED, HARD


@st.composite
def layouts(draw):
    stride = ALIGN * draw(st.integers(2, 20))
    overlap = 2 * draw(st.integers(0, 64))
    feather = draw(st.integers(0, overlap))
    return Layout(
        stride + overlap, overlap, feather, *(draw(st.integers(0, stride)) for _ in range(2))
    )


@pytest.mark.parametrize(
    ("layout", "length", "spans"),
    [
        (Layout(), 1, [(0, 1)]),
        (Layout(), 1025, [(0, 1024), (1024, 1)]),
        (Layout(reach=64), 1152, [(0, 1152)]),
        (Layout(reach=64), 1153, [(0, 1024), (1024, 129)]),
        (HARD, 1152, [(0, 1152)]),
        (HARD, 1153, [(0, 1152), (1024, 129)]),
        (FEATHERED, 1345, [(0, 1344), (576, 769)]),
    ],
)
def test_windows(layout, length, spans):
    axis = Axis(layout, length)
    assert [axis.span(index) for index in range(len(axis))] == spans


@given(layouts(), st.integers(1, 6000))
def test_weights_add_up_to_one_and_stay_inside_their_windows(layout, length):
    axis = Axis(layout, length)
    weights = np.array([axis.weights(index, 0, length) for index in range(len(axis))])
    assert weights.min() >= 0
    np.testing.assert_allclose(weights.sum(axis=0), 1, atol=1e-6)
    for index, row in enumerate(weights):
        start, size = axis.span(index)
        assert start % ALIGN == 0
        assert not row[:start].any()
        assert not row[start + size :].any()


@given(layouts(), st.integers(1, 6000), st.data())
def test_touching_finds_every_window_with_a_share(layout, length, data):
    axis, start = Axis(layout, length), data.draw(st.integers(0, length - 1))
    size = data.draw(st.integers(1, length - start))
    sharing = [index for index in range(len(axis)) if axis.weights(index, start, size).any()]
    assert axis.touching(start, size) == sharing


@given(st.integers(1, 1500), st.integers(1, 300))
def test_tiles_cover_each_pixel_once(width, height):
    tiling, whole = Tiling(width, height, Layout(64)), Window(0, 0, width, height)
    count = np.zeros((height, width), int)
    for window in tiling:
        count[window.within(whole)] += 1
    assert (count == 1).all()
    assert sorted(tiling.scattered()) == sorted(tiling)


def test_the_first_scattered_tiles_reach_every_quarter():
    first = Tiling(30000, 20000).scattered()[:16]
    assert len({(tile.x > 15000, tile.y > 10000) for tile in first}) == 4
