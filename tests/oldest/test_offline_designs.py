"""A designer's file needs nothing new. `scripts/oldest` runs this on the oldest libraries."""

import pytest
from shapely.geometry import Point, box

from geotoon.execution.opener import open_engine
from geotoon.stylize.design.design_job import run_design
from geotoon.stylize.engines.contract import EngineRequest
from geotoon.stylize.pipeline.job import Job
from geotoon.stylize.raster.pixels import with_alpha
from geotoon.stylize.styles import load_style
from support.designs import layers, pdf_layers, texts
from support.guided import guided, layer
from support.scenes import SCENE


@pytest.mark.parametrize("name", ["toytown", "sketch"])
def test_a_guided_photo_is_saved_in_both_formats(name, tmp_path):
    for file in (svg := tmp_path / "a.svg"), (pdf := tmp_path / "a.pdf"):
        source = guided(
            layer("water", (box(20, 150, 220, 240), {"name": "The Pond"})),
            layer("buildings", box(30, 30, 90, 70)),
            layer("trees", Point(150, 100)),
            pixels=with_alpha(SCENE),
        )
        style = load_style(name).but(labels="on", treatment="photo")
        run_design(Job(EngineRequest(style, "cpu"), file), source, open_engine)
    assert {"Ground", "Water", "Ink lines", "Trees", "Roofs", "Names"} <= set(layers(svg))
    assert (pdf_layers(pdf), texts(svg)) == (list(layers(svg)), ["The Pond"])
