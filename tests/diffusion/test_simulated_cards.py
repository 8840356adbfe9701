"""Whole jobs at full size, file to GeoTIFF, on fake CUDA tensors. `make test-cuda-sim` runs all."""

import sys
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import rasterio
import torch

if sys.platform != "linux" or torch.cuda.is_available():
    pytest.skip("cards are simulated on Linux, where there is none", allow_module_level=True)

from geotoon import api
from geotoon.benchmarks.diffusion_traffic import count, stock_backend
from geotoon.benchmarks.fake_tensors import CardFault
from geotoon.benchmarks.random_models import FULL, SMALL_XL, build, write_hollow, write_models
from geotoon.benchmarks.simulated_card import Card, Simulation
from geotoon.cli.doctor import SAMPLE
from geotoon.files import read_picture
from geotoon.stylize.engines.contract import EngineRequest, Tile
from geotoon.stylize.engines.diffusion import DiffusionEngine, method, networks, self_check
from geotoon.stylize.engines.diffusion.backends import cuda, layers
from geotoon.stylize.engines.diffusion.backends.tuned import TunedBackend
from geotoon.stylize.engines.diffusion.backends.vae import BandedVae
from geotoon.stylize.engines.diffusion.devices import GIB, choose_runtime
from geotoon.stylize.engines.diffusion.models.model_files import locate_networks
from geotoon.stylize.errors import EngineError
from geotoon.stylize.progress import quiet
from geotoon.stylize.styles import load_style
from geotoon.tests.diffusion.helpers import noise, start

pytestmark = pytest.mark.cuda_sim
long = pytest.mark.cuda_sim_long

CARDS = {
    card.name: card
    for card in (
        Card("GTX 1650", (7, 5), 4, 3.5),
        Card("GTX 1050 Ti", (6, 1), 4, 3.0),
        Card("RTX 3050", (8, 6), 4, 3.5),
        Card("GTX 1660", (7, 5), 6, 5.5),
        Card("RTX 2060", (7, 5), 6, 5.0),
        Card("RTX 5060", (12, 0), 8, 7.0),
        Card("RTX 3060", (8, 6), 12, 11.5),
        Card("RTX 4090", (8, 9), 24, 23.0),
    )
}


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    """One step each way. Its few-step adapter changes every layer, as Hyper-SD nearly does."""
    folder, shapes = tmp_path_factory.mktemp("full"), {}
    for name, weight in build(FULL)["unet"].named_parameters():
        if weight.ndim > 1:
            key = "lora_unet_" + name.removesuffix(".weight").replace(".", "_")
            shapes[f"{key}.lora_down.weight"] = torch.Size([8, *weight.shape[1:]])
            shapes[f"{key}.lora_up.weight"] = torch.Size([len(weight), 8])
    write_hollow(shapes, adapter := folder / "adapter.safetensors")
    style = load_style(write_models(folder, FULL._replace(text_layers=1), hollow=True))
    return style.but(steps=1, few_steps=1, few_step_lora=str(adapter), colour_fidelity=0.5)


@pytest.fixture
def simulate(monkeypatch):
    """Installs a card, whose clock counts launches, and lists the method's steps in `steps`."""

    @contextmanager
    def simulate(card):
        with Simulation(card).installed() as simulation:
            clock = SimpleNamespace(perf_counter=lambda: simulation.launches / 1000)
            monkeypatch.setattr(self_check, "time", clock)
            simulation.steps, step = [], method.multidiffusion
            monkeypatch.setattr(
                method, "multidiffusion", lambda *a: simulation.steps.append(a[2]) or step(*a)
            )
            yield simulation

    return simulate


def run_job(card, style, folder, width, height):
    """Return the engine, and the result's tags."""
    engines = []

    class Engine(DiffusionEngine):
        def __init__(self, *arguments):
            with card.thread():
                super().__init__(*arguments)
            engines.append(self)
            self.planned = self.runtime

        def paint(self, *arguments):
            with card.thread():
                return super().paint(*arguments)

    place = {"crs": "EPSG:3857", "transform": rasterio.Affine(1, 0, 1000, 0, -1, 1000)}
    with rasterio.open(
        folder / "in.tif", "w", "GTiff", width, height, 3, dtype="uint8", **place
    ) as f:
        f.write(np.tile(read_picture(SAMPLE), (2, 2, 1))[:height, :width].transpose(2, 0, 1)[:3])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("geotoon.stylize.engines.diffusion.DiffusionEngine", Engine)
        api.stylize_file(folder / "in.tif", folder / "out.tif", style, device="cuda")
    with rasterio.open(folder / "out.tif") as result:
        assert (result.shape, result.transform) == ((height, width), place["transform"])
        assert (result.read()[:3] == 128).all()
        return engines[0], result.tags()


def check_job(simulate, style, folder, name, size, tiles):
    with simulate(CARDS[name]) as card:
        engine, tags = run_job(card, style, folder, *size)
    print(f"{name}: {card.memory.peak / GIB:.2f} GiB at most, with {engine.runtime!r}")
    assert (card.memory.refusals, engine.runtime) == (0, engine.planned)
    assert len(card.steps) == 2 * tiles
    assert name in tags["GEOTOON_DEVICE"]
    assert card.share * card.card.gib < card.card.free_gib
    assert bool(card.replays) == engine.runtime.graphs
    return engine.runtime


def test_a_card_of_four_gigabytes_draws_the_largest_tile(simulate, full, tmp_path):
    runtime = check_job(simulate, full, tmp_path, "RTX 3050", (1344, 1344), tiles=1)
    assert runtime.tuned and runtime.tuned_vae and runtime.kernels


@long
@pytest.mark.parametrize(
    ("name", "preset"),
    [
        *((name, "paper") for name in CARDS),
        *((name, "fast") for name in ("GTX 1650", "RTX 3050", "GTX 1660", "RTX 2060")),
    ],
)
def test_every_shape_of_tile_fits_as_planned(simulate, full, tmp_path, name, preset):
    side = {"paper": 1600, "fast": 1200}[preset]
    runtime = check_job(
        simulate, full.but(preset=preset, guidance=2), tmp_path, name, (side, side), tiles=4
    )
    assert runtime.dtype == (torch.float32 if "GTX" in name else torch.float16)
    assert runtime.tuned and runtime.tuned_vae
    assert runtime.kernels == (CARDS[name].capability >= (7, 5))
    assert runtime.graphs or CARDS[name].gib == 4


@long
@pytest.mark.parametrize("name", ["GTX 1650", "RTX 3060"])
def test_a_job_fits_on_the_plain_backend_when_the_tuned_one_fails(
    simulate, full, tmp_path, monkeypatch, unchecked, name
):
    monkeypatch.delattr(layers, "tokens")
    monkeypatch.delattr(BandedVae, "encode")
    with simulate(CARDS[name]) as card:
        _, tags = run_job(card, full, tmp_path, 1344, 1344)
    assert tags["GEOTOON_DEVICE"].endswith("plain backend, plain VAE")
    assert len(card.steps) == 2


@long
def test_a_decode_that_loses_its_memory_is_all_that_is_repeated(
    simulate, full, tmp_path, monkeypatch
):
    decode = BandedVae.decode

    def crowded(vae, x):
        if x.shape[2] > 64:
            card.set_free(int(4.2 * GIB))
        return decode(vae, x)

    monkeypatch.setattr(BandedVae, "decode", crowded)
    with simulate(CARDS["RTX 5060"]) as card:
        engine, _ = run_job(card, full, tmp_path, 1344, 1344)
    changed = {
        key for key, value in vars(engine.runtime).items() if value != vars(engine.planned)[key]
    }
    assert card.memory.refusals
    assert (changed, len(card.steps)) == ({"band", "largest_map"}, 2)


@long
def test_a_card_that_fills_up_between_tiles_sheds_all_that_it_can(simulate, full):
    with simulate(CARDS["RTX 3060"]) as card, card.thread():
        engine, tile = DiffusionEngine(EngineRequest(full, "cuda")), Tile(noise(832, 832))
        engine.paint(tile)
        card.set_free(int(2.6 * GIB))
        networks.release_memory()
        engine.paint(tile)
    assert (engine.runtime.streamed, engine.runtime.tuned, len(card.steps)) == (True, True, 4)


def test_a_card_that_is_too_small_is_refused_before_any_weight_is_sought(simulate, full, tmp_path):
    (tmp_path / "unet").mkdir()
    (tmp_path / "unet/config.json").symlink_to(f"{full.base.path}/unet/config.json")
    with simulate(Card("GT 1030", (6, 1), 2, 1.7)) as card, card.thread():
        with pytest.raises(EngineError, match=r"needs \d\.\d GiB, and 1\.6 is free"):
            DiffusionEngine(EngineRequest(full.but(base=str(tmp_path)), "cuda"))
        assert card.memory.peak == 0


def test_sdxl_draws_on_a_card(simulate, tmp_path):
    xl = load_style(write_models(tmp_path, SMALL_XL)).but(steps=1, guidance=2)
    with simulate(CARDS["GTX 1660"]) as card:
        engine, tags = run_job(card, xl, tmp_path, 1100, 200)
    assert tags["GEOTOON_DEVICE"].endswith("float32, plain backend")
    assert (engine.runtime, len(card.steps)) == (engine.planned, 2)


def test_a_graph_is_not_replayed_on_weights_that_have_moved(simulate, style, monkeypatch):
    def move_and_draw():
        with simulate(CARDS["RTX 3060"]) as card, card.thread():
            for streamed in (False, True, False):
                runtime = replace(choose_runtime("cuda"), streamed=streamed, graphs=not streamed)
                start(style.but(steps=1), runtime).paint(Tile(noise()))

    move_and_draw()
    monkeypatch.setattr(TunedBackend, "follow_controlnet", lambda backend: None)
    with pytest.raises(CardFault, match="freed"):
        move_and_draw()


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (lambda x: x + torch.ones(4), "mixes devices"),
        (lambda x: x * float(x.sum()), "during the capture"),
        (lambda x: x + torch.ones(4).to(x), "during the capture"),
    ],
)
def test_the_simulation_refuses_what_a_card_would(simulate, work, message):
    with (
        simulate(CARDS["RTX 3050"]) as card,
        card.thread(),
        pytest.raises(CardFault, match=message),
    ):
        cuda.Graphs().run("work", work, torch.ones(4, device="cuda"))


def test_the_simulation_runs_out_of_memory_and_gets_it_back(simulate):
    with simulate(CARDS["RTX 3050"]) as card, card.thread():
        held = torch.empty(2 * GIB, dtype=torch.uint8, device="cuda")
        with pytest.raises(torch.OutOfMemoryError):
            held + 1
        del held
        torch.empty(3 * GIB, dtype=torch.uint8, device="cuda")
        assert (card.memory.refusals, card.memory.peak) == (1, 3 * GIB)


def test_the_kernels_cut_a_steps_launches_and_bytes(simulate, full):
    files = locate_networks(full, quiet)
    with simulate(CARDS["RTX 4090"]) as card, card.thread(), torch.no_grad():
        runtime = replace(choose_runtime("cuda"), graphs=False)
        stock = count(card, stock_backend(files, runtime), runtime, 4, 96)
        tuned = count(card, networks.Networks(files, runtime, quiet).tuned, runtime, 4, 96)
    for (stock_launches, stock_bytes), (launches, moved) in zip(stock[:2], tuned[:2]):
        assert stock_launches / launches > 1.7
        assert stock_bytes / moved > 1.4
