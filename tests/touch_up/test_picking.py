"""What shape a click finds."""

from functools import partial

import numpy as np
import pytest
from PIL import Image, ImageDraw
from shapely.affinity import rotate
from shapely.geometry import LineString, Point, box

from geotoon.execution.opener import open_engine
from geotoon.stylize.engines.contract import EngineRequest
from geotoon.stylize.errors import SourceError
from geotoon.stylize.guides.roles import Role
from geotoon.stylize.progress import quiet
from geotoon.stylize.raster.grid import Window
from geotoon.stylize.touch_up.picking import View, pick
from geotoon.stylize.touch_up.sam_shapes import ask_sam
from support.guided import FLAT, guided, layer
from support.sheets import canal, drawing_of, sheet

RIVER = LineString([(-20, 40), (150, 90), (260, 60), (420, 110)]).buffer(16) & box(0, 0, 400, 300)
ROOF = rotate(box(80, 180, 140, 230) - box(110, 180, 140, 205), 20)
SHADED = ROOF & rotate(box(0, 0, 95, 300), 20, (110, 205))
FIELD = box(230, 160, 370, 270)


def share(shape, truth):
    return (shape & truth).area / (shape | truth).area


def in_view(source, pixels):
    """QGIS would render it at any size."""
    source.read_finer = lambda c: np.asarray(Image.fromarray(pixels).resize(c[2:4], Image.BILINEAR))
    return View(source, Window(0, 0, source.width, source.height))


@pytest.fixture(scope="module")
def countryside():
    pen = ImageDraw.Draw(picture := Image.new("RGBA", (400, 300), "#6f8f4f"))
    for shape, colour in (
        *((RIVER, "#4f7078"), (FIELD, "#a89868"), (ROOF, "#b86848"), (SHADED, "#985038")),
        (Point(150, 90).buffer(3), "#ffffff"),
    ):
        pen.polygon([(x - 0.5, y - 0.5) for x, y in shape.exterior.coords], colour)
    grain = np.random.default_rng(0).normal(0, 5, (300, 400, 1)) * (1, 1, 1, 0)
    return (np.asarray(picture) + grain).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    ("truth", "click"), [(RIVER, (60, 64)), (FIELD, (240, 170)), (ROOF, (118, 222))]
)
def test_colour_finds_a_river_round_its_boat_a_field_and_both_slopes(countryside, truth, click):
    shape, *_ = in_view(sheet(countryside), countryside).shapes(*click, truth is ROOF, None)
    assert share(shape, truth) > 0.85
    assert not shape.interiors
    assert truth is not ROOF or len(shape.exterior.coords) == 7


def test_a_guide_gives_its_own_shape_and_the_photo_what_lies_on_its_land(countryside):
    house, street = box(250, 200, 280, 225), LineString([(0, 140), (400, 140)])
    park = box(20, 160, 200, 290)
    layers = layer("buildings", house), layer("roads", (street, {"width": 8})), layer("grass", park)
    source = guided(*layers, pixels=countryside, corner=(7001, 333))
    source.guides = type(source.guides)((0, 1, 0, 0, 0, 1), layers)
    drawing = drawing_of(source, FLAT)
    click = partial(pick, source, lambda _: drawing.understanding, in_view(source, countryside))
    for place, role, truth, least in (
        ((260, 210), None, house, 0.99),
        ((260, 210), Role.WATER, house, 0.99),
        ((50, 143), Role.PAVED, street.buffer(8), 0.97),
        ((30, 280), Role.CROP, park, 0.99),
        ((118, 222), Role.BUILDINGS, ROOF, 0.85),
    ):
        shapes, best, _ = click(place, role)
        assert share(shapes[best], truth) > least, (place, role)
        assert shapes == sorted(shapes, key=lambda shape: shape.area)
    drawing.close()


def test_a_click_on_empty_ground_of_a_map_says_so():
    source = guided(layer("buildings", box(10, 10, 40, 40)))
    (drawing := drawing_of(source, FLAT)).close()
    with pytest.raises(SourceError, match="No shape"):
        pick(source, lambda _: drawing.understanding, None, (200, 200), Role.WATER)


def test_sam_finds_the_canal_and_a_roof_and_encodes_the_view_once():
    from geotoon.stylize.engines.recognition import outline_engine

    view = in_view(sheet(canal(), metres=0.19), canal())
    sam = partial(ask_sam, EngineRequest(FLAT, "cpu"), open_engine, report=quiet)
    outline_engine._encode.cache_clear()
    water, roof = view.shapes(1030, 550, False, sam)[0], view.shapes(590, 520, True, sam)[0]
    assert outline_engine._encode.cache_info().misses == 1
    assert water.contains(box(930, 420, 1100, 600))
    assert not water.intersects(Point(940, 255))
    assert 11_000 < roof.area < 19_000
    assert len(roof.exterior.coords) <= 9
