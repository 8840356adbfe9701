"""What layers and features are taken to be."""

import math

import pytest

from geotoon.stylize.errors import SourceError
from geotoon.stylize.guides.guide_layers import GuideLayer
from geotoon.stylize.guides.roles import LINES, POINTS, POLYGONS, Role, checked_role, guess_role
from geotoon.stylize.guides.tags import Kind, facts_of


@pytest.mark.parametrize(
    ("name", "dimension", "fields", "role"),
    [
        ("gis_osm_buildings_a_free_1", POLYGONS, [], "buildings"),
        ("Gebäude", POLYGONS, [], "buildings"),
        ("BuildingFootprints2024", POLYGONS, [], "buildings"),
        ("park roads", LINES, [], "roads"),
        ("street trees", POINTS, [], "trees"),
        ("Railways", LINES, [], "railways"),
        ("rivers", LINES, [], "water"),
        ("car parking", POLYGONS, [], "paved"),
        ("green", POLYGONS, ["leisure"], "grass"),
        ("multipolygons", POLYGONS, ["building", "landuse"], "tagged"),
        ("landcover", POLYGONS, ["kind"], "tagged"),
        ("edits", POLYGONS, ["role", "colour", "name", "highlight"], "corrections"),
        ("water mains", LINES, [], ""),
        ("street lights", POINTS, [], ""),
        ("park boundaries", POLYGONS, [], ""),
        ("buildings", POINTS, [], ""),
        ("research sites", POINTS, ["id"], ""),
        ("census", POLYGONS, ["type"], ""),
    ],
)
def test_a_layers_role_is_guessed(name, dimension, fields, role):
    assert guess_role(name, dimension, fields) == role


def facts(dimension, role="tagged", guessed=True, **tags):
    return facts_of(tags, dimension, GuideLayer("layer", role, list, guessed))


def test_roads_are_ranked_by_any_of_the_usual_keys():
    kinds = [
        facts(LINES, **tags).kind
        for tags in (
            {"highway": "footway"},
            {"fclass": "service"},
            {"class": "minor"},
            {"other_tags": '"highway"=>"tertiary"'},
            {"HIGHWAY": "Primary_link"},
            {"kind": "motorway"},
        )
    ]
    assert kinds == [*map(Kind, range(Kind.PATH, Kind.MOTORWAY + 1))]


@pytest.mark.parametrize(
    ("tags", "metres"),
    [
        ({"height": "12,5 m"}, 12.5),
        ({"height": "100 ft"}, 30.48),
        ({"height": math.nan, "building:levels": 5}, 16),
        ({"other_tags": '"building:levels"=>"2","name"=>"x"'}, 6.4),
        ({"building_l": 100.0}, 320),
        ({"height": "tall"}, 0),
        ({"height": -3}, 0),
        ({"height": 99999}, 0),
    ],
)
def test_heights_are_read_as_people_write_them(tags, metres):
    assert facts(POLYGONS, "buildings", **tags).height == pytest.approx(metres)


@pytest.mark.parametrize(
    "tags", [{"tunnel": "yes"}, {"tunnel": "T"}, {"brunnel": "tunnel"}, {"highway": "proposed"}]
)
def test_what_is_not_on_the_ground_is_left_out(tags):
    assert facts(LINES, "roads", **tags) is None
    assert facts(LINES, "roads", tunnel="F", bridge="T").level == 1


def test_residential_land_is_no_street_and_a_square_is_paved():
    assert facts(POLYGONS, landuse="residential") is None
    assert facts(POLYGONS, highway="pedestrian").role == Role.PAVED


def test_tags_overrule_a_guess_and_not_the_users_choice():
    assert facts(POLYGONS, "grass", landuse="forest").role == Role.TREES
    assert facts(POLYGONS, "grass", False, landuse="forest").role == Role.GRASS


@pytest.mark.parametrize(
    ("value", "name"),
    [
        ("Mill\x00\x1b \n Lane\u200b", "Mill Lane"),
        ("Cafe\u0301", "Café"),
        ("می\u200cخواهم", "می\u200cخواهم"),
        ("\x01", ""),
        (12.0, "12"),
        (["Mill Lane", "High Street"], "Mill Lane"),
    ],
)
def test_a_name_is_made_fit_to_print(value, name):
    assert facts(LINES, "roads", name=value).name == name


def test_a_misspelt_role_is_refused_with_the_nearest():
    with pytest.raises(SourceError, match='Did you mean "buildings"'):
        checked_role("building")
