import numpy as np
import pytest

from geotoon.stylize.analysis.measurements import Measurements
from geotoon.stylize.analysis.tone import Tone
from geotoon.stylize.engines.contract import EngineRequest
from geotoon.stylize.engines.registry import needs_torch
from geotoon.stylize.errors import SourceError
from geotoon.stylize.pipeline.loop import Drawing
from geotoon.stylize.pipeline.source import ArraySource, check_size
from geotoon.stylize.raster.grid import Layout
from geotoon.stylize.raster.resampling import pixel_aspect
from geotoon.stylize.styles import DiffusionStyle, load_style
from geotoon.tests.baked.helpers import write_baked_style
from support.pictures import FEATHERED, HARD, WIDTHS, Plain, disc, draw, noise, span


@pytest.mark.parametrize("layout", [HARD, FEATHERED])
@pytest.mark.parametrize("width", WIDTHS)
def test_an_engine_that_changes_nothing_returns_the_source(layout, width):
    pixels = noise(width, 1400)
    assert np.array_equal(draw(pixels, Plain(layout, lanes=2)), pixels)


def test_a_tone_that_drifts_per_tile_leaves_no_step():
    drifting = Plain(FEATHERED, lambda tile: tile.pixels[..., :3] + np.uint8(40 * (tile.x > 0)))
    row = draw(np.full((8, 2500, 4), (100, 100, 100, 255), np.uint8), drifting)[4, :, 0]
    assert (row[0], row[-1]) == (100, 140)
    assert np.abs(np.diff(row.astype(int))).max() == 1


def test_nodata_stays_transparent_and_empty_windows_cost_nothing():
    pixels, engine = noise(4000, 50), Plain()
    pixels[:, 900:] = 0
    pixels[:5, :5] = (0, 0, 0, 255)
    pixels[10:20, 10:20, 3] = 77
    assert np.array_equal(draw(pixels, engine), pixels)
    assert len(engine.tiles) == 1


def test_all_nodata_is_refused_before_an_engine_starts():
    engine = Plain()
    with pytest.raises(SourceError, match="every pixel in the area is nodata"):
        draw(np.zeros((10, 3000, 4), np.uint8), engine)
    assert not hasattr(engine, "request")


def test_every_tile_gets_the_same_tone():
    pixels, engine = noise(3000, 64), Plain()
    pixels[:, :1500, :3] //= 4
    draw(pixels, engine)
    assert len(engine.tiles) == 3
    assert len({tile.tone for tile in engine.tiles}) == 1


def test_reading_ahead_is_bounded():
    engine = Plain(lanes=2)
    drawing = Drawing(ArraySource(noise(40000, 4)), EngineRequest(load_style("comic")), engine.open)
    ahead = [len(engine.tiles) - done for done, _ in enumerate(drawing.tiles())]
    assert len(ahead) == 40
    assert max(ahead) <= 5


@pytest.mark.parametrize(
    ("treatment", "artwork", "ran"),
    [
        ("auto", True, "ink"),
        ("photo", True, "diffusion"),
        ("map", False, "ink"),
        ("auto", False, "diffusion"),
    ],
)
def test_flat_artwork_goes_to_ink_and_says_so(treatment, artwork, ran):
    engine, request = Plain(), EngineRequest(DiffusionStyle(name="Mine", treatment=treatment))
    drawing = Drawing(
        ArraySource(noise(8, 8)), request, engine.open, like=Measurements(Tone(artwork=artwork))
    )
    assert engine.request.style.engine == drawing.style.engine == ran
    assert ("ink engine" in "".join(drawing.notices)) == (ran == "ink")


def test_a_circle_at_60_degrees_north_reaches_the_engine_round():
    source, engine = ArraySource(disc(600, 300, 200, 100)), Plain()
    source.aspect = pixel_aspect((10, 1e-5, 0, 60, 0, -1e-5), 600, 300, degrees=True)
    result = draw(source, engine)
    assert span(engine.tiles[0].pixels) == pytest.approx((400, 400), abs=3)
    assert np.abs(result.astype(int) - source.pixels).mean() < 0.5


def test_a_stretched_job_of_several_windows_is_whole():
    source = ArraySource(np.full((1500, 40, 4), (9, 99, 199, 255), np.uint8))
    source.aspect = 1.7
    assert np.array_equal(draw(source, Plain(Layout(576, 64))), source.pixels)


def test_an_absurd_size_is_refused_with_a_resolution_that_fits():
    world = 40_075_016
    with pytest.raises(SourceError, match="past the limit") as refusal:
        check_size(world * 10, world * 10, 0.1, "m")
    size = float(str(refusal.value).split("or ")[1].split()[0])
    assert size == 130
    check_size(round(world / size), round(world / size))


@pytest.mark.parametrize(
    ("device", "megapixels", "gpu", "light"),
    [
        ("auto", 1, True, True),
        ("auto", 99, False, True),
        ("auto", 99, True, False),
        ("cpu", 99, True, True),
        ("cuda", 1, True, False),
    ],
)
def test_a_baked_style_needs_torch_only_where_a_gpu_pays(tmp_path, device, megapixels, gpu, light):
    request = EngineRequest(
        load_style(write_baked_style(tmp_path / "b.json")), device, "", megapixels
    )
    assert needs_torch(request, lambda: gpu) != light
