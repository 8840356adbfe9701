from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from geotoon.api import stylize_array
from geotoon.files import read_picture
from geotoon.stylize.analysis.tone import Tone, measure_tone
from geotoon.stylize.engines.ink import InkEngine
from geotoon.stylize.engines.ink.ink_engine import USUAL_DETAIL
from geotoon.stylize.raster.grid import ALIGN, TILE
from geotoon.stylize.styles import load_style
from support.pictures import Plain, draw, noise

SLIDERS = ("detail", "outline", "colour", "brightness", "shading", "foliage", "wash", "hatching")
EXTREMES = {
    "as shipped": {},
    "least": dict.fromkeys(SLIDERS, 0),
    "most": dict.fromkeys((*SLIDERS, "grain", "shadow"), 1),
    "coarse and bold": {"detail": 0, "outline": 1, "colour": 1},
    "least for the short reach": {"detail": USUAL_DETAIL, "outline": 1, "colour": 1, "wash": 1},
}


def ragged(pixels):
    holes = gaussian_filter(np.random.default_rng(1).normal(size=pixels.shape[:2]), 6) > 0.05
    return np.where(holes[..., None], np.uint8(0), pixels)


def worst_difference(paint, pixels, style, tone, **changes):
    """Between one piece and the job loop's result with the engine's reach, on short strides."""
    ink = InkEngine(load_style(style).but(**changes))
    engine = Plain(
        replace(ink.info.layout, size=3 * ALIGN), lambda tile: ink.paint(replace(tile, tone=tone))
    )
    tiled = draw(pixels, engine, load_style(style).but(boldness=1))
    assert len(engine.tiles) > 1
    difference = np.abs(tiled[..., :3] - paint(pixels, style, tone, **changes))
    return difference[pixels[..., 3] > 0].max()


@pytest.mark.parametrize("changes", EXTREMES.values(), ids=EXTREMES)
def test_a_tiled_photo_equals_one_piece(paint, town, style, changes):
    pixels = ragged(town[:391, :417])
    assert worst_difference(paint, pixels, style, measure_tone([pixels]), **changes) <= 1


@pytest.mark.parametrize("changes", [{}, EXTREMES["most"]], ids=["as shipped", "most"])
def test_a_tiled_map_equals_one_piece(paint, street_map, style, changes):
    pixels = ragged(np.tile(street_map, (2, 1, 1))[:401, :431])
    assert worst_difference(paint, pixels, style, Tone(artwork=True), **changes) <= 1


def test_tiled_magnified_imagery_equals_one_piece(paint, town):
    pixels = ragged(town[300:350, 200:250].repeat(9, 0).repeat(9, 1))
    tone = replace(measure_tone([pixels]), block=9)
    assert worst_difference(paint, pixels, "poster", tone, detail=0) <= 1
    assert worst_difference(paint, pixels, "comic", tone, detail=USUAL_DETAIL) <= 1


def test_tiled_orthophotos_equal_one_piece(paint, data):
    for name in ("namie_commercial.tif", "brighton_park_nadir.jpg", "naip_moab_desert.tif"):
        pixels = read_picture(data / "ortho" / name)[400:850, 600:1200].copy()
        assert worst_difference(paint, pixels, "comic", measure_tone([pixels])) <= 1


def test_a_job_on_the_real_layout_equals_one_piece(paint, town):
    pixels = np.tile(town[200:300], (1, 4, 1))
    tone = measure_tone(np.split(pixels, [TILE, 2 * TILE], axis=1))
    plain = stylize_array(pixels, "watercolour")[..., :3]
    assert np.abs(plain - paint(pixels, "watercolour", tone)).max() <= 1


def test_windows_meet_in_a_hard_cut_on_the_tile_grid():
    layout = InkEngine(load_style("comic")).info.layout
    assert (layout.stride, layout.feather) == (TILE, 0)


@pytest.mark.parametrize("artwork", [False, True])
def test_nodata_and_the_rim_leave_no_mark(paint, style, artwork):
    whole = np.full((90, 110, 4), (110, 160, 90, 255), np.uint8)
    holed, tone = ragged(whole), Tone(artwork=artwork)
    holed[:, 64:] = 0
    expected = paint(np.tile(whole, (2, 2, 1)), style, tone)[:90, :110]
    assert np.abs(paint(whole, style, tone) - expected).max() <= 1
    assert np.abs(paint(holed, style, tone) - expected)[holed[..., 3] > 0].max() <= 1


@pytest.mark.parametrize("artwork", [False, True])
def test_colours_under_nodata_do_not_count(paint, town, artwork):
    black = ragged(town[200:330, 200:350])
    magenta = np.where(black[..., 3:] > 0, black, np.array([255, 0, 255, 0], np.uint8))
    tone = Tone(artwork=artwork)
    assert np.array_equal(paint(black, tone=tone), paint(magenta, tone=tone))


@pytest.mark.filterwarnings("error")
@settings(max_examples=80)
@given(st.integers(1, 40), st.integers(1, 40), st.booleans(), st.integers(0, 255), st.data())
def test_any_size_is_drawn(ink_styles, width, height, artwork, holes, data):
    pixels = noise(width, height, holes)
    pixels[pixels[..., 0] < holes] = 0
    pixels[0, 0, 3] = 255
    style = data.draw(st.sampled_from(ink_styles))
    cartoon = stylize_array(pixels, style, treatment="map" if artwork else "photo")
    assert np.array_equal(cartoon[..., 3], pixels[..., 3])
