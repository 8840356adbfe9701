"""A tile knows its ground: sheets agree, and the drawing is free of the pixels."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from geotoon.stylize.analysis.measurements import Measurements, measure
from geotoon.stylize.errors import SourceError, StyleError
from geotoon.stylize.raster.grid import Window
from geotoon.stylize.raster.ground import Ground, ground_of
from geotoon.stylize.raster.resampling import Grid, Resampler, Ruler, pixel_aspect
from geotoon.stylize.styles import load_style
from support.pictures import ROOT, Plain, noise
from support.sheets import cartoon, drawing_of, sheet, town

BAKED = ROOT / "tests/stored/baked-style-1.json"


def steepness(pixels):
    """The largest steps between neighbours, which resampling would spread over several."""
    return np.percentile(np.abs(np.diff(pixels[..., 1].astype(int), axis=1)), 99.7)


@pytest.mark.parametrize(
    ("style", "changes", "enlarge"),
    [
        ("comic", {}, 1),
        ("watercolour", {}, 1),
        ("sketch", {}, 2),
        ("poster", {"boldness": 1.3}, 1),
        ("anime", {"treatment": "map"}, 1),
        (BAKED, {}, 1),
    ],
)
@pytest.mark.parametrize("offset", [(37, 11), (64, 3)])
def test_two_sheets_agree_where_they_overlap(style, changes, enlarge, offset):
    (x, y), style, edge = offset, load_style(style).but(**changes), 130 * enlarge
    first = drawing_of(sheet(town()[:400, :520]), style, enlarge=enlarge)
    second = sheet(town()[y:, x:], x, y)
    ours = cartoon(second, style, like=first.measured, enlarge=enlarge)
    theirs = cartoon(first)[y * enlarge :, x * enlarge :]
    difference = theirs.astype(int) - ours[: len(theirs), : theirs.shape[1]]
    assert np.abs(difference[edge:-edge, edge:-edge]).max() <= 1


def test_sheets_differ_unless_they_are_matched():
    dark = town().copy()
    dark[:, 420:, :3] //= 3
    first, second = cartoon(sheet(dark[:, :400]), "comic"), cartoon(sheet(dark), "comic")
    assert np.abs(first.astype(int) - second[:, :400])[:, :250].mean() > 3


@given(
    st.integers(-(10**7), 10**7),
    st.integers(-999, 999),
    st.sampled_from([0, 0.25, 0.5]),
    st.floats(0, 1.5),
)
def test_sheets_on_one_grid_number_the_ground_alike(start, shift, phase, angle):
    a, b = 0.07 * math.cos(angle), 0.07 * math.sin(angle)

    def at(column):
        corner = (column + phase) * a, (column + phase) * b
        return ground_of((corner[0], a, b, corner[1], b, -a), 9, 9, lambda point: (math.nan,) * 2)

    assert at(start + shift) == replace(at(start), x=at(start).x + shift)


def test_a_pixel_is_measured_on_the_ground():
    ground = ground_of((10, 1e-5, 0, 60, 0, -1e-5), 100, 100, lambda point: point)
    assert ground.metres == pytest.approx(0.556, abs=0.002)


@settings(max_examples=25)
@given(st.floats(0.1, 4), st.floats(0.1, 4), st.integers(-(10**8), 10**8), st.integers(0, 30))
def test_resampling_depends_on_the_ground_and_not_on_the_window(across, down, first, cut):
    pixels = noise(140, 60)
    pixels[20:30, 60:80] = 0

    def resampled(skip):
        source = Grid(Ruler(first + skip, 140 - skip), Ruler(0, 60))
        grid = source.zoomed(across, down)
        read = Resampler(source, grid).read
        return read(lambda w: pixels[:, skip:][w.within(Window(0, 0, 0, 0))], grid.whole)

    shared = math.floor(90 * across)
    assert np.array_equal(resampled(0)[:, -shared:], resampled(cut)[:, -shared:])


@pytest.mark.parametrize("style", ["comic", "sketch"])
def test_an_enlarged_picture_is_the_same_drawing_but_crisp(style):
    source = sheet(town()[200:400, 200:420])
    plain, large = cartoon(source, style), cartoon(source, style, enlarge=4)
    assert large.shape == (800, 880, 4)
    assert np.abs(np.asarray(Image.fromarray(large).reduce(4)) - plain.astype(int)).mean() < 4
    resampled = np.asarray(Image.fromarray(plain).resize((880, 800), Image.Resampling.BICUBIC))
    assert steepness(large) > 2 * steepness(resampled)


def test_boldness_is_the_drawing_of_fewer_pixels_enlarged():
    source, style = sheet(town()), load_style("comic")
    bold = drawing_of(source, style.but(boldness=2))
    half = Grid(Ruler(0, 640), Ruler(0, 480))
    fewer = Resampler(half, half.zoomed(0.5, 0.5)).read(source.read, Window(0, 0, 320, 240))
    expected = cartoon(sheet(fewer), style, like=bold.measured, enlarge=2)
    assert np.abs(cartoon(bold).astype(int) - expected).max() <= 1


def test_bolder_drawing_shows_the_engine_fewer_pixels():
    engine = Plain(function=lambda tile: np.zeros((*tile.canvas[3:1:-1], 3), np.uint8))
    cartoon(sheet(noise(2000, 800)), load_style("comic").but(boldness=4), engine=engine.open)
    assert sum(tile.pixels.size for tile in engine.tiles) < 2000 * 800 * 4 / 12
    assert {tile.ground.metres for tile in engine.tiles} == {2.0}


def test_a_network_draws_its_own_pixels_unless_told_to_be_bold():
    source = sheet(town(), metres=0.05)
    assert drawing_of(source, BAKED).boldness == 1
    assert cartoon(source, load_style(BAKED).but(boldness=3), enlarge=1.5).shape == (720, 960, 4)


@pytest.mark.parametrize(
    ("metres", "times", "expected"), [(0.05, 1, 4), (0.3, 1, 1), (0, 1, 1), (0.3, 4, 4), (0, 8, 8)]
)
def test_auto_suits_the_pixel_size_and_the_magnification(metres, times, expected):
    part = Image.fromarray(town()[240:, : 640 // times])
    pixels = np.asarray(part.resize((640, 240 * times), Image.Resampling.BILINEAR))
    assert measure([pixels], metres, 1, 4000).boldness == pytest.approx(expected, rel=0.25)


def test_a_match_on_other_pixels_is_as_bold_on_the_ground():
    measured = Measurements(metres=0.05, boldness=4)
    assert measured.on(0.0501, 1) == measured
    assert (measured.on(0.1, 1).metres, measured.on(0.1, 1).boldness) == (0.1, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "does not record"),
        ("[1]", "damaged"),
        ('{"format": 2}', "newer"),
        ('{"format": 1, "tone": {"gamma": NaN}}', "damaged"),
        ('{"format": 1, "tone": {}, "boldness": 0}', "damaged"),
        ('{"format": 1, "tone": {"gamma": 0}}', "damaged"),
        ('{"format": 1, "tone": {"black": 1}}', "damaged"),
    ],
)
def test_unusable_measurements_are_refused(text, message):
    with pytest.raises(SourceError, match=message):
        Measurements.from_json(text, "a.tif")


@pytest.mark.parametrize("value", ["bold", 0, 99, None, True])
def test_a_boldness_that_makes_no_sense_is_refused(value):
    with pytest.raises(StyleError, match="boldness"):
        load_style("comic").but(boldness=value)


def test_a_tile_knows_its_place():
    engine, source = Plain(), sheet(noise(2200, 8), 5000, -70)
    cartoon(source, "comic", engine=engine.open)
    assert {tile.ground for tile in engine.tiles} == {
        Ground(5000 + x, -70, 0.5) for x in (0, 1024, 2048)
    }


@pytest.mark.parametrize(
    "geotransform",
    [(5, 1, 0, 5, 0, 0), (5, 0, 0, 5, 0, -1), (5, np.nan, 0, 5, 0, -1), (np.inf, 1, 0, 5, 0, -1)],
)
def test_a_degenerate_geotransform_gives_no_scale_and_square_pixels(geotransform):
    assert ground_of(geotransform, 9, 9, lambda point: point).metres == 0
    assert pixel_aspect(geotransform, 9, 9, degrees=False) == 1
