"""What a touch-up does to the things and the ground under it."""

import numpy as np
import pytest
from shapely.geometry import LineString, Point, box

from geotoon.stylize.analysis.scene import Buildings, Look, Trees
from geotoon.stylize.guides.correction_records import checksum
from geotoon.stylize.guides.geometries import polygon_of
from geotoon.stylize.guides.imposing import impose
from geotoon.stylize.raster.canvas import Canvas
from support.guided import FLAT, guided, layer, page, use_small_windows
from support.sheets import canal, drawing_of

COURTYARD = box(40, 40, 140, 140) - box(60, 60, 120, 120)
TERRACE = box(200, 60, 320, 90)
HOUSES = layer("buildings", COURTYARD, (TERRACE, {"height": 21}))
TREES = layer("trees", Point(100, 220), Point(300, 220))
RED = "#ff0000"


def scene(*touch_ups):
    drawing = drawing_of(guided(HOUSES, TREES, layer("corrections", *touch_ups)), FLAT)
    drawing.close()
    (cell,) = drawing.understanding.cells.all()
    return drawing.understanding.scene(cell)


def footprints(found):
    outlines = found.buildings.outlines
    return sorted((polygon_of(outlines, n) for n in range(len(outlines))), key=lambda p: p.bounds)


def test_a_building_is_removed_cut_or_only_grazed():
    assert len(footprints(scene((COURTYARD, {"role": "grass"})))) == 1
    assert footprints(scene((box(62, 62, 118, 123), {"role": "water"})))[0].equals(COURTYARD)
    _, west, east = footprints(scene((box(240, 0, 270, 200), {"role": "roads"})))
    assert west.equals(box(200, 60, 240, 90)) and east.equals(box(270, 60, 320, 90))


@pytest.mark.parametrize("shape", [COURTYARD, Point(50, 50).buffer(4)], ids=["whole", "dab"])
def test_a_colour_takes_the_whole_roof_and_no_other(shape):
    table = scene((shape, {"colour": RED})).buildings.table
    assert table[0, :4].tolist() == [255, 0, 0, Look.GIVEN]
    assert Buildings(*table.T).look[1] != Look.GIVEN


def test_a_building_over_another_keeps_its_height_and_a_later_colour_wins():
    house = box(200, 60, 300, 92), {"role": "buildings", "colour": "#0000ff"}
    paint = box(190, 50, 330, 100), {"colour": RED}
    for touch_ups, colour in (((house, paint), [255, 0, 0]), ((paint, house), [0, 0, 255])):
        table = scene(*touch_ups).buildings.table
        assert len(table) == 2
        assert (table[1, :3].tolist(), Buildings(*table.T).height[1]) == (colour, 21)


def test_a_copy_of_a_footprint_gives_it_its_colour():
    table = scene((TERRACE, {"role": "buildings", "colour": RED})).buildings.table
    assert {(*row[:3], row[4]) for row in table[1:].tolist()} == {(255, 0, 0, 21)}


def test_trees_are_felled_or_coloured():
    found = scene(
        (Point(100, 220).buffer(9), {"role": "paved"}),
        (Point(300, 220).buffer(3), {"role": "trees", "colour": RED}),
    )
    trees = Trees(*found.trees.T)
    assert (trees.x.tolist(), trees.red.tolist(), trees.look[0]) == ([300], [255], Look.GIVEN)


@pytest.mark.parametrize("photo", [False, True], ids=["map", "photo"])
def test_the_later_step_wins_on_the_ground_whatever_the_order_in_the_file(photo):
    def is_blue(*roles):
        steps = [
            (box(150, 100, 250, 200), {"role": role, "step": n}) for n, role in enumerate(roles)
        ]
        pixels = canal()[:300, :400] if photo else None
        red, _, blue = page(guided(layer("corrections", *steps[::-1]), pixels=pixels))[125, 200]
        return blue > red + 60

    assert is_blue("grass", "roads", "water")
    assert not is_blue("water", "grass")


def test_a_touch_up_leaves_the_odds_alone_where_it_is_not():
    drawing = drawing_of(guided(layer("corrections", (box(0, 0, 9, 9), {"role": "water"}))), FLAT)
    drawing.close()
    found = drawing.understanding
    figures = found.index.near(found.grid, found.grid.whole, 0)
    odds = np.random.default_rng(0).integers(0, 40, (32, 32, 9), np.uint8)
    assert (impose(odds, figures, Canvas(100, 100, 32, 32), 0.5, drawn=True) == odds).all()


def test_a_new_pond_does_not_flood_a_bridge_in_the_tiles_that_see_it(monkeypatch):
    pond = layer("corrections", (Point(30, 30).buffer(12), {"role": "water"}))
    layers = layer("water", box(0, 100, 900, 200)), layer("trees", box(0, 0, 1, 1)), pond
    bridge = layer("roads", (LineString([(800, 0), (800, 300)]), {"bridge": "yes"}))
    whole = page(guided(*layers, bridge, size=(900, 300)))
    use_small_windows(monkeypatch, 256)
    assert np.abs(page(guided(*layers, bridge, size=(900, 300))) - whole).max() <= 1


def test_a_checksum_follows_the_meaning_and_not_the_way_it_is_stored():
    shape = TERRACE.wkb
    known = checksum((shape, {"role": "water", "highlight": True, "name": "", "step": 1}))
    assert known == checksum((shape, {"role": "water", "highlight": 1, "colour": None, "fid": 7}))
    # Results that users keep hold these.
    assert known == "7281edb1"
    assert known != checksum((shape, {"role": "water"}))
    assert known != checksum((COURTYARD.wkb, {"role": "water", "highlight": True}))
