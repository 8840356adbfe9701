import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

from geotoon.stylize.engines.contract import EngineRequest, Tile
from geotoon.stylize.engines.diffusion import DiffusionEngine, describe_devices, method, networks
from geotoon.stylize.engines.diffusion.backends import cuda, tuned, vae
from geotoon.stylize.engines.diffusion.models import prompts
from geotoon.stylize.errors import Cancelled, EngineError
from geotoon.stylize.styles import load_style
from geotoon.tests.diffusion.helpers import (
    FLOAT32,
    as_image,
    decibels,
    grainy,
    largest_difference,
    noise,
    paint,
    start,
)

HALF = replace(FLOAT32, storage=torch.float16, dtype=torch.float16)


@pytest.fixture
def evaluations(monkeypatch):
    """Lists the input of every evaluation, and lets `fault` spoil its result."""
    predict = tuned._predict

    class Evaluations(list):
        fault = staticmethod(lambda result: result)

    def watched(unet, controlnet, blocks, x, *others):
        seen.append(x)
        return seen.fault(predict(unet, controlnet, blocks, x, *others))

    seen = Evaluations()
    monkeypatch.setattr(tuned, "_predict", watched)
    return seen


@pytest.mark.parametrize("size", [(1, 1), (1, 200), (63, 65), (7, 769)])
@pytest.mark.parametrize("preset", ["paper", "fast"])
def test_any_size(style, size, preset):
    engine = DiffusionEngine(EngineRequest(style.but(preset=preset, colour_fidelity=0.5), "cpu"))
    drawn = engine.paint(Tile(noise(*size)))
    assert (drawn.shape, drawn.dtype) == ((*size, 3), np.uint8)


def test_a_tile_does_not_depend_on_what_came_before(style):
    networks.unload()
    engine = start(style)
    first = engine.paint(Tile(noise()))
    for other in (style.but(strength=2), style.but(loras=[]), style.but(prompt="else")):
        assert not np.array_equal(paint(other), first)
        engine.paint(Tile(noise(seed=1)))
        assert np.array_equal(engine.paint(Tile(noise())), first)


def test_engines_can_share_the_networks_from_several_threads(style):
    engines = [start(style), start(style.but(strength=0))]
    expected = [engine.paint(Tile(noise())) for engine in engines]
    with ThreadPoolExecutor(4) as pool:
        drawn = list(pool.map(lambda engine: engine.paint(Tile(noise())), engines * 3))
    assert np.array_equal(drawn, expected * 3)


def test_the_networks_stay_warm_when_a_setting_changes(style):
    def stages(style):
        seen = set()
        start(style, report=lambda stage, _: seen.add(stage)).close()
        return seen

    networks.unload()
    assert stages(style) == {networks.LOADING}
    assert not stages(style.but(strength=0.5, steps=3, preset="fast", prompt="other", loras=[]))


def test_what_lies_under_nodata_is_never_seen(style):
    pixels = noise()
    pixels[:, 40:, 3] = 0
    other = pixels.copy()
    other[:, 40:, :3] = 0
    assert np.array_equal(paint(style, pixels), paint(style, other))


def test_progress_rises_to_one_with_every_evaluation(style, evaluations):
    fractions = []
    start(style).paint(Tile(noise(64, 1024)), lambda _, f: fractions.append(f))
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)
    assert len(set(fractions)) == len(evaluations) + 1


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, 20 + 20),
        ({"guidance": 5, "prompt": ""}, 20 + 20),
        ({"guidance": 5}, 20 + 2 * 20),
        ({"preset": "fast"}, 10 + 10),
    ],
    ids=str,
)
def test_no_evaluation_is_wasted(style, evaluations, changes, expected):
    paint(style.but(steps=20, **changes))
    assert len(evaluations) == expected


def test_a_few_step_lora_serves_the_fast_preset_only(style, evaluations):
    adapted = style.but(few_step_lora=style.loras[0].path, few_steps=4, strength=0)
    assert np.array_equal(paint(adapted), paint(style.but(strength=0)))
    fast = adapted.but(preset="fast", steps=8)
    assert np.array_equal(paint(fast), paint(style.but(preset="fast", steps=8)))
    evaluations.clear()
    paint(fast.but(steps=20))
    assert len(evaluations) == 10 + 4


@pytest.mark.parametrize("at", [0, 0.25, 0.75, 1])
def test_the_engine_is_whole_after_a_cancel(style, at):
    def cancel(stage, fraction):
        if fraction >= at:
            raise Cancelled("Cancelled.")

    engine = start(style)
    expected = engine.paint(Tile(noise()))
    with pytest.raises(Cancelled):
        engine.paint(Tile(noise()), cancel)
    assert np.array_equal(engine.paint(Tile(noise())), expected)


def test_loading_can_be_cancelled(style):
    def cancel(stage, fraction):
        if fraction > 0.3:
            raise Cancelled("Cancelled.")

    expected = paint(style)
    networks.unload()
    with pytest.raises(Cancelled):
        start(style, report=cancel)
    assert np.array_equal(paint(style), expected)


@pytest.mark.parametrize(
    "error",
    [torch.OutOfMemoryError("CUDA"), RuntimeError("MPS backend out of memory")],
    ids=["cuda", "mps"],
)
def test_batches_shrink_when_memory_runs_out(style, evaluations, error):
    def fault(result):
        if len(result) > 1:
            raise error
        return result

    style, pixels = style.but(steps=1), noise(64, 2304)
    expected, evaluations.fault = paint(style, pixels), fault
    engine = start(style, replace(FLOAT32, batch=4))
    evaluations.clear()
    assert np.array_equal(engine.paint(Tile(pixels)), expected)
    assert [len(x) for x in evaluations] == [4, 2, *[1] * 8]
    assert engine.runtime.batch == 1


def test_a_second_lane_starts_from_what_the_first_has_learnt(style, evaluations):
    evaluations.fault = lambda result: run_out() if len(result) > 1 else result
    engine, tile = start(style.but(steps=1), replace(FLOAT32, batch=2)), Tile(noise(64, 832))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(engine.paint, [tile, tile]))
    assert [len(x) for x in evaluations] == [2, *[1] * 8]


def test_a_failed_decode_is_all_that_is_repeated(style, evaluations, monkeypatch):
    expected, decode = paint(style), vae.BandedVae.decode
    monkeypatch.setattr(
        vae.BandedVae, "decode", lambda v, x: run_out() if v.runtime.band > 2**21 else decode(v, x)
    )
    runtime = replace(FLOAT32, batch=4, band=2**25)
    engine = start(style, runtime)
    evaluations.clear()
    assert largest_difference(engine.paint(Tile(noise())), expected) <= 1
    assert len(evaluations) == 2 * style.steps
    assert engine.runtime == replace(runtime, band=2**21, largest_map=2**27)


def test_a_tile_is_drawn_alike_alone_and_in_a_mosaic_and_as_the_model_drew_it(style, monkeypatch):
    """Flat blue and pure white, over mottled brown."""
    fill = np.full((64, 1344, 3), (40, 90, 200), np.uint8)
    fill[:, 700:] = 255
    monkeypatch.setattr(method, "cartoon", lambda *arguments: as_image(fill))
    source = grainy(np.full(fill.shape, (120.0, 95, 60)), 25)
    for megapixels, x in ((0.08, 0), (50, 0), (50, 1216)):
        engine = DiffusionEngine(EngineRequest(style, megapixels=megapixels), runtime=FLOAT32)
        assert np.array_equal(engine.paint(Tile(source, x=x)), fill)


def run_out(*arguments):
    raise torch.OutOfMemoryError("CUDA out of memory.")


def test_memory_that_never_suffices_is_explained(style, evaluations):
    evaluations.fault = run_out
    with pytest.raises(EngineError, match=r"too little free memory.*Close other programs"):
        paint(style, runtime=replace(FLOAT32, batch=4, band=2**25))


def test_weights_that_do_not_fit_are_explained(style, monkeypatch):
    networks.unload()
    monkeypatch.setattr(networks, "_placed", run_out)
    with pytest.raises(EngineError, match="too little free memory"):
        start(style)


def test_a_tuned_step_that_fails_is_taken_by_the_plain_backend(style, evaluations, caplog):
    expected, engine = paint(style), start(style)
    evaluations.fault = lambda result: result.view(7) if len(evaluations) == 6 else result
    assert largest_difference(engine.paint(Tile(noise())), expected) <= 1
    assert (engine.runtime, len(evaluations)) == (replace(FLOAT32, tuned=False), 6)
    assert "The tuned path failed (RuntimeError: shape" in caplog.text


def test_a_fault_in_both_backends_is_not_taken_for_lack_of_memory(style, monkeypatch):
    monkeypatch.setattr(torch.nn.functional, "layer_norm", lambda x, *others: x.view(7))
    monkeypatch.setattr(
        prompts.TextEncoders, "encode", lambda *_, **__: prompts.Text(torch.ones(77, 24))
    )
    with pytest.raises(RuntimeError, match="shape"):
        paint(style)


def test_float16_agrees_with_float32(style):
    assert decibels(paint(style, runtime=HALF), paint(style)) > 40


def test_an_overflow_is_drawn_again_in_float32(style, evaluations):
    engine = start(style, HALF)
    before = engine.paint(Tile(noise()))
    evaluations.fault = lambda result: result * 1e6 / 1e6 if result.itemsize == 2 else result
    assert decibels(engine.paint(Tile(noise())), before) > 40
    assert evaluations[-1].dtype == torch.float32
    del evaluations.fault
    assert np.array_equal(engine.paint(Tile(noise())), before)


def test_an_overflow_in_the_vae_leaves_the_unet_in_float16(style, evaluations, monkeypatch):
    decode = vae.BandedVae.decode
    monkeypatch.setattr(vae.BandedVae, "decode", lambda self, x: decode(self, x * 1e6 / 1e6))
    drawn = paint(style, runtime=HALF)
    assert {x.dtype for x in evaluations} == {torch.float16}
    assert decibels(drawn, paint(style)) > 40


def test_values_that_are_not_finite_are_never_returned(style, evaluations):
    evaluations.fault = lambda result: result * torch.nan
    with pytest.raises(EngineError, match="not finite, even in float32"):
        paint(style, runtime=HALF)


@pytest.fixture
def compile_with(monkeypatch, tmp_path):
    """Swaps the compiler's back end, so that tracing is tested without Triton."""
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    blocks = cuda.compiled_blocks
    yield lambda backend: monkeypatch.setattr(cuda, "compiled_blocks", lambda: blocks(backend))
    torch.compiler.reset()


def test_the_blocks_trace_whole_and_once_for_each_shape(style, compile_with):
    graphs = []
    compile_with(lambda graph, inputs: graphs.append(graph) or graph.forward)
    style, pixels = style.but(steps=1), noise(768, 768)
    engine = start(style, replace(FLOAT32, compiled=True, least_head=16))
    engine.paint(Tile(noise()))
    assert not graphs
    assert largest_difference(engine.paint(Tile(pixels)), paint(style, pixels)) <= 1
    assert engine.runtime.compiled
    # The networks have 14 + 6 residual blocks and 10 + 4 transformers.
    assert 0 < len(graphs) < 20


def test_a_broken_compiler_is_done_without(style, compile_with):
    def broken(graph, inputs):
        raise OSError("no C compiler")

    compile_with(broken)
    engine = start(style.but(steps=1), replace(FLOAT32, compiled=True))
    pixels = noise(768, 768)
    assert np.array_equal(engine.paint(Tile(pixels)), paint(style.but(steps=1), pixels))
    assert engine.runtime == FLOAT32


def test_an_ink_style_is_refused():
    with pytest.raises(EngineError, match="not a diffusion style"):
        start(load_style("comic"))


def test_the_engine_and_the_doctor_name_the_same_device(style):
    described = json.loads(json.dumps(describe_devices()))
    assert described["torch"] == torch.__version__
    assert DiffusionEngine(EngineRequest(style)).info.device.startswith(described["device"])
