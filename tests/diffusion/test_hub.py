"""Downloads, through the hub's own client, from a server on loopback."""

import threading
import time
from dataclasses import replace

import huggingface_hub
import numpy as np
import pytest
from huggingface_hub import constants, hf_api
from safetensors.torch import save_file

from geotoon.benchmarks.random_models import FULL, write_models
from geotoon.stylize.engines.contract import EngineRequest, Tile
from geotoon.stylize.engines.diffusion import DiffusionEngine, networks
from geotoon.stylize.errors import Cancelled, ModelError
from geotoon.stylize.styles import DiffusionStyle, builtin_styles, load_style
from geotoon.tests.diffusion import checkpoint_layouts as layouts
from geotoon.tests.diffusion.helpers import decibels, noise, paint, start
from geotoon.tests.diffusion.hub_server import BASE, BASE_FILES, FILM, TILE, Hub, published

BUILT_IN = [name for name in builtin_styles() if isinstance(load_style(name), DiffusionStyle)]


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def hub(monkeypatch, cache, models, tmp_path):
    with Hub() as hub:
        hub.repositories = published(models, tmp_path)
        hub.repositories["someone/lora"] = {"ink.safetensors": models / "lora.safetensors"}
        for name, value in {
            "ENDPOINT": hub.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": hub.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(cache),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "DOWNLOAD_CHUNK_SIZE": 2**16,
        }.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr(hf_api.api, "endpoint", hub.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        # The client sleeps between its attempts.
        monkeypatch.setattr(time, "sleep", lambda seconds: None)
        huggingface_hub.close_session()
        threading.Thread(target=hub.serve_forever, args=(0.01,)).start()
        yield hub
        hub.shutdown()
    huggingface_hub.close_session()


def stored(cache):
    return [path for path in cache.glob("models--*/**/*") if path.parent.name == "blobs"]


def test_every_built_in_model_states_its_licence_and_size():
    assert len(BUILT_IN) >= 4
    assert all(
        model.licence and model.megabytes for n in BUILT_IN for model in load_style(n).models
    )


@pytest.mark.parametrize("name", ["film-scenery", "painted-comic"])
def test_a_built_in_checkpoint_loads_from_the_oldest_layout(hub, style, name):
    built_in = load_style(name).but(steps=2)
    local = replace(built_in, base=style.base, controlnet=style.controlnet)
    assert np.array_equal(paint(built_in), paint(local))
    assert {sent.rsplit("/", 1)[0] for sent in hub.sent if sent.endswith(".bin")} == {
        TILE,
        *(f"{FILM}/{part}" for part in ("unet", "vae", "text_encoder")),
    }
    assert all("OpenRAIL-M" in model.licence for model in built_in.models)


@pytest.mark.parametrize("name", ["cute-cartoon", "painted-anime"])
def test_a_built_in_style_fetches_what_it_needs_once(hub, style, name):
    built_in = load_style(name).but(steps=2)
    (lora,) = built_in.loras
    local = style.but(prompt=built_in.prompt, strength=lora.weight)
    assert np.array_equal(paint(built_in), paint(local))
    needed = [f"{BASE}/{file}" for file in BASE_FILES if file != "model_index.json"]
    needed += [f"{TILE}/config.json", f"{TILE}/diffusion_pytorch_model.bin"]
    assert sorted(hub.sent) == sorted([*needed, f"{lora.path}/{lora.file}"])

    hub.sent.clear()
    paint(built_in.but(preset="fast"))
    assert hub.sent == ["ByteDance/Hyper-SD/Hyper-SD15-4steps-lora.safetensors"]

    hub.requests.clear()
    networks.unload()
    assert start(built_in).info.fingerprint
    assert not hub.requests


def test_bare_ids_are_enough_and_work_offline_afterwards(hub, style, models, tmp_path):
    save_file(layouts.original_checkpoint(models / "base"), tmp_path / "all.safetensors")
    hub.repositories["someone/base"] = {"all.safetensors": tmp_path / "all.safetensors"}
    own = style.but(base="someone/base", loras=["someone/lora"])
    assert np.array_equal(paint(own), paint(style))
    assert not [name for name in hub.sent if name.startswith(BASE) and "safetensors" in name]
    hub.requests.clear()
    start(own)
    assert not hub.requests


def test_a_download_reports_its_bytes(hub, style):
    reports = []
    start(style.but(loras=["someone/lora"]), report=lambda *report: reports.append(report))
    shares = [f for stage, f in reports if stage == "Downloading someone/lora/ink.safetensors"]
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)
    assert len(set(shares)) > 2


@pytest.mark.parametrize("timeout", ["HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"])
def test_a_timeout_of_years_does_not_stop_a_download(hub, style, cache, monkeypatch, timeout):
    monkeypatch.setattr(constants, timeout, 10**10)
    start(style.but(loras=["someone/lora"]))
    assert list(cache.rglob("ink.safetensors"))


def test_a_cancelled_download_leaves_nothing(hub, style, cache):
    def cancel(stage, fraction):
        if fraction > 0:
            raise Cancelled("Cancelled.")

    with pytest.raises(Cancelled):
        start(style.but(loras=["someone/lora"]), report=cancel)
    assert hub.sent
    assert not stored(cache)


def test_a_cut_off_download_leaves_nothing_and_can_be_repeated(hub, style, cache, monkeypatch):
    monkeypatch.setattr(constants, "DOWNLOAD_CHUNK_SIZE", 2**24)
    hub.cut_off, own = True, style.but(loras=["someone/lora"])
    with pytest.raises(ModelError, match=r"Cannot download someone/lora.*try again"):
        start(own)
    assert not stored(cache)
    hub.cut_off = False
    assert np.array_equal(paint(own), paint(style))


@pytest.mark.parametrize("content", [b"", b"<html>Please log in</html>"])
def test_a_wrong_answer_is_not_kept(hub, style, cache, tmp_path, content):
    files, own = hub.repositories["someone/lora"], style.but(loras=["someone/lora"])
    real, files["ink.safetensors"] = files["ink.safetensors"], tmp_path / "answer"
    (tmp_path / "answer").write_bytes(content)
    with pytest.raises(ModelError, match="arrived empty or damaged"):
        start(own)
    assert not stored(cache)
    files["ink.safetensors"] = real
    assert np.array_equal(paint(own), paint(style))


@pytest.mark.parametrize(
    ("lora", "message"),
    [
        ("someone/missing", "neither a path that exists nor a public model"),
        ({"path": "someone/lora", "revision": "v9"}, 'no revision "v9"'),
        ({"path": "someone/lora", "file": "x.safetensors"}, "has no file x.safetensors"),
        ({"path": "someone/lora", "file": "../x.safetensors"}, "someone/lora"),
        ("someone/several", 'Set "file".*a.safetensors, b.safetensors'),
    ],
)
def test_a_wrong_name_is_explained(hub, style, lora, message):
    hub.repositories["someone/several"] = dict.fromkeys(["a.safetensors", "b.safetensors"])
    with pytest.raises(ModelError, match=message):
        start(style.but(loras=[lora]))


@pytest.mark.parametrize(("state", "message"), [("gated", "HF_TOKEN"), ("down", "connection")])
def test_a_hub_that_will_not_serve_is_explained(hub, state, message):
    setattr(hub, state, True)
    with pytest.raises(ModelError, match=message):
        start(load_style(BUILT_IN[0]))


@pytest.mark.slow
def test_full_size_networks_load_and_draw(hub, tmp_path):
    hub.repositories = published(write_models(tmp_path / "full", FULL).parent, tmp_path)
    for name in ("cute-cartoon", "painted-anime"):
        engine = DiffusionEngine(EngineRequest(style := load_style(name).but(steps=1)))
        drawn, plain = (
            engine.paint(Tile(noise())),
            replace(engine.runtime, tuned=False, tuned_vae=False),
        )
        assert drawn.std() > 5
        assert decibels(drawn, paint(style, runtime=plain)) > 35
    (loaded,) = networks._warm.values()
    models = loaded.unet, loaded.controlnet, loaded.vae, *loaded.text.models
    counts = [sum(weight.numel() for weight in model.parameters()) for model in models]
    networks.unload()
    assert counts == [859_520_964, 361_279_120, 83_653_863, 123_060_480]
