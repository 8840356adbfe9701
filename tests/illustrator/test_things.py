"""From odds to roofs, trees, lakes and streets."""

from contextlib import closing

import numpy as np
import pytest
from scipy.spatial import KDTree
from shapely import Polygon, box, union_all

from geotoon.stylize.analysis.cover import BANDS, STREET, Cover
from geotoon.stylize.analysis.regions import settle_streets, settle_water
from geotoon.stylize.analysis.scene import Buildings, Figures, Roofs, Trees
from geotoon.stylize.styles import load_style
from support.keyed import CROP, GREY_ROOF, METRES, MUD, RED_ROOF, ROAD, TREE, Keyed, Plan
from support.sheets import drawing_of, sheet

STYLE = load_style("storybook").but(treatment="photo", boldness=1)


def things(plan, x=0, style=STYLE):
    with closing(drawing_of(sheet(plan.pixels, x, 0, METRES), style, Keyed().open)) as drawing:
        scenes = [*map(drawing.understanding.scene, drawing.understanding.cells.all())]
    table, outlines = Figures.joined([scene.buildings for scene in scenes])
    a, b, c, _ = (outlines.points.reshape(-1, 4, 2) @ (1, 1j)).T
    middle, sizes = (a + c) / 2, (abs(b - a) / 2, abs(c - b) / 2, np.angle(b - a))
    roofs = Roofs(middle.real, middle.imag, *sizes, *table.T[:3], Buildings(*table.T).seed)
    return roofs, Trees(*np.concatenate([scene.trees for scene in scenes]).T)


@pytest.mark.parametrize("degrees", [0, 12, 45, 80, 135])
def test_a_house_is_one_rectangle_of_its_size_direction_and_colour(degrees):
    roofs, _ = things(Plan().house(150, 120, 50, 26, degrees))
    assert np.column_stack(roofs[:4]).tolist() == [pytest.approx([150, 120, 25, 13], abs=1.2)]
    assert (np.degrees(roofs.angle[0]) - degrees + 90) % 180 == pytest.approx(90, abs=3)
    assert np.ravel(roofs[5:8]) == pytest.approx(RED_ROOF, abs=8)


def test_an_l_is_two_wings_of_one_building():
    roofs, _ = things(Plan().house(140, 100, 80, 24).house(112, 140, 24, 56))
    drawn, true = (
        union_all([*map(Polygon, roofs.corners())]),
        box(100, 88, 180, 112) | box(100, 112, 124, 168),
    )
    assert (len(roofs.x), len(set(roofs.building))) == (2, 1)
    assert (drawn & true).area / (drawn | true).area > 0.85


def test_terraced_houses_part_where_their_colour_changes():
    roofs, _ = things(Plan().house(120, 100, 40, 24).house(160, 100, 40, 24, colour=GREY_ROOF))
    assert sorted(roofs.red) == pytest.approx([GREY_ROOF[0], RED_ROOF[0]], abs=10)


def test_a_house_across_two_cells_is_found_once_and_whole():
    roofs, _ = things(Plan().house(150, 120, 60, 26), x=768 - 140)
    assert np.column_stack(roofs[:3]).tolist() == [pytest.approx([778, 120, 30], abs=1.2)]


def test_a_lone_tree_is_one_crown_of_its_size():
    plan = Plan()
    plan.pen.circle((100, 80), 8, TREE)
    _, trees = things(plan)
    assert np.column_stack(trees[:3]).tolist() == [pytest.approx([100, 80, 8], abs=2)]


def test_a_wood_is_covered_by_crowns_that_grow_fewer_with_boldness_and_spare_the_street():
    plan = Plan()
    plan.pen.rectangle((0, 0, 300, 260), TREE)
    plan.pen.rectangle((140, 0, 160, 260), ROAD)
    (_, fine), (_, bold) = things(plan), things(plan, style=STYLE.but(boldness=3))
    gaps, _ = KDTree(np.column_stack(fine[:2])).query(np.mgrid[20:120:5, 20:240:5].reshape(2, -1).T)
    assert gaps.max() < 1.4 * fine.radius.max() <= 1.4 * 5.3 / METRES
    assert len(bold.x) < len(fine.x) / 2
    assert all((np.abs(trees.x - 150) - trees.radius > 3).all() for trees in (fine, bold))


def test_a_doubtful_lake_goes_and_a_doubtful_reach_of_a_sure_one_stays():
    odds = np.zeros((60, 100, BANDS), np.uint8)
    odds[10:20, 10:70, Cover.WATER] = odds[40:50, 10:70, Cover.WATER] = 150
    odds[10:20, 30:40, Cover.WATER] = 250
    odds[..., Cover.CROP] = 255
    classes = settle_water(odds, np.zeros((120, 200, 4), np.uint8)).argmax(2)
    assert (classes[10:20, 10:70] == Cover.WATER).all()
    assert (classes[25:] == Cover.CROP).all()


@pytest.mark.parametrize(
    ("river", "beyond", "street", "wet"),
    [
        (MUD, MUD, 0, True),
        (MUD, CROP, 0, False),
        (MUD, MUD, 255, False),
        ((9, 9, 9), (9, 9, 9), 0, False),
    ],
    ids=["the same water", "a field", "a road of its colour", "deep shade"],
)
def test_a_river_goes_on_past_a_bridge_where_it_looks_the_same(river, beyond, street, wet):
    odds, pixels = np.zeros((60, 100, BANDS), np.uint8), np.full((120, 200, 4), 255, np.uint8)
    odds[15:45, :50, Cover.WATER], pixels[30:90, :100, :3] = 250, river
    odds[15:45, 56:, Cover.WATER], pixels[30:90, 112:, :3] = 60, beyond
    odds[:, 56:, STREET], odds[..., Cover.BARE] = street, 255
    water = settle_water(odds, pixels)[..., Cover.WATER] > 127
    assert water[15:45, :50].all()
    assert not water[:, 51:55].any()
    assert water[22:38, 62:90].mean() == wet


def test_from_afar_water_follows_a_long_bay_and_stays_off_what_is_likelier_land():
    odds = np.zeros((60, 140, BANDS), np.uint8)
    odds[:30, :, Cover.WATER], odds[30:, :, Cover.WATER], odds[..., Cover.TREE] = 200, 100, 255
    odds[:30, :20, Cover.WATER] = 255
    classes = settle_water(odds).argmax(2)
    assert (classes[:25, :130] == Cover.WATER).all()
    assert (classes[30:] == Cover.TREE).all()


def test_a_distant_pond_does_not_move_the_end_of_a_river():
    odds, pixels = np.zeros((400, 400, BANDS), np.uint8), np.full((800, 800, 4), 120, np.uint8)
    odds[300:340, :100, Cover.WATER], odds[300:340, 100:, Cover.WATER] = 255, 215
    alone = settle_water(odds, pixels)[250:]
    odds[10:20, 380:390, Cover.WATER] = 255
    assert np.array_equal(settle_water(odds, pixels)[250:], alone)


def test_scraps_of_street_go_and_a_crossing_is_filled():
    odds = np.zeros((100, 100, BANDS), np.uint8)
    odds[..., Cover.PAVED] = odds[20:50, :, STREET] = odds[70:76, 40:50, STREET] = 255
    odds[30:40, 45:55, STREET] = 0
    street = settle_streets(odds, 0.8)[..., STREET] > 127
    assert street[20:50].all()
    assert not street[51:].any()
