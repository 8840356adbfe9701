"""The engine against diffusers, and against a slow and literal reading of the method."""

from copy import deepcopy
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from diffusers import DDIMInverseScheduler, DDIMScheduler

from geotoon.benchmarks.random_models import SMALL, write_models
from geotoon.benchmarks.stock import Stock, load_pipeline, merge_loras
from geotoon.stylize.engines.contract import Tile
from geotoon.stylize.engines.diffusion.models.checkpoints import read_json
from geotoon.stylize.engines.diffusion.models.model_files import locate_networks
from geotoon.stylize.engines.diffusion.models.prompts import TextEncoders
from geotoon.stylize.engines.diffusion.schedule import Schedule
from geotoon.stylize.errors import ModelError
from geotoon.stylize.progress import quiet
from geotoon.stylize.styles import load_style
from geotoon.tests.diffusion.helpers import (
    FLOAT32,
    as_image,
    assert_close,
    decibels,
    largest_difference,
    noise,
    paint,
    start,
)


@pytest.fixture(autouse=True)
def no_gradients():
    with torch.no_grad():
        yield


def embed(pipeline, prompt):
    return pipeline.encode_prompt(prompt, "cpu", 1, False)[0]


def encode(pipeline, image):
    return pipeline.vae.encode(image * 2 - 1).latent_dist.mode() * 0.18215


def test_inversion_equals_the_inverse_scheduler(either_style, seen):
    pixels, pipeline = noise(128, 64), load_pipeline(either_style)
    paint(either_style, pixels)
    scheduler = DDIMInverseScheduler.from_config(pipeline.scheduler.config)
    scheduler.set_timesteps(either_style.steps)
    x = encode(pipeline, as_image(pixels))
    assert_close(seen.invert[0], x)
    for t in scheduler.timesteps:
        x = scheduler.step(pipeline.unet(x, t, embed(pipeline, "")).sample, t, x).prev_sample
    assert_close(seen.invert[1], x)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"guidance": 3, "negative_prompt": "photo"},
        {"strength": 0.4, "control_weight": 0.3},
        {"control_weight": 0},
        {"preset": "fast", "steps": 8},
    ],
    ids=str,
)
def test_sampling_equals_the_controlnet_pipeline(either_style, seen, changes):
    style, pixels = either_style.but(**changes), noise(64, 128)
    paint(style, pixels)
    pipeline = load_pipeline(style)
    merge_loras(pipeline, style)
    if style.preset == "fast":
        config = pipeline.scheduler.config
        pipeline.scheduler = DDIMScheduler.from_config(config, timestep_spacing="trailing")
    latent = pipeline(
        style.prompt,
        as_image(pixels),
        negative_prompt=style.negative_prompt,
        latents=seen.sample[0],
        num_inference_steps=4,
        guidance_scale=style.guidance,
        controlnet_conditioning_scale=style.control_weight,
        output_type="latent",
    ).images
    assert_close(seen.sample[1], latent)
    assert_close(seen.cartoon[1], pipeline.vae.decode(latent / 0.18215).sample / 2 + 0.5)


def literal_method(style, image, rows, columns):
    """Each window takes its own step, through diffusers, and the stepped windows are averaged."""
    pipeline = load_pipeline(style)
    plain, empty = deepcopy(pipeline.unet), embed(pipeline, "")
    merge_loras(pipeline, style)
    prompt = embed(pipeline, style.prompt)

    def unstyled(x, t, source):
        return plain(x, t, empty).sample

    def styled(x, t, source):
        down, middle = pipeline.controlnet(x, t, prompt, source, 0.85, return_dict=False)
        extras = {"down_block_additional_residuals": down, "mid_block_additional_residual": middle}
        return pipeline.unet(x, t, prompt, **extras).sample

    def taper(length):
        return torch.tensor([min(i + 0.5, length - i - 0.5, 24) for i in range(length)])

    x, inverse = (
        encode(pipeline, image),
        DDIMInverseScheduler.from_config(pipeline.scheduler.config),
    )
    for scheduler, network in ((inverse, unstyled), (pipeline.scheduler, styled)):
        scheduler.set_timesteps(style.steps)
        for t in scheduler.timesteps:
            total, weights = torch.zeros_like(x), torch.zeros_like(x)
            for top, left in product(rows, columns):
                place = ..., slice(top, top + 96), slice(left, left + 96)
                source = image[..., 8 * top : 8 * top + 768, 8 * left : 8 * left + 768]
                stepped = scheduler.step(network(x[place], t, source), t, x[place]).prev_sample
                weight = taper(stepped.shape[2])[:, None] * taper(stepped.shape[3])
                total[place] += weight * stepped
                weights[place] += weight
            x = total / weights
    return pipeline.vae.decode(x / 0.18215).sample / 2 + 0.5


@pytest.mark.parametrize(
    ("size", "rows", "columns"), [((64, 1024), [0], [0, 32]), ((1536, 64), [0, 48, 96], [0])]
)
def test_several_windows_equal_the_literal_method(either_style, seen, size, rows, columns):
    pixels = noise(*size)
    paint(either_style, pixels, replace(FLOAT32, batch=2))
    assert_close(seen.cartoon[1], literal_method(either_style, as_image(pixels), rows, columns))


def test_four_windows_equal_the_literal_method(style, seen):
    style, pixels = style.but(steps=1), noise(832, 896)
    paint(style, pixels, replace(FLOAT32, batch=4))
    assert_close(seen.cartoon[1], literal_method(style, as_image(pixels), [0, 8], [0, 16]))


@pytest.mark.parametrize(
    "tuning",
    [
        {"band": 1},
        {"band": 1, "largest_map": 2**16},
        {"least_head": 32},
        {"offload": True, "streamed": True},
        {"tuned": False, "tuned_vae": False},
        {"tuned": False, "tuned_vae": False, "storage": torch.float16},
    ],
    ids=str,
)
def test_tuning_changes_only_rounding(style, tuning):
    pixels, runtime = noise(192, 128), replace(FLOAT32, **tuning)
    engine = start(style, runtime)
    assert largest_difference(engine.paint(Tile(pixels)), paint(style, pixels)) <= 1
    assert engine.runtime == runtime


def test_diffusers_vae_is_tiled_only_where_it_does_not_fit(style):
    pixels, whole = noise(64, 576), replace(FLOAT32, tuned_vae=False)
    expected, tiled = (
        paint(style, pixels, whole),
        paint(style, pixels, replace(whole, largest_map=1)),
    )
    assert 25 < decibels(tiled, expected) < np.inf


@torch.no_grad()
def test_clip_skip_counts_from_the_last_layer(tmp_path):
    style = load_style(write_models(tmp_path, SMALL._replace(text_layers=3)))
    pipeline = load_pipeline(style)
    text = TextEncoders(locate_networks(style, quiet), pipeline.unet)
    assert_close(text.encode("ink").tokens, embed(pipeline, "ink")[0])
    words = pipeline.tokenizer("ink", padding="max_length", return_tensors="pt").input_ids
    del pipeline.text_encoder.encoder.layers[-1]
    assert_close(text.encode("ink", clip_skip=2).tokens, pipeline.text_encoder(words)[0][0])
    assert largest_difference(paint(style.but(steps=2, clip_skip=2)), paint(style.but(steps=2))) > 1
    with pytest.raises(ModelError, match="has 3 layers"):
        start(style.but(clip_skip=4))


def test_the_benchmarks_baseline_does_the_same_maths(style):
    pixels = noise(64, 1024)
    stock = Stock(style, FLOAT32.device, FLOAT32.dtype).paint(Tile(pixels))
    assert largest_difference(paint(style, pixels), stock) <= 1


def test_the_schedule_has_the_published_values(models):
    schedule = Schedule(read_json(models / "base/scheduler/scheduler_config.json"), 20)
    assert schedule.timesteps.tolist() == list(range(1, 952, 50))
    alphas = [schedule.levels[level][0] ** 2 for level in (0, 1, 20)]
    assert alphas == pytest.approx([0.999150, 0.998296, 0.008155], abs=1e-6)


def test_trailing_schedules_of_any_length_end_on_the_same_noise(models):
    config = read_json(models / "base/scheduler/scheduler_config.json")
    for steps in range(1, 101):
        timesteps = Schedule(config, steps, "trailing").timesteps
        assert (len(timesteps), timesteps[-1]) == (steps, 999)
        assert timesteps[0] >= 0
