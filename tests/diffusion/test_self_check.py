"""The comparison of the two backends on a device's first use, and what follows from it."""

import argparse
import re
from dataclasses import replace
from types import SimpleNamespace

import diffusers
import numpy as np
import pytest
import torch

from geotoon.cli import doctor
from geotoon.stylize.engines.contract import EngineRequest, Tile
from geotoon.stylize.engines.diffusion import (
    DiffusionEngine,
    diffusion_engine,
    self_check,
    verdicts,
)
from geotoon.stylize.engines.diffusion.backends import layers, plain, tuned, vae
from geotoon.stylize.errors import EngineError
from geotoon.tests.diffusion.helpers import FLOAT32, noise, paint
from geotoon.tests.diffusion.recorded_graphs import graphs_on_the_cpu

pytestmark = pytest.mark.usefixtures("unchecked")


@pytest.fixture(autouse=True)
def device(monkeypatch):
    """A device on which a plain step takes a second, and a tuned one `device.seconds`."""
    device = SimpleNamespace(runtime=FLOAT32, seconds=0.5, now=0)

    def timed(kind, seconds):
        def denoiser(*arguments, original=kind.denoiser):
            denoise = original(*arguments)

            def step(*inputs):
                device.now += seconds()
                return denoise(*inputs)

            return step

        monkeypatch.setattr(kind, "denoiser", denoiser)

    timed(plain.PlainBackend, lambda: 1)
    timed(tuned.TunedBackend, lambda: device.seconds)
    monkeypatch.setattr(self_check, "time", SimpleNamespace(perf_counter=lambda: device.now))
    monkeypatch.setattr(diffusion_engine, "choose_runtime", lambda name: device.runtime)
    return device


def opened(style):
    """An engine, and whether it ran the check."""
    stages = set()
    engine = DiffusionEngine(EngineRequest(style), lambda stage, _: stages.add(stage))
    return engine, diffusion_engine.CHECKING in stages


def broken(*arguments, **options):
    raise OSError("no C compiler")


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16], ids=str)
def test_a_sound_backend_passes_in_every_precision(style, device, dtype, caplog):
    device.runtime = replace(FLOAT32, storage=dtype, dtype=dtype, batch=2)
    engine, checked = opened(style)
    assert (checked, engine.runtime, caplog.text) == (True, device.runtime, "")


def test_a_verdict_holds_for_one_device_and_one_set_of_versions(style, device, monkeypatch):
    assert [opened(style)[1], opened(style.but(strength=0.5, preset="fast"))[1]] == [True, False]
    device.runtime = replace(FLOAT32, least_head=16)
    assert opened(style)[1]
    monkeypatch.setattr(diffusers, "__version__", "99")
    assert not verdicts.remembered()
    assert opened(style)[1]


@pytest.mark.parametrize("content", ["", "[]", '{"device": "", "trials": [{"part": 1}]}'])
def test_a_damaged_verdict_is_measured_again(style, tmp_path, content):
    opened(style)
    (file,) = tmp_path.glob("torch/*/*.json")
    file.write_text(content)
    assert [opened(style)[1], opened(style)[1]] == [True, False]


def test_a_cache_that_cannot_be_written_does_not_stop_a_job(style, tmp_path):
    (tmp_path / "torch").touch()
    assert [opened(style)[1], opened(style)[1]] == [True, True]


@pytest.mark.parametrize(
    ("owner", "name", "fault", "finding", "suffix"),
    [
        (layers, "_cross_attention", lambda a, x, p: 0 * x, "wrong", "plain backend"),
        (layers.TorchOps, "geglu", broken, "failed (OSError: no C compiler)", "plain backend"),
        (layers, "layer_norm", lambda layer, x: x * torch.nan, "wrong", "plain backend"),
        (vae.BandedVae, "_attention", lambda self, a, x: -x, "wrong", "plain VAE"),
        (layers, "unbiased_conv", None, "wrong", "plain backend"),
    ],
)
def test_a_faulty_backend_is_left_out_and_named(
    style, monkeypatch, caplog, owner, name, fault, finding, suffix
):
    original = getattr(owner, name)
    monkeypatch.setattr(owner, name, fault or (lambda layer, x: original(layer, x.roll(1, 3))))
    for _ in ("checked", "remembered"):
        caplog.clear()
        engine, _ = opened(style)
        assert engine.info.device == f"cpu, float32, {suffix}"
        assert finding in caplog.text
    drawn = engine.paint(Tile(noise()))
    monkeypatch.undo()
    assert np.abs(drawn.astype(int) - paint(style)).max() <= 1


@pytest.mark.parametrize(("seconds", "kept"), [(1.05, True), (1.5, False)])
def test_a_slower_backend_is_left_out(style, device, seconds, kept):
    device.seconds = seconds
    assert opened(style)[0].runtime == replace(FLOAT32, tuned=kept)


def test_a_busy_moment_is_not_taken_for_slowness(style, device, monkeypatch):
    times = iter([0.02, 0.1] * 6 + [0.02, 0.01])
    monkeypatch.setattr(self_check, "_seconds", lambda run: next(times))
    assert opened(style)[0].runtime.tuned
    assert "speed ratio 2.00" in verdicts.remembered()[0]


def test_kernels_that_cannot_run_cost_only_themselves(style, device, monkeypatch, caplog):
    monkeypatch.setattr(tuned, "_ops", lambda r: broken() if r.kernels else layers.TorchOps())
    device.runtime = replace(FLOAT32, kernels=True)
    assert opened(style)[0].runtime == FLOAT32
    assert "tuned UNet with Triton kernels: failed" in caplog.text


@pytest.mark.parametrize("stale", [False, True])
def test_a_graph_that_replays_old_inputs_is_caught(style, device, stale):
    device.runtime = replace(FLOAT32, graphs=True)
    with graphs_on_the_cpu(stale):
        assert opened(style)[0].runtime.tuned != stale


def test_running_out_of_memory_is_no_verdict(style, monkeypatch):
    def run_out(*arguments):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    monkeypatch.setattr(layers.TorchOps, "geglu", run_out)
    with pytest.raises(EngineError, match="too little free memory"):
        opened(style)
    assert not verdicts.remembered()


def test_the_doctor_checks_afresh_and_prints_the_error_and_the_ratio(
    style, models, device, capsys, monkeypatch
):
    def check_one_tile(style, name):
        opened(style)
        raise EngineError("Random weights draw no likeness.")

    device.seconds = 2
    opened(style)
    device.seconds, parser = 0.25, argparse.ArgumentParser()
    monkeypatch.setattr(doctor, "check_one_tile", check_one_tile)
    doctor.add_arguments(parser)
    with pytest.raises(EngineError, match="likeness"):
        doctor.run(parser.parse_args(["--style", str(models / "style.json")]))
    printed = capsys.readouterr().out
    assert re.search(r"UNet: error \d\.\de-0[5-8] .*speed ratio 4.00 to plain, passed", printed)
    assert "slower" not in printed
