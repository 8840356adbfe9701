from itertools import combinations

import numpy as np

from geotoon.api import stylize_array
from geotoon.scores import shift
from geotoon.stylize.analysis.tone import Tone

MAP = Tone(artwork=True)


def test_colour_classes_stay_apart(paint, street_map, classes, style):
    cartoon = paint(street_map, style, MAP)
    colours = [cartoon[y - 2 : y + 3, x - 2 : x + 3].mean((0, 1)) for x, y in classes.values()]
    assert min(np.abs(a - b).max() for a, b in combinations(colours, 2)) > 12


def test_lettering_stays_as_it_was(paint, street_map, style):
    label = np.s_[250:270, 40:160]
    before, after = street_map[label][..., :3].mean(2), paint(street_map, style, MAP)[label].mean(2)
    assert np.corrcoef(before.ravel(), after.ravel())[0, 1] > 0.98
    assert np.ptp(after) > 0.8 * np.ptp(before)


def test_a_building_is_outlined_and_casts_its_shadow_to_the_lower_right(paint, street_map):
    light = paint(street_map, tone=MAP).mean(2)
    assert light[37:44, 90:170].min(0).max() < light[70, 130] - 50
    assert light[113, 90:170].mean() < light[36, 90:170].mean() - 25


def test_paper_shows_and_belongs_to_the_place(paint, style):
    blank = np.full((64, 64, 4), 230, np.uint8)
    here, there = paint(blank, style, MAP), paint(blank, style, MAP, x=64)
    assert here.std((0, 1)).min() > 1
    assert not np.array_equal(here, there)


def test_a_map_is_recognised_and_does_not_move(street_map, style):
    cartoon = stylize_array(street_map, style)
    assert np.array_equal(cartoon, stylize_array(street_map, style, treatment="map"))
    assert shift(street_map, cartoon) < 0.25
