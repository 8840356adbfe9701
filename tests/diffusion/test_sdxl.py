"""SDXL on the plain backend, against diffusers' pipeline."""

import re
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from diffusers import (
    ControlNetModel,
    DDIMInverseScheduler,
    DDIMScheduler,
    StableDiffusionXLControlNetPipeline,
)
from safetensors.torch import load_file, save_file

from geotoon.benchmarks.random_models import SMALL_XL, write_models
from geotoon.stylize.engines.contract import EngineRequest, Tile
from geotoon.stylize.engines.diffusion import DiffusionEngine
from geotoon.stylize.engines.diffusion.backends.vae import BandedVae
from geotoon.stylize.engines.diffusion.models import model_files
from geotoon.stylize.errors import ModelError
from geotoon.stylize.styles import load_style
from geotoon.stylize.styles.diffusion import SD15_CONFIG
from geotoon.tests.diffusion import checkpoint_layouts as layouts
from geotoon.tests.diffusion.helpers import FLOAT32, as_image, assert_close, noise, paint, start


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Its LoRA changes the UNet and both text encoders."""
    folder = write_models(tmp_path_factory.mktemp("xl"), SMALL_XL).parent
    lora, generator = load_file(folder / "lora.safetensors"), torch.Generator().manual_seed(0)
    for encoder, layer in product(("te1", "te2"), ("q", "k", "v", "out")):
        key = f"lora_{encoder}_text_model_encoder_layers_0_self_attn_{layer}_proj"
        for role, shape in (("down", (2, 24)), ("up", (24, 2))):
            lora[f"{key}.lora_{role}.weight"] = torch.randn(shape, generator=generator) / 3
        lora[f"{key}.alpha"] = torch.tensor(2.0)
    save_file(lora, folder / "all.safetensors")
    return folder


@pytest.fixture(scope="module")
def xl(folder):
    return load_style(folder / "style.json").but(steps=2, loras=[str(folder / "all.safetensors")])


def load_pipeline(style):
    controlnet = ControlNetModel.from_pretrained(style.controlnet.path)
    pipeline = StableDiffusionXLControlNetPipeline.from_pretrained(
        style.base.path, controlnet=controlnet, variant="fp16", dtype=torch.float32
    )
    pipeline.scheduler = DDIMScheduler.from_config(pipeline.scheduler.config)
    pipeline.set_progress_bar_config(disable=True)
    return pipeline


@pytest.mark.parametrize(
    "changes",
    [{}, {"guidance": 4}, {"guidance": 2, "negative_prompt": "photo", "strength": 0.5}],
    ids=str,
)
@torch.no_grad()
def test_both_passes_equal_diffusers(xl, seen, changes):
    style, pixels = xl.but(**changes), noise(64, 96)
    paint(style, pixels)
    pipeline = load_pipeline(style)
    x = pipeline.vae.encode(as_image(pixels) * 2 - 1).latent_dist.mode() * 0.18215
    _, empty, _, pooled = pipeline.encode_prompt("")
    added = {"text_embeds": pooled, "time_ids": torch.tensor([[64.0, 96, 0, 0, 64, 96]])}
    inverse = DDIMInverseScheduler.from_config(pipeline.scheduler.config)
    inverse.set_timesteps(style.steps)
    for t in inverse.timesteps:
        x = inverse.step(pipeline.unet(x, t, empty, added_cond_kwargs=added).sample, t, x)[0]
    assert_close(seen.invert[1], x)

    pipeline.load_lora_weights(style.loras[0].path)
    pipeline.fuse_lora(lora_scale=style.strength)
    picture = pipeline(
        style.prompt,
        image=as_image(pixels),
        negative_prompt=style.negative_prompt or None,
        latents=x,
        num_inference_steps=style.steps,
        guidance_scale=style.guidance,
        controlnet_conditioning_scale=style.control_weight,
        output_type="pt",
    ).images
    assert_close(seen.cartoon[1].clamp(0, 1), picture)


def test_it_says_which_backend_draws_and_takes_windows_of_its_own_size(xl):
    info = DiffusionEngine(EngineRequest(xl, "cpu")).info
    assert info.device.endswith("plain backend")
    assert info.layout.least == 1024


def test_its_vae_never_tries_float16(xl, monkeypatch):
    seen, decode = [], BandedVae.decode
    monkeypatch.setattr(BandedVae, "decode", lambda v, x: seen.append(x.dtype) or decode(v, x))
    half = replace(FLOAT32, storage=torch.float16, dtype=torch.float16)
    start(xl, half).paint(Tile(noise()))
    assert seen == [torch.float32]


def open_clip(folder):
    """The second text encoder as a checkpoint holds it."""
    words = {
        "^text_model.": "",
        "^encoder.layers": "transformer.resblocks",
        "embeddings.position_embedding.weight": "positional_embedding",
        "embeddings.token": "token",
        "final_layer_norm": "ln_final",
        "layer_norm": "ln_",
        "fc1": "c_fc",
        "fc2": "c_proj",
        "self_attn": "attn",
    }
    weights = layouts.renamed(layouts.weights_in(folder), words)
    weights["text_projection"] = weights.pop("text_projection.weight").T.contiguous()
    for key in [key for key in weights if "q_proj" in key]:
        parts = [weights.pop(key.replace("q_proj", f"{part}_proj")) for part in "qkv"]
        weights[re.sub(r"q_proj\.", "in_proj_", key)] = torch.cat(parts)
    return layouts.renamed(weights, {}, "conditioner.embedders.1.model.")


def test_single_files_need_no_configuration(xl, folder, tmp_path, monkeypatch):
    base, first = folder / "base", "conditioner.embedders.0.transformer.text_model."
    whole = {
        **layouts.original_unet(base / "unet", "model.diffusion_model.", xl=True),
        **layouts.original_vae(base / "vae", "first_stage_model."),
        **layouts.renamed(layouts.weights_in(base / "text_encoder"), {}, first),
        **open_clip(base / "text_encoder_2"),
    }
    files = {role: str(tmp_path / f"{role}.safetensors") for role in ("base", "controlnet")}
    save_file(whole, files["base"])
    controlnet = layouts.original_unet(folder / "controlnet", "control_model.", xl=True)
    save_file(controlnet, files["controlnet"])
    monkeypatch.setattr(model_files, "SDXL_CONFIG", xl.base)
    assert xl.base_config == SD15_CONFIG
    assert np.array_equal(paint(xl.but(**files)), paint(xl))


def test_parts_of_the_other_family_are_named(xl, style):
    with pytest.raises(ModelError, match=r'base is SDXL, so set "controlnet"'):
        start(replace(xl, controlnet=style.controlnet))
    with pytest.raises(ModelError, match=r'base is Stable Diffusion 1\.5, so set "controlnet"'):
        start(replace(style, controlnet=xl.controlnet))
    with pytest.raises(ModelError, match="LoRA for SDXL needs an SDXL base"):
        start(replace(style, loras=xl.loras))
