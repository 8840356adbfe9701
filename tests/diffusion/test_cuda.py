"""The tuned path on a real GPU, against float32 on the CPU."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

from geotoon.benchmarks.random_models import FULL, write_models
from geotoon.stylize.engines.contract import EngineRequest, Tile
from geotoon.stylize.engines.diffusion import DiffusionEngine, networks, verdicts
from geotoon.stylize.engines.diffusion.backends import cuda
from geotoon.stylize.engines.diffusion.devices import GIB, choose_runtime
from geotoon.stylize.styles import load_style
from geotoon.tests.diffusion.helpers import decibels, noise, paint, start, town

pytestmark = [
    pytest.mark.cuda,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no NVIDIA GPU"),
]

TUNINGS = [
    {},
    {"graphs": False},
    {"kernels": False},
    {"tuned": False, "tuned_vae": False},
    {"batch": 1, "offload": True, "band": 2**20, "largest_map": 2**20},
    {"streamed": True, "graphs": False},
    {"dtype": torch.float32},
    {"least_head": 64},
    pytest.param(
        {"compiled": True}, marks=pytest.mark.skipif(not cuda.has_triton(), reason="no Triton")
    ),
]


@pytest.mark.parametrize("tuning", TUNINGS, ids=str)
def test_random_networks_agree_with_the_cpu(style, tuning):
    pixels, runtime = noise(832, 832), replace(choose_runtime("cuda"), **tuning)
    engine = start(style, runtime)
    assert decibels(engine.paint(Tile(pixels)), paint(style, pixels)) > 40
    assert engine.runtime == runtime


def test_trained_networks_agree_with_the_cpu(trained_style):
    style, pixels = load_style(trained_style), town(512, 1024)
    assert decibels(paint(style, pixels, choose_runtime("cuda")), paint(style, pixels)) > 40


def test_graphs_follow_every_change_of_tile_setting_and_thread(style):
    runtime = choose_runtime("cuda")
    styles = [style, style.but(strength=2, control_weight=0.2), style.but(prompt="a", guidance=2)]
    cases = [(s, noise(64, 64 * (1 + n % 5), n)) for n, s in enumerate(styles * 5)]
    expected = [paint(*case, replace(runtime, graphs=False)) for case in cases]
    with ThreadPoolExecutor(2) as pool:
        drawn = list(pool.map(lambda case: paint(*case, runtime), cases))
    assert min(map(decibels, drawn, expected)) > 50
    assert np.array_equal(paint(*cases[0], runtime), drawn[0])


def test_a_replay_reads_new_inputs_and_keeps_old_results():
    graphs, x = cuda.Graphs(), torch.arange(4.0, device="cuda")
    results = [graphs.run("square", torch.square, x + n) for n in range(3)]
    assert all(torch.equal(result, (x + n) ** 2) for n, result in enumerate(results))


@pytest.mark.slow
def test_the_largest_tile_fits_in_five_and_a_half_gibibytes(tmp_path):
    style = load_style(write_models(tmp_path, FULL)).but(steps=2)
    networks.unload()
    total = torch.cuda.get_device_properties(0).total_memory
    torch.cuda.set_per_process_memory_fraction(min(5.5 * GIB / total, 1.0))
    try:
        engine = DiffusionEngine(EngineRequest(style, "cuda", megapixels=4))
        planned, drawn = engine.runtime, engine.paint(Tile(noise(1344, 1344)))
        assert engine.runtime == planned
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
        networks.unload()
    plain = replace(planned, tuned=False, batch=1)
    assert drawn.std() > 5
    assert decibels(drawn, paint(style, noise(1344, 1344), plain)) > 35


def test_the_self_check_passes(style, unchecked):
    engine = DiffusionEngine(EngineRequest(style, "cuda"))
    assert engine.runtime.tuned and engine.runtime.tuned_vae, verdicts.remembered()
    assert engine.runtime.kernels == choose_runtime("cuda").kernels, verdicts.remembered()
