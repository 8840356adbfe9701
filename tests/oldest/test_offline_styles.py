"""Every style that needs no download draws. `scripts/oldest` runs this on the oldest libraries."""

import numpy as np
import pytest

from geotoon.execution.opener import open_engine
from geotoon.stylize.analysis.collar import filled, find_collar
from geotoon.stylize.engines.contract import EngineRequest
from geotoon.stylize.pipeline.loop import Drawing, draw_in_memory
from geotoon.stylize.pipeline.source import ArraySource
from geotoon.stylize.raster.pixels import with_alpha
from geotoon.stylize.styles import builtin_styles, load_style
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
