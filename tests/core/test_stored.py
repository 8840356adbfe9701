"""What earlier releases stored still opens. These examples are never edited, only added to."""

import sqlite3
from contextlib import closing

import numpy as np

from geotoon.api import stylize_array
from geotoon.stylize.analysis.measurements import Measurements
from geotoon.stylize.pipeline.store import TileStore
from geotoon.stylize.raster.grid import Window
from geotoon.stylize.styles import load_style
from support.pictures import ROOT

STORED = ROOT / "tests" / "stored"


def test_an_ink_style():
    style = load_style(STORED / "ink-style-1.json")
    assert (style.detail, style.outline, style.colour, style.ink) == (0.7, 0.4, 0.3, "#10306b")
    assert style.palette == ("#10306b", "#dcebff")


def test_a_diffusion_style():
    style = load_style(STORED / "diffusion-style-1.json")
    assert (style.base.path, style.base.revision) == ("owner/base", "abc123")
    assert [(lora.path, lora.weight) for lora in style.loras] == [
        (str(STORED / "gouache.safetensors"), 0.8)
    ]
    assert (style.prompt, style.steps, style.preset) == ("gouache style", 12, "fast")


def test_unfinished_tiles(tmp_path):
    with closing(sqlite3.connect(tmp_path / "tiles")) as database:
        database.executescript((STORED / "tiles-1.sql").read_text())
    with closing(TileStore(tmp_path / "tiles")) as store:
        assert store.has(window := Window(64, 0, 2, 1), "abc")
        assert store.get(window).tolist() == [[[1, 2, 3, 255], [4, 5, 6, 255]]]


def test_a_baked_style_draws_what_it_drew():
    ramp = np.arange(8 * 8 * 3, dtype=np.uint8).reshape(8, 8, 3)
    drawn = stylize_array(ramp, STORED / "baked-style-1.json", treatment="photo")
    np.testing.assert_allclose(drawn[3, 3:5], [[71, 92, 116], [73, 93, 118]], atol=1)


def test_an_illustrator_style():
    style = load_style(STORED / "illustrator-style-1.json")
    assert (style.boldness, style.recogniser, style.view) == (1.5, "fine", "oblique")


def test_measurements():
    measured = Measurements.from_json((STORED / "measurements-1.json").read_text(), "a.tif")
    assert (measured.tone.gamma, measured.boldness, measured.value_range) == (0.8, 4, (100, 2000))
