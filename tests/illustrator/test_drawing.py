"""What the illustrator draws, given a scene that is right."""

import gc
import weakref
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from geotoon.stylize.analysis.cover import Cover
from geotoon.stylize.analysis.recognisers.odds import CELL
from geotoon.stylize.engines.contract import EngineRequest, Tile
from geotoon.stylize.engines.illustrator import IllustratorEngine
from geotoon.stylize.errors import EngineError
from geotoon.stylize.pipeline.land_cover import LandCover
from geotoon.stylize.pipeline.store import TileStore
from geotoon.stylize.styles import DiffusionStyle, load_style
from support.keyed import (
    CROP,
    GREY_ROOF,
    KEYS,
    METRES,
    MUD,
    ROAD,
    SHADED_GRASS,
    TREE,
    YARD,
    Keyed,
    Plan,
)
from support.pictures import Plain
from support.sheets import cartoon, drawing_of, sheet

STYLE = load_style("storybook").but(treatment="photo", boldness=1)


def village():
    plan = Plan(420, 300).house(100, 60, 70, 36)
    plan.pen.rectangle((0, 130, 420, 154), ROAD)
    plan.pen.rectangle((170, 20, 260, 129), YARD)
    plan.pen.rectangle((200, 60, 211, 65), (215, 30, 30))
    plan.pen.ellipse((20, 175, 200, 290), MUD)
    plan.pen.rectangle((300, 20, 400, 110), TREE)
    plan.pen.rectangle((230, 180, 270, 220), SHADED_GRASS)
    plan.pen.rectangle((310, 180, 410, 290), CROP)
    return plan.pixels


def drawn(style=STYLE, metres=METRES, pixels=None, **options):
    source = sheet(village() if pixels is None else pixels, metres=metres)
    return cartoon(source, style, engine=Keyed().open, **options)[..., :3].astype(int)


def colour(picture, x, y, radius=3):
    return np.median(picture[y - radius : y + radius + 1, x - radius : x + radius + 1], (0, 1))


@pytest.fixture(scope="module")
def page():
    return drawn()


def test_muddy_water_is_blue_with_a_lighter_shore(page):
    red, green, blue = deep = colour(page, 110, 232, 12)
    assert blue > green + 25 > red + 80
    assert colour(page, 110, 180, 1).sum() > deep.sum() + 40


def test_a_tile_of_open_water_is_blue():
    red, _, blue = colour(drawn(pixels=np.full((260, 300, 4), (*MUD, 255), np.uint8)), 150, 130, 12)
    assert blue > red + 80


def test_a_roof_keeps_its_hue_and_has_a_lit_and_a_shaded_side(page):
    lit, shaded = colour(page, 100, 48), colour(page, 100, 68)
    assert all(red > 1.4 * green for red, green, _ in (lit, shaded))
    assert lit.sum() > shaded.sum() + 40


def test_one_sun_casts_shadows_to_the_lower_right(page):
    assert page[60:75, 138].mean() < page[45:60, 60].mean() - 15
    assert page[30:100, 402:405].mean() < page[30:100, 292:295].mean() - 5


def test_the_photos_own_shadow_is_lifted(page):
    assert np.abs(colour(page, 250, 200) - colour(page, 250, 260)).max() < 40


def test_a_street_stands_out_from_a_yard_and_a_car_stays(page):
    assert colour(page, 240, 100).sum() > colour(page, 240, 142).sum() + 90
    red, green, _ = colour(page, 205, 62, 1)
    assert red > green + 100


def test_a_marking_in_the_shade_is_light_and_not_sky_blue():
    plan = Plan()
    plan.pen.rectangle((40, 40, 260, 220), YARD)
    plan.pen.rectangle((100, 80, 220, 180), (44, 52, 70))
    plan.pen.rectangle((130, 128, 190, 131), (95, 112, 150))
    red, _, blue = colour(drawn(pixels=plan.pixels), 160, 130, 0)
    assert red > 210
    assert blue < red + 15


def test_a_field_keeps_its_border_and_gets_a_pattern(page):
    assert np.abs(colour(page, 320, 230) - colour(page, 300, 230)).max() > 30
    assert np.ptp(page[200:270, 330:390, 1]) > 12


@pytest.mark.parametrize(("metres", "view"), [(0, "auto"), (METRES, "oblique"), (10, "auto")])
def test_with_no_things_water_is_still_blue_and_woods_green(metres, view):
    page = drawn(STYLE.but(view=view), metres)
    water, wood = colour(page, 110, 232), page[40:90, 320:380]
    assert water[2] > water[0] + 80
    assert wood[..., 1].mean() > wood[..., 0].mean() + 30
    assert np.ptp(wood[..., 1]) < 25, "Crowns were stamped."


def test_from_afar_grey_roofs_are_warm_and_from_the_side_they_stay_grey():
    pixels = Plan().house(150, 120, 70, 40, colour=GREY_ROOF).pixels
    far, aside = (colour(drawn(metres=metres, pixels=pixels), 150, 120) for metres in (10, 0))
    assert far[0] > far[2] + 50
    assert aside[0] < aside[2] + 20


def test_a_picture_with_no_scale_says_why_it_has_no_things():
    assert "pixel size" in drawing_of(sheet(village(), metres=0), STYLE, Keyed().open).notices[0]


def test_an_ink_style_draws_the_scene_in_its_own_manner():
    style = load_style("sketch").but(recogniser="quick", treatment="photo", boldness=1)
    assert drawing_of(sheet(village()), style, Keyed().open).style.engine == "illustrator"
    water, plain = (colour(page, 110, 232, 12) for page in (drawn(style), drawn()))
    assert 10 < water[2] - water[0] < 0.6 * (plain[2] - plain[0])


def test_flat_artwork_goes_to_ink_in_the_same_style_and_says_so():
    drawing = drawing_of(sheet(village()), STYLE.but(treatment="map"))
    assert (drawing.style.engine, drawing.style.name) == ("ink", "Storybook")
    assert "ink engine" in drawing.notices[0]


def test_it_can_be_diffusions_underpainting(tmp_path):
    keyed, diffusion = Keyed(), Plain()

    def open_engine(request, report):
        return (diffusion if request.engine == "diffusion" else keyed).open(request, report)

    source = sheet(village(), metres=METRES)
    result = cartoon(
        source, DiffusionStyle(underpaint="storybook", treatment="photo"), engine=open_engine
    )
    assert np.array_equal(result, cartoon(source, STYLE.but(boldness="auto"), engine=keyed.open))


def test_a_change_of_style_reuses_the_scene():
    keyed, source = Keyed(), sheet(village(), metres=METRES)
    pages = [cartoon(source, STYLE.but(colour=value), engine=keyed.open) for value in (0.2, 0.8)]
    assert keyed.painted == 1
    assert not np.array_equal(*pages)


@pytest.mark.parametrize(
    ("style", "enlarge"), [("storybook", 1), ("watercolour", 1), ("storybook", 2.5)]
)
def test_tiled_equals_untiled_across_a_lake_and_a_roof(monkeypatch, style, enlarge):
    style = load_style(style).but(recogniser="quick", treatment="photo", boldness=1)
    whole = drawn(style, enlarge=enlarge)
    use_windows(monkeypatch, round(100 * enlarge))
    assert np.abs(drawn(style, enlarge=enlarge) - whole).max() <= 1


def test_no_wave_is_cut_at_a_border(monkeypatch):
    lake = np.full((500, 500, 4), (*MUD, 255), np.uint8)
    whole = drawn(pixels=lake)
    use_windows(monkeypatch, 64)
    assert np.ptp(whole[..., 0]) > 100, "There are no waves."
    assert np.abs(drawn(pixels=lake) - whole).max() <= 1


def test_no_border_shows_where_two_cells_disagree():
    class Fickle(Keyed):
        def paint(self, tile, report):
            odds = super().paint(tile, report)
            odds[..., Cover.BARE] = 160 * ((tile.x > 0) != (tile.y > 0))
            return odds

    source = sheet(Plan(CELL + 99, CELL + 71).pixels, metres=METRES)
    with closing(TileStore()) as store:
        scene = LandCover(source, EngineRequest(STYLE), Fickle().open, store).understanding
        odds = scene.cover(scene.cover_grid, scene.cover_grid.whole).astype(int)
    assert np.ptp(odds[..., Cover.BARE]) == 160
    assert max(np.abs(np.diff(odds[..., Cover.BARE], axis=axis)).max() for axis in (0, 1)) <= 6
    assert (odds[:-1, :-1, Cover.GRASS] == 255).all()


def test_no_line_crosses_plain_gravel_where_only_the_odds_change():
    class Unsure(Keyed):
        def paint(self, tile, report):
            odds = np.zeros_like(super().paint(tile, report))
            odds[:, :75, Cover.PAVED] = odds[:, 75:, Cover.BARE] = 255
            return odds

    (plan := Plan()).pen.rectangle((0, 60, 300, 260), (235, 233, 230))
    page = cartoon(sheet(plan.pixels, metres=METRES), STYLE, engine=Unsure().open)
    across = np.median(page[100:240, 120:180, 1], 0)
    assert across.min() > min(across[0], across[-1]) - 6


def use_windows(monkeypatch, size):
    start = IllustratorEngine.__init__

    def with_small_windows(engine, style):
        start(engine, style)
        engine.info = replace(engine.info, layout=replace(engine.info.layout, size=size))

    monkeypatch.setattr(IllustratorEngine, "__init__", with_small_windows)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [(1, 1), (3, 70), (33, 2)])
def test_any_size_is_drawn(size):
    assert drawn(pixels=village()[170:, 100:][: size[0], : size[1]]).shape == (*size, 3)


def test_a_tile_with_no_scene_is_refused():
    with pytest.raises(EngineError, match="needs a scene"):
        IllustratorEngine(STYLE).paint(Tile(village()))


def test_a_finished_job_lets_go_of_its_source_at_once():
    # QGIS's layers must not wait for the garbage collector, which may run on any thread.
    source = sheet(village(), metres=METRES)
    alive = weakref.ref(source)
    gc.disable()
    try:
        cartoon(source, STYLE, engine=Keyed().open)
        del source
        assert alive() is None
    finally:
        gc.enable()


@pytest.mark.parametrize(("metres", "spreads"), [(METRES, True), (0, False), (30, False)])
def test_only_in_a_close_view_does_water_spread_by_its_look(metres, spreads):
    class Unsure(Keyed):
        def paint(self, tile, report):
            odds = super().paint(tile, report)
            odds[:, 75:, Cover.WATER], odds[..., Cover.TREE] = 50, 255
            return odds

    source = sheet(np.full((200, 300, 4), (*MUD, 255), np.uint8), metres=metres)
    red, _, blue = colour(cartoon(source, STYLE, engine=Unsure().open).astype(int), 175, 100)[:3]
    assert (blue > red + 80) == spreads


def test_a_blue_green_meadow_is_not_drawn_as_soil(monkeypatch):
    monkeypatch.setitem(KEYS, meadow := (70, 140, 118), Cover.CROP)
    (plan := Plan()).pen.rectangle((60, 60, 240, 200), meadow)
    red, green, _ = colour(drawn(pixels=plan.pixels), 150, 130, 12)
    assert green > red + 40
