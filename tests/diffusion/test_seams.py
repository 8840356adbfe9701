"""Mosaics through the real job loop, on trained weights."""

import numpy as np
import pytest

from geotoon.scores import seam_ratio, tone_step
from geotoon.stylize.engines.contract import EngineRequest
from geotoon.stylize.engines.diffusion import DiffusionEngine
from geotoon.stylize.engines.diffusion.presets import plan_for
from geotoon.stylize.engines.diffusion.windows import starts
from geotoon.stylize.pipeline.loop import Drawing, draw_in_memory
from geotoon.stylize.pipeline.source import ArraySource
from geotoon.stylize.styles import load_style
from geotoon.tests.diffusion.helpers import grainy, largest_difference, town

HEIGHT, WIDTH = 256, 1984
SEA = (30.0, 70, 90)


def water():
    return grainy(np.full((HEIGHT, WIDTH, 3), SEA), 2)


def gradient():
    return grainy(np.tile(np.linspace((40, 70, 110), (200, 190, 150), WIDTH), (HEIGHT, 1, 1)), 1)


def fields():
    """Strips of crops that cross every border, so that any step there is the engine's."""
    crops = np.repeat([(90.0, 130, 60), (150, 135, 90), (60, 100, 50), (120, 100, 75)], 64, axis=0)
    return grainy(np.tile(crops[:, None], (1, WIDTH, 1)), 4)


def coast():
    pixels = water()
    pixels[:, 1536:] = town(HEIGHT, WIDTH - 1536)
    return pixels


@pytest.fixture(scope="module")
def trained(trained_style):
    return load_style(trained_style).but(treatment="photo", colour_fidelity=0, steps=8)


def mosaic(style, pixels):
    drawing = Drawing(ArraySource(pixels), EngineRequest(style), DiffusionEngine)
    return draw_in_memory(drawing)[..., :3]


def borders(style):
    """Where the first tile's windows begin and end, and where it hands over to the second."""
    plan = plan_for(style)
    size, overlap, feather = plan.layout.size, plan.layout.overlap, plan.layout.feather
    rims = [
        8 * (start + end) for start in starts(size // 8, plan.window) for end in (0, plan.window)
    ]
    middle = size - overlap // 2
    return [*rims[1:], size - overlap, middle - feather // 2, middle + feather // 2, middle]


@pytest.mark.parametrize("scene", ["water", "gradient", "fields", "rows", "fast"])
def test_no_border_shows(trained, scene):
    style = trained.but(preset="fast") if scene == "fast" else trained
    pixels = {"gradient": gradient, "fields": fields}.get(scene, water)()
    axes = (1, 0, 2) if scene == "rows" else (0, 1, 2)
    drawn = mosaic(style, pixels.transpose(axes).copy()).transpose(axes)
    ratio, step = (
        seam_ratio(drawn, borders(style), []),
        tone_step(pixels, drawn, borders(style), []),
    )
    print(f"{scene}: seam ratio {ratio:.2f}, tone step {step}")
    assert ratio <= 1.2
    assert step < 3 if scene != "gradient" else step is None


def test_a_town_has_no_steps_that_one_tile_would_not_have(trained):
    """Walls make steps of their own, so the measure is a tile that spans the border."""
    pixels, columns = town(HEIGHT, WIDTH), borders(trained)[-4:]
    left = columns[-1] - 384
    whole = np.pad(mosaic(trained, pixels[:, left : left + 768]), ((0, 0), (left, 0), (0, 0)))
    tiled = mosaic(trained, pixels)
    for x in columns:
        assert seam_ratio(tiled, [x], []) <= 1.2 * max(seam_ratio(whole, [x], []), 1)


def test_water_meets_a_town_without_a_step_and_keeps_what_a_preview_shows(trained):
    pixels = coast()
    preview, drawn = mosaic(trained, pixels[:, :1344]), mosaic(trained, pixels)
    assert largest_difference(drawn[:, :768], preview[:, :768]) == 0
    print("coast: tone step", step := tone_step(pixels, drawn, borders(trained)[-1:], []))
    assert step < 2
