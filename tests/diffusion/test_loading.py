"""The same weights must draw the same picture, however they are stored."""

import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from transformers import CLIPTokenizer

from geotoon.benchmarks.random_models import SMALL, write_models
from geotoon.stylize.engines.diffusion.models.checkpoints import fingerprint
from geotoon.stylize.errors import ModelError
from geotoon.stylize.styles import load_style
from geotoon.tests.diffusion import checkpoint_layouts as layouts
from geotoon.tests.diffusion.helpers import paint, start


@pytest.fixture
def folder(models, tmp_path):
    return shutil.copytree(models, tmp_path / "моделі with spaces")


@pytest.fixture
def copied(folder):
    return load_style(folder / "style.json").but(steps=2)


def saved(weights, path):
    save_file(weights, path)
    return str(path)


def edit(path, **changes):
    path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))


def test_a_single_file_checkpoint(style, models, tmp_path):
    file = saved(layouts.original_checkpoint(models / "base"), tmp_path / "all.safetensors")
    for base in (file, str(tmp_path), {"path": str(tmp_path), "file": "all.safetensors"}):
        assert np.array_equal(
            paint(style.but(base=base, base_config=style.base.path)), paint(style)
        )


@pytest.mark.parametrize("prefix", ["control_model.", "", None])
def test_a_single_file_controlnet(style, models, tmp_path, prefix):
    weights = layouts.weights_in(models / "controlnet")
    if prefix is not None:
        weights = layouts.original_unet(models / "controlnet", prefix)
    file = saved(weights, tmp_path / "tile.safetensors")
    assert np.array_equal(paint(style.but(controlnet=file)), paint(style))


def test_a_vae_of_its_own(style, models, folder, copied):
    vae = shutil.move(folder / "base/vae", folder / "vae")
    file = saved(layouts.original_vae(vae), folder / "vae.safetensors")
    assert np.array_equal(paint(copied.but(vae=str(vae))), paint(style))
    assert np.array_equal(paint(style.but(vae=file)), paint(style))


def test_a_tokenizer_as_transformers_now_saves_it(style, folder, copied):
    tokenizer = CLIPTokenizer.from_pretrained(folder / "base/tokenizer")
    shutil.rmtree(folder / "base/tokenizer")
    tokenizer.save_pretrained(folder / "base/tokenizer")
    assert np.array_equal(paint(copied), paint(style))


class Trap:
    """Unpickling this creates a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_no_pickle_is_executed(folder, copied):
    (folder / "controlnet/diffusion_pytorch_model.safetensors").unlink()
    for name in ("controlnet/diffusion_pytorch_model.bin", "model.ckpt"):
        torch.save({"weight": Trap(folder / "sprung")}, folder / name)
    with pytest.raises(ModelError, match="holds more than weights"):
        start(copied)
    for setting in ({"base": str(folder / "model.ckpt")}, {"loras": [str(folder / "model.ckpt")]}):
        with pytest.raises(ModelError, match="pickles"):
            start(copied.but(**setting))
    assert not (folder / "sprung").exists()


@pytest.mark.parametrize(
    "name",
    [
        "lora.safetensors",
        "base/unet/diffusion_pytorch_model.fp16.safetensors",
        "base/vae/config.json",
        "base/tokenizer/vocab.json",
        "base/scheduler/scheduler_config.json",
    ],
)
def test_a_damaged_or_missing_file_is_named(folder, copied, name):
    path = folder / name
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ModelError, match=path.name):
        start(copied)
    path.unlink()
    with pytest.raises(ModelError, match=path.name):
        start(copied)


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        (
            "base/unet/config.json",
            {"class_embed_type": "timestep"},
            "as the UNet.*class_embed_type",
        ),
        ("base/unet/config.json", {"in_channels": 9}, "an inpainting model"),
        ("controlnet/config.json", {"num_control_type": 6}, "union ControlNet"),
        ("base/unet/config.json", {"use_linear_projection": True}, "as the UNet"),
        ("base/vae/config.json", {"latent_channels": 16}, "as the VAE"),
        ("base/scheduler/scheduler_config.json", {"prediction_type": "sample"}, "predicts"),
        ("base/scheduler/scheduler_config.json", {"beta_schedule": "exp"}, "noise schedule"),
    ],
)
def test_another_design_is_refused(folder, copied, name, changes, message):
    edit(folder / name, **changes)
    with pytest.raises(ModelError, match=message):
        start(copied)


def test_a_design_that_the_tuned_backend_lacks_goes_to_the_plain_one(style, folder, copied):
    edit(folder / "base/unet/config.json", act_fn="mish")
    assert start(copied).info.device == "cpu, float32, plain backend"
    assert not np.array_equal(paint(copied), paint(style))


def test_a_controlnet_for_another_base_is_refused(style, tmp_path):
    write_models(tmp_path, SMALL._replace(text_width=36))
    with pytest.raises(ModelError, match="as the ControlNet: its cross_attention_dim is 36"):
        start(style.but(controlnet=str(tmp_path / "controlnet")))


@pytest.mark.parametrize("role", ["base", "controlnet", "vae"])
def test_a_lora_in_the_wrong_place_is_refused(style, role):
    with pytest.raises(ModelError, match=r"lora\.safetensors does not fit"):
        start(style.but(**{role: style.loras[0].path}, base_config=style.base.path))


@pytest.mark.parametrize(
    "name", ["lora.safetensors", "controlnet/diffusion_pytorch_model.safetensors"]
)
def test_changed_weights_are_noticed_and_moved_ones_are_not(style, folder, copied, name):
    before = start(copied).info.fingerprint
    assert before == start(style).info.fingerprint
    drawn, path = paint(copied), folder / name
    save_file({key: 2 * w for key, w in layouts.weights_in(path.parent).items()}, folder / "new")
    (folder / "new").replace(path)
    assert start(copied).info.fingerprint != before
    assert not np.array_equal(paint(copied), drawn)


def test_the_fingerprint_covers_every_byte_of_a_small_file(tmp_path):
    content, path, seen = bytearray(200_000), tmp_path / "weights", set()
    for place in (0, 65_535, 65_536, 199_999):
        content[place] = 1
        path.write_bytes(content)
        seen.add(fingerprint([path]))
    assert len(seen) == 4
