"""The baseline: the method on stock diffusers, used well.

Half precision, SDPA, a merged LoRA, batched windows, one guidance branch, and as many
evaluations as GeoToon makes.
"""

from __future__ import annotations

from copy import deepcopy
from typing import Any

import torch
from diffusers import (
    ControlNetModel,
    DDIMInverseScheduler,
    DDIMScheduler,
    StableDiffusionControlNetPipeline,
)
from torch import Tensor

from geotoon.stylize.engines.contract import Tile
from geotoon.stylize.engines.diffusion.method import multidiffusion
from geotoon.stylize.engines.diffusion.windows import Windows
from geotoon.stylize.raster.pixels import Pixels
from geotoon.stylize.styles import DiffusionStyle


def load_pipeline(style: DiffusionStyle, dtype: torch.dtype = torch.float32) -> Any:
    """diffusers' ControlNet pipeline for a style of local folders, without its LoRAs."""
    pipeline = StableDiffusionControlNetPipeline.from_pretrained(
        style.base.path,
        controlnet=ControlNetModel.from_pretrained(style.controlnet.path, dtype=dtype),
        variant="fp16",
        dtype=dtype,
        safety_checker=None,
        feature_extractor=None,
        requires_safety_checker=False,
    )
    pipeline.scheduler = DDIMScheduler.from_config(pipeline.scheduler.config)
    pipeline.set_progress_bar_config(disable=True)
    return pipeline


def merge_loras(pipeline: Any, style: DiffusionStyle) -> None:
    """Merge a style's LoRAs with diffusers and PEFT."""
    for lora in style.loras:
        pipeline.load_lora_weights(lora.path)
        pipeline.fuse_lora(lora_scale=lora.weight * style.strength)
        pipeline.unload_lora_weights()


class Stock:
    """Paints tiles whose sides are multiples of 64. It keeps a second UNet for inversion."""

    def __init__(self, style: DiffusionStyle, device: torch.device, dtype: torch.dtype) -> None:
        self._style, self._device, self._dtype = style, device, dtype
        self._pipe = pipe = load_pipeline(style, dtype).to(device)
        self._plain, self._empty = deepcopy(pipe.unet), self._embed("")
        merge_loras(pipe, style)
        self._prompt = self._embed(style.prompt)
        self._up = DDIMInverseScheduler.from_config(pipe.scheduler.config)
        self._compiled = False

    def compile(self) -> Stock:
        """Add what diffusers' guide advises: channels-last, torch.compile and CUDA graphs."""
        pipe, self._compiled = self._pipe, True
        vae = pipe.vae
        for network in (self._plain, pipe.unet, pipe.controlnet, vae.encoder, vae.decoder):
            network.to(memory_format=torch.channels_last).compile(mode="reduce-overhead")
        return self

    @torch.no_grad()
    def paint(self, tile: Tile) -> Pixels:
        pipe, scale = self._pipe, self._pipe.vae.config.scaling_factor
        image = torch.tensor(tile.pixels[None, ..., :3], device=self._device).permute(0, 3, 1, 2)
        image = (image / 255).to(self._dtype).contiguous()
        x = pipe.vae.encode(image * 2 - 1).latent_dist.mode().float() * scale
        windows = Windows(x, 96)
        self._images = windows.crop(image)
        for scheduler, network in ((self._up, self._invert), (pipe.scheduler, self._sample)):
            scheduler.set_timesteps(self._style.steps)
            self._timesteps = scheduler.timesteps.to(self._device)
            for step, timestep in enumerate(scheduler.timesteps):
                if self._compiled:
                    torch.compiler.cudagraph_mark_step_begin()
                prediction = multidiffusion(x, network, step, windows)
                x = scheduler.step(prediction, timestep, x).prev_sample
        drawn = pipe.vae.decode((x / scale).to(self._dtype)).sample[0].float()
        return ((drawn.clamp(-1, 1) + 1) * 127.5).round().byte().permute(1, 2, 0).cpu().numpy()

    def _invert(self, x: Tensor, step: int) -> Tensor:
        text = self._empty.expand(len(x), -1, -1)
        return self._plain(x.to(self._dtype), self._timesteps[step], text).sample

    def _sample(self, x: Tensor, step: int) -> Tensor:
        inputs = x.to(self._dtype), self._timesteps[step], self._prompt.expand(len(x), -1, -1)
        down, middle = self._pipe.controlnet(
            *inputs, self._images, self._style.control_weight, return_dict=False
        )
        return self._pipe.unet(
            *inputs, down_block_additional_residuals=down, mid_block_additional_residual=middle
        ).sample

    @torch.no_grad()
    def _embed(self, prompt: str) -> Tensor:
        return self._pipe.encode_prompt(prompt, self._device, 1, False)[0]
