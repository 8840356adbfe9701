"""Every style that needs no download draws. `scripts/oldest` runs this on the oldest libraries."""

import numpy as np
import pytest
from shapely.geometry import LineString, Point, Polygon, box

from geotoon.execution.opener import open_engine
from geotoon.stylize.analysis.collar import filled, find_collar
from geotoon.stylize.engines.contract import EngineRequest
from geotoon.stylize.pipeline.loop import Drawing, draw_in_memory
from geotoon.stylize.pipeline.source import ArraySource
from geotoon.stylize.raster.pixels import with_alpha
from geotoon.stylize.styles import builtin_styles, load_style
from support.guided import guided, layer, page
from support.scenes import FOOTPRINT, SCENE, with_collar

OFFLINE = [name for name in builtin_styles() if load_style(name).engine != "diffusion"]


@pytest.mark.parametrize("treatment", ["photo", "map"])
@pytest.mark.parametrize("name", OFFLINE)
def test_a_style_draws(name, treatment):
    source = ArraySource(with_alpha(SCENE, FOOTPRINT * np.uint8(255)))
    request = EngineRequest(load_style(name).but(treatment=treatment), "cpu")
    cartoon = draw_in_memory(Drawing(source, request, open_engine))
    assert np.array_equal(cartoon[..., 3] > 0, FOOTPRINT)
    drawn, given = (pixels[FOOTPRINT][:, 1].astype(float) for pixels in (cartoon, SCENE))
    assert np.abs(drawn - given).mean() > 1
    assert np.corrcoef(drawn, given)[0, 1] > 0.2


def test_a_collar_is_found():
    values = np.moveaxis(with_collar(0), 2, 0)
    collar = find_collar(values, 0, placed=True, reduced=False)
    assert np.array_equal(filled(values, 0, collar.zone), ~FOOTPRINT)


@pytest.mark.parametrize("name", ["storybook", "toytown"])
@pytest.mark.parametrize("has_photo", [False, True])
def test_guides_are_drawn(name, has_photo):
    bow = Polygon([(10, 10), (90, 70), (90, 10), (10, 70)])
    road = LineString([(0, 100), (256, 110)]), {"name": "High Street", "bridge": "yes"}
    layers = [
        layer("buildings", bow, box(120, 10, 240, 80) - box(160, 35, 200, 55)),
        layer("roads", road),
        layer("water", (Point(70, 190).buffer(50), {"name": "Pond"})),
        layer("trees", box(150, 140, 250, 250), Point(10, 130)),
    ]
    source = guided(*layers, pixels=with_alpha(SCENE) if has_photo else None, size=(256, 256))
    picture = page(source, load_style(name).but(labels="on", roofs=["#cc3311"], treatment="photo"))
    assert (picture == (0xCC, 0x33, 0x11)).all(2).sum() > 300
    assert picture[215, 70, 2] > picture[215, 70, 0] + 60
    assert picture[180:200, 50:90].max(2).min() < 170, "The pond has no name."
