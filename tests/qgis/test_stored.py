"""What earlier releases stored in projects and profiles still opens."""

import json

from geotoon.mapping.jobs.plan import Choices
from geotoon.mapping.render.recipe import Recipe
from support.pictures import ROOT

STORED = ROOT / "tests" / "stored"


def test_a_recipe():
    recipe = Recipe.from_json((STORED / "recipe-1.json").read_text())
    assert (recipe.style.outline, recipe.layers, recipe.crisp) == (
        0.8,
        ("roads_1", "ortho_2"),
        ("roads_1",),
    )
    assert recipe.frame.geotransform == (500000, 0.5, 0, 6000000, 0, -0.5)


def test_the_docks_choices():
    choices = Choices(**json.loads((STORED / "choices-1.json").read_text()))
    assert (choices.area, choices.theme, choices.pixel_size, choices.labels) == (
        "layer",
        "Plan",
        2,
        False,
    )


def test_a_recipe_of_format_2():
    recipe = Recipe.from_json((ROOT / "tests/stored/recipe-2.json").read_text())
    assert (recipe.bands, recipe.nodata, recipe.frame.squeeze) == ((3, 2, 1), "none", 1.0001)
    assert recipe.like == (ROOT / "tests/stored/measurements-1.json").read_text().strip()
    assert (recipe.guidance, recipe.guided) == (None, False)


def test_a_recipe_of_format_3():
    recipe = Recipe.from_json((STORED / "recipe-3.json").read_text())
    roles = [(role.layer, role.role, role.guessed) for role in recipe.guidance.roles]
    assert roles[:2] == [("roads_2", "roads", True), ("blobs_3", "buildings", False)]
    assert (recipe.guided, recipe.guidance.on_top, recipe.least_boldness) == (True, ("shops_1",), 2)


def test_the_docks_choices_for_print():
    choices = Choices(**json.loads((STORED / "choices-2.json").read_text()))
    assert (choices.purpose, choices.paper, choices.dpi) == ("print", "A3", 150)
