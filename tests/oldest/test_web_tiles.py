"""What QGIS runs of a web map, on its oldest libraries."""

from contextlib import nullcontext

import numpy as np
import pytest

from geotoon.stylize.pipeline.job import Job
from geotoon.stylize.pipeline.source import ArraySource
from geotoon.stylize.styles import load_style
from geotoon.stylize.webmap.mercator import Bounds, plan_levels
from geotoon.stylize.webmap.pyramid import WebMap, draw_web_map
from support.pictures import Plain, as_pixels, noise
from support.web_maps import joined, tiles_in


@pytest.mark.parametrize("name", ["site", "map.mbtiles"])
def test_a_web_map_holds_its_pixels(tmp_path, name):
    bounds = Bounds(0, -100, 200, 0)
    (level,) = levels = plan_levels(bounds, 18, range(18, 19))
    source = ArraySource(noise(*level.window[2:]))
    job = Job(as_pixels(load_style("comic")), tmp_path / name)
    plan = WebMap("Map", bounds, levels, 18)
    draw_web_map(job, plan, lambda scratch: nullcontext(lambda level: source), Plain().open)
    picture, _ = joined(tiles_in(job.output), 18)
    assert np.array_equal(picture[: source.height, : source.width], source.pixels)
