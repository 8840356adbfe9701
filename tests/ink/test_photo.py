from itertools import combinations

import numpy as np
import pytest
from PIL import Image, ImageDraw

from geotoon.api import stylize_array
from geotoon.scores import colourfulness, edge_recall, flatness, shift
from geotoon.stylize.errors import StyleError
from geotoon.stylize.raster.pixels import with_alpha
from geotoon.stylize.styles import load_style


def grainy(picture, deviation=4):
    rgb = np.array(picture.convert("RGB"), float)
    rgb += np.random.default_rng(0).normal(0, deviation, (*rgb.shape[:2], 1))
    return with_alpha(rgb.clip(0, 255).astype(np.uint8))


def roof(colour, ground="#6e6e6e"):
    picture = Image.new("RGB", (160, 160), ground)
    ImageDraw.Draw(picture).rectangle((40, 50, 119, 109), colour)
    return grainy(picture)


def ink(paint, pixels):
    """How much darker the lines make each pixel."""
    return (paint(pixels, outline=0) - paint(pixels)).mean(2)


@pytest.mark.parametrize("colour", ["#e0e0e0", "#b0503c", "#858585", "#585858"])
def test_a_roof_gets_an_unbroken_outline_and_nothing_else_does(paint, colour):
    lines = ink(paint, roof(colour))
    for side in (lines[47:53, 43:117], lines[107:113, 43:117]):
        assert side.max(0).min() > 15
    for side in (lines[53:107, 37:43], lines[53:107, 117:123]):
        assert side.max(1).min() > 15
    lines[45:115, 35:125] = 0
    assert not lines.any()


def test_corners_stay_corners(paint):
    cartoon = paint(roof("#e0e0e0")).mean(2)
    assert cartoon[[51, 51, 108, 108], [41, 118, 41, 118]].min() > 190


def test_a_slanting_wall_is_straight_and_anti_aliased(paint):
    picture = Image.new("RGB", (640, 640), "#707070")
    ImageDraw.Draw(picture).polygon([(0, 200), (640, 410), (640, 640), (0, 640)], "#d0d0d0")
    lines = ink(paint, grainy(picture.reduce(4)))[:, 20:140]
    columns = np.arange(lines.shape[1])
    centres = (lines * np.arange(160)[:, None]).sum(0) / lines.sum(0)
    assert np.abs(centres - np.polyval(np.polyfit(columns, centres, 1), columns)).max() < 0.35


def test_a_field_is_calm_and_there_is_no_halo(paint):
    cartoon = paint(roof("#f0f0f0", "#5a7d3c")).mean(2)
    assert cartoon[:30].std() < 1
    assert np.abs(cartoon[20:46, 60:100].mean(1) - cartoon[:10].mean()).max() < 8


def test_paint_on_a_road_stays_light(paint):
    picture = Image.new("RGB", (120, 120), "#606060")
    ImageDraw.Draw(picture).rectangle((59, 0, 60, 120), "#e0e0e0")
    across = paint(grainy(picture)).mean((0, 2))
    assert across[59:61].min() > across[10] + 60
    assert across.min() > across[10] - 12


def test_shadows_are_coloured(paint):
    red, _, blue = paint(roof("#0a0a0a"))[80, 80]
    assert blue > red + 20


def test_nothing_moves_and_edges_stay(town, style):
    cartoon = stylize_array(town, style)
    assert shift(town, cartoon) < 0.25
    assert edge_recall(town, cartoon) > 0.75


def test_comic_is_flatter_and_more_colourful(town):
    cartoon = stylize_array(town)
    assert flatness(cartoon) > 1.5 * flatness(town)
    assert colourfulness(cartoon) > 1.5 * colourfulness(town)


def test_the_styles_differ_clearly(paint, town, ink_styles):
    cartoons = [paint(town[200:400, 200:400], style) for style in ink_styles]
    assert min(np.abs(a - b).mean() for a, b in combinations(cartoons, 2)) > 8


def test_each_slider_does_what_it_says(paint, town):
    def sweep(name, measure):
        drawn = (paint(town[200:400, 200:400], **{name: value}) for value in (0, 0.5, 1))
        return np.diff([measure(cartoon.astype(np.uint8)) for cartoon in drawn])

    assert (sweep("detail", flatness) < 0).all()
    assert (sweep("outline", np.mean) < 0).all()
    assert (sweep("colour", colourfulness) > 0).all()
    assert (sweep("brightness", np.mean) > 0).all()


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("ink", "black", "#3a7bd5"),
        ("palette", ["#12345"], "#3a7bd5"),
        ("palette", "#123456", "a list"),
        ("greys", ["#123456"] * 33, "at most 32"),
    ],
)
def test_bad_colours_are_refused(key, value, message):
    with pytest.raises(StyleError, match=message):
        load_style("comic").but(**{key: value})
