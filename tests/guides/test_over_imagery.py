"""Guides win over the recogniser."""

from contextlib import closing

import numpy as np
import pytest
from shapely import LineString, Point, Polygon, box

from geotoon.stylize.analysis.cover import CLASSES, Cover
from geotoon.stylize.analysis.scene import Buildings, Figures, Trees
from geotoon.stylize.errors import StyleError
from geotoon.stylize.guides.geometries import polygon_of
from geotoon.stylize.pipeline.source import grid_of
from geotoon.stylize.styles import DiffusionStyle
from support.guided import FLAT, guided, layer, page, use_small_windows
from support.keyed import GREY_ROOF, METRES, MUD, RED_ROOF, ROAD, TREE, Keyed, Plan
from support.sheets import drawing_of

OFF_ITS_ROOF = Polygon([(71, 46), (141, 46), (141, 70), (110, 70), (110, 84), (71, 84)])


def photo():
    plan = Plan(420, 300).house(100, 60, 70, 36).house(300, 60, 50, 30, colour=GREY_ROOF)
    plan.pen.rectangle((0, 130, 420, 150), ROAD)
    plan.pen.rectangle((20, 190, 120, 280), MUD)
    plan.pen.rectangle((300, 180, 400, 280), TREE)
    return plan.pixels


def source(*layers, **options):
    return guided(*layers, pixels=photo(), metres=METRES, **options)


def scene_of(picture):
    with closing(drawing_of(picture, FLAT, Keyed().open)) as drawing:
        scene, grid = drawing.understanding, grid_of(picture)
        cells = [*map(scene.scene, scene.cells.all())]
        classes = scene.cover(grid, grid.whole)[..., :CLASSES].argmax(2)
    trees = Trees(*np.concatenate([cell.trees for cell in cells]).T)
    return Figures.joined([cell.buildings for cell in cells]), trees, classes


def test_a_footprint_is_exact_and_has_the_colour_of_the_roof_that_it_lies_beside():
    (table, outlines), _, classes = scene_of(source(layer("buildings", OFF_ITS_ROOF)))
    assert (polygon_of(outlines, 0) ^ OFF_ITS_ROOF).area < 1
    assert table[0, :3] == pytest.approx(RED_ROOF, abs=10)
    assert classes[60, 67] != Cover.BUILDING == classes[80, 80]


def test_a_house_that_the_layer_lacks_is_still_drawn_and_none_twice():
    (table, _), _, _ = scene_of(source(layer("buildings", OFF_ITS_ROOF)))
    assert table[:, 0] == pytest.approx([RED_ROOF[0], GREY_ROOF[0]], abs=10)


def test_no_ghost_of_the_real_roof_is_left_beside_its_footprint():
    picture = page(source(layer("buildings", OFF_ITS_ROOF)), engine=Keyed().open)
    red, green, _ = np.moveaxis(picture[48:74, 65:68], 2, 0)
    assert (red - green).max() < 30


def test_a_shore_is_the_guides_and_a_street_across_it_is_a_bridge():
    _, _, classes = scene_of(source(layer("water", box(26, 100, 114, 274))))
    assert (classes[[110, 170, 230], 70] == Cover.WATER).all()
    assert Cover.WATER not in (classes[230, 22], classes[140, 70])


def test_a_road_has_its_width_and_clears_the_trees_on_it():
    road = LineString([(350, 150), (350, 300)]), {"width": 8}
    _, trees, classes = scene_of(source(layer("roads", road)))
    assert (classes[230, 310:390] == Cover.PAVED).sum() == pytest.approx(8 / METRES, abs=2)
    assert np.abs(trees.x - 350).min() > 4 / METRES


def test_a_forests_outline_spares_the_houses_in_it_and_a_chosen_role_does_not():
    wood = box(250, 20, 400, 110), {"landuse": "forest"}
    assert scene_of(source(layer("tagged", wood, guessed=True)))[2][60, 300] == Cover.BUILDING
    assert scene_of(source(layer("trees", wood)))[2][60, 300] == Cover.TREE


@pytest.mark.parametrize(("ground", "fill"), [(0, 0), (420, 0), (0, -9999), (420, 3e38)])
def test_a_raster_gives_heights_to_buildings_and_trees_even_above_sea_level(ground, fill):
    def heights(canvas):
        x, y = np.meshgrid(canvas.columns, canvas.rows)
        return (
            ground * (1 + x / 9000)
            + 17 * (abs(x - 100) < 45) * (abs(y - 62) < 26)
            + fill * (abs(x - 92) < 21)
            + 11 * (np.hypot(x - 200, y - 240) < 9)
        ).astype(np.float32)

    layers = layer("buildings", OFF_ITS_ROOF), layer("trees", Point(200, 240))
    (table, _), trees, _ = scene_of(source(*layers, heights=heights))
    assert Buildings(*table.T).height[0] == pytest.approx(17, abs=2.5)
    assert trees.height[trees.x == 200] == pytest.approx([11], abs=1)


def test_a_raster_of_heights_may_have_no_data_on_the_ground():
    def heights(canvas):
        x, y = np.meshgrid(canvas.columns, canvas.rows)
        roofs = [(abs(x - middle) < 45) & (abs(y - 62) < 26) for middle in (100, 300)]
        return np.select(roofs, [17, 3], np.nan).astype(np.float32)

    (table, _), _, _ = scene_of(source(layer("buildings", OFF_ITS_ROOF), heights=heights))
    assert Buildings(*table.T).height.tolist() == [17, 3]


def test_tiled_equals_untiled(monkeypatch):
    layers = [
        layer("buildings", OFF_ITS_ROOF),
        layer("water", Point(200, 200).buffer(60)),
        layer("roads", LineString([(0, 20), (420, 290)])),
    ]
    whole = page(source(*layers), "toytown", engine=Keyed().open)
    use_small_windows(monkeypatch, 100)
    assert np.abs(page(source(*layers), "toytown", engine=Keyed().open) - whole).max() <= 1


def test_an_engine_that_cannot_use_guides_says_so():
    with pytest.raises(StyleError, match="cannot use guides"):
        drawing_of(source(layer("buildings", OFF_ITS_ROOF)), DiffusionStyle())
