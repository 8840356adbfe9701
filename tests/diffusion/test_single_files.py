"""Checkpoints, ControlNets and LoRAs as people have them: drawn right, or refused for the cause."""

import numpy as np
import pytest
import torch
from diffusers.loaders.single_file_utils import convert_ldm_unet_checkpoint
from safetensors.torch import load_file, save_file
from torch.nn import functional as F

from geotoon.benchmarks.random_models import FULL, SMALL, SMALL_XL, build, write_models
from geotoon.stylize.engines.diffusion.models.model_files import locate_networks
from geotoon.stylize.engines.diffusion.models.single_file import checkpoint_names
from geotoon.stylize.engines.diffusion.schedule import Schedule
from geotoon.stylize.errors import ModelError
from geotoon.stylize.progress import quiet
from geotoon.stylize.styles import load_style
from geotoon.tests.diffusion import checkpoint_layouts as layouts
from geotoon.tests.diffusion.helpers import largest_difference, paint, start

FIRST = "model.diffusion_model.input_blocks.0.0.weight"
MARK = torch.zeros(0)


@pytest.fixture
def whole(models):
    return layouts.original_checkpoint(models / "base")


@pytest.fixture
def single(style, tmp_path):
    """The style, with one of its models replaced by a file of these tensors."""

    def single(weights, role="base", metadata=None):
        save_file(weights, path := tmp_path / "model.safetensors", metadata)
        value = [str(path)] if role == "loras" else str(path)
        return style.but(base_config=style.base.path, **{role: value})

    return single


@pytest.fixture(scope="module")
def velocity(tmp_path_factory):
    """The picture of the same weights in a folder whose scheduler says velocity."""
    folder = tmp_path_factory.mktemp("velocity")
    return paint(load_style(write_models(folder, SMALL, "v_prediction")).but(steps=2))


@pytest.mark.parametrize("sign", ["key", "metadata", "yaml", "style"])
def test_velocity_is_known_by_any_of_its_signs(style, whole, single, velocity, tmp_path, sign):
    if sign == "yaml":
        (tmp_path / "model.yaml").write_text('model:\n  params:\n    parameterization: "v"\n')
    metadata = {"modelspec.prediction_type": "v"} if sign == "metadata" else None
    marked = single({**whole, "v_pred": MARK} if sign == "key" else whole, metadata=metadata)
    assert np.array_equal(
        paint(marked.but(prediction="velocity") if sign == "style" else marked), velocity
    )
    assert np.array_equal(paint(marked.but(prediction="noise")), paint(style))
    assert largest_difference(velocity, paint(style)) > 10


def test_a_yaml_file_that_says_noise_changes_nothing(style, whole, single, tmp_path):
    (tmp_path / "model.yaml").write_text("# parameterization: v\nparameterization: eps\n")
    assert np.array_equal(paint(single(whole)), paint(style))


def test_a_zero_terminal_snr_checkpoint_ends_in_pure_noise(whole, single):
    marked = single({**whole, "v_pred": MARK, "ztsnr": MARK})
    config = locate_networks(marked, quiet).noise_schedule("auto")
    assert Schedule(config, 4, "trailing").levels[-1] == (0, 1)


@pytest.mark.parametrize("layout", ["checkpoint", "diffusers"])
def test_a_difference_controlnet_gets_the_unets_weights_back(style, models, single, layout):
    own, unet = (
        layouts.original_unet(models / part, "control_model.")
        if layout == "checkpoint"
        else layouts.weights_in(models / part)
        for part in ("controlnet", "base/unet")
    )
    less = {name: weight.float() - unet.get(name, 0) for name, weight in own.items()}
    drawn = paint(single({**less, "difference": MARK}, "controlnet"))
    assert largest_difference(drawn, paint(style)) <= 1


@pytest.mark.parametrize("design", [FULL, SMALL_XL], ids=["1.5", "xl"])
def test_checkpoint_names_are_those_that_diffusers_converts_from(design):
    unet = build(design)["unet"]
    names, layers = checkpoint_names(unet), dict(unet.named_modules())
    weighted = [n for n, m in layers.items() if isinstance(m, (torch.nn.Linear, torch.nn.Conv2d))]
    stored = {
        f"model.diffusion_model.{names[name]}.{role}": name
        for name in weighted
        for role in ("weight", "bias")
    }
    converted = convert_ldm_unet_checkpoint(stored, unet.config)
    assert [converted[f"{name}.weight"] for name in weighted] == weighted


@pytest.mark.parametrize("prefix", ["lora_unet_", "diffusion_model."])
def test_a_lora_may_name_layers_as_a_checkpoint_does(models, single, prefix):
    weights = layouts.weights_in(models / "base/unet")
    older = layouts.original_unet(models / "base/unet", "")
    generator, loras = torch.Generator().manual_seed(0), ({}, {})
    for (name, weight), old in zip(weights.items(), older):
        if weight.ndim > 1:
            shapes = {"down": (1, *weight.shape[1:]), "up": (len(weight), 1)}
            name, old = name.removesuffix(".weight"), old.removesuffix(".weight")
            old = old.replace(".", "_") if prefix == "lora_unet_" else old
            for role, shape in shapes.items():
                factor = torch.randn(shape, generator=generator) / 10
                loras[0][f"unet.{name}.lora_{role}.weight"] = factor
                loras[1][f"{prefix}{old}.lora_{role}.weight"] = factor
    assert np.array_equal(*(paint(single(lora, "loras")) for lora in loras))


def test_a_bundled_embedding_is_left_out_with_a_notice(style, single, caplog):
    lora = {
        **load_file(style.loras[0].path),
        "bundle_emb.toon.string_to_param.*": torch.ones(2, 24),
    }
    assert np.array_equal(paint(single(lora, "loras")), paint(style))
    assert "not used: toon." in caplog.text


def without(weights, prefix):
    return {name: weight for name, weight in weights.items() if not name.startswith(prefix)}


def widened(weights, channels):
    return {**weights, FIRST: F.pad(weights[FIRST], (0, 0, 0, 0, 0, channels))}


def test_a_checkpoint_without_a_vae_draws_once_it_is_given_one(style, models, whole, single):
    bare = single(without(whole, "first_stage_model."))
    with pytest.raises(ModelError, match=r'holds no VAE\. Set "vae"'):
        start(bare)
    assert np.array_equal(paint(bare.but(vae=str(models / "base/vae"))), paint(style))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda w: widened(w, 5), "an inpainting model.*ordinary"),
        (lambda w: widened(w, 4), "an editing model"),
        (lambda w: without(w, "cond_stage_model."), "no text encoder"),
        (lambda w: without(w, "model.diffusion_model.middle_block.1"), 'lacks.*"base_config"'),
    ],
)
def test_a_refusal_gives_the_true_cause(whole, single, change, message):
    with pytest.raises(ModelError, match=message) as refusal:
        start(single(change(whole)))
    assert not [name for name in ("SDXL", "SD 3", "Flux") if name in str(refusal.value)]


@pytest.mark.parametrize(
    ("role", "key", "message"),
    [
        ("base", "double_blocks.0.img_attn.qkv.weight", "it is Flux"),
        ("base", "model.diffusion_model.joint_blocks.0.x_block.mlp.fc1.weight", "Diffusion 3"),
        ("controlnet", "lora_controlnet", "Control-LoRA"),
        ("controlnet", "control_model.task_embedding", "union ControlNet"),
    ],
)
def test_another_kind_of_model_is_named(single, role, key, message):
    with pytest.raises(ModelError, match=message):
        start(single({key: MARK}, role))
