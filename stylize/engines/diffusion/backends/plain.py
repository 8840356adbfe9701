"""The plain backend: diffusers' own modules, called as its pipelines call them."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from ..models.architectures import Module
from ..models.prompts import Text
from .interface import Denoiser, Pulse, Vae
from .runtime import Runtime


class PlainBackend:
    """Runs any design that diffusers does, and is what the tuned backend is checked against."""

    def __init__(self, unet: Module, controlnet: Module, vae: Module, zoom: int) -> None:
        self._unet, self._controlnet, self._vae, self._zoom = unet, controlnet, vae, zoom

    def vae(self, runtime: Runtime, pulse: Pulse) -> Vae:
        pulse()
        return PlainVae(self._vae, runtime, self._zoom)

    def hint(self, image: Tensor) -> Tensor:
        return image

    def denoiser(
        self, runtime: Runtime, timesteps: Tensor, text: Text, control_weight: float
    ) -> Denoiser:
        timesteps = timesteps.to(runtime.device)
        tokens = text.tokens.to(runtime.device, runtime.dtype)

        def denoise(x: Tensor, step: int, hints: Tensor | None) -> Tensor:
            inputs = x, timesteps[step], tokens.expand(len(x), -1, -1)
            options: dict[str, Any] = {"return_dict": False}
            if text.pooled is not None:
                options["added_cond_kwargs"] = self._xl_conditions(x, text.pooled)
            with _casting(runtime):
                if hints is not None:
                    down, middle = self._controlnet(*inputs, hints, control_weight, **options)
                    options["down_block_additional_residuals"] = down
                    options["mid_block_additional_residual"] = middle
                return self._unet(*inputs, **options)[0]

        return denoise

    def _xl_conditions(self, x: Tensor, pooled: Tensor) -> dict[str, Tensor]:
        """Tell SDXL that each window is a whole picture, neither cropped nor resized."""
        size = [side * self._zoom for side in x.shape[2:]]
        return {
            "text_embeds": pooled.to(x).expand(len(x), -1),
            "time_ids": torch.tensor([*size, 0, 0, *size]).to(x).expand(len(x), -1),
        }


@dataclass
class PlainVae:
    """diffusers' VAE: whole if that fits, or else in its own tiles, which shift tones a little."""

    model: Module
    runtime: Runtime
    zoom: int

    def encode(self, x: Tensor) -> Tensor:
        with self._working_on(x.shape[2] * x.shape[3]):
            mean = self.model.encode(x).latent_dist.mode()
        return mean.float() * self.model.config.scaling_factor

    def decode(self, x: Tensor) -> Tensor:
        with self._working_on(x.shape[2] * x.shape[3] * self.zoom**2):
            return self.model.decode(x / self.model.config.scaling_factor).sample.float()

    def _working_on(self, pixels: int) -> AbstractContextManager[Any]:
        # diffusers holds about twice as many of its widest maps at once as the limit allows for.
        each = 2 * max(self.model.config.block_out_channels[:2]) * self.runtime.dtype.itemsize
        most = self.runtime.largest_map // each
        side = 512 if most >= 512**2 else 256
        self.model.use_tiling = pixels > most
        self.model.tile_sample_min_size, self.model.tile_latent_min_size = side, side // self.zoom
        return _casting(self.runtime)


class _WeightsFollowInput(TorchFunctionMode):
    """Gives each layer a passing copy of its weights on the device and in the type of its input."""

    LAYERS = (F.conv2d, F.linear, F.group_norm, F.layer_norm)

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        def follow(value: Any) -> Any:
            return value.to(args[0]) if isinstance(value, Tensor) else value

        if function not in self.LAYERS:
            return function(*args, **(kwargs or {}))
        return function(*map(follow, args), **{k: follow(v) for k, v in (kwargs or {}).items()})


def _casting(runtime: Runtime) -> AbstractContextManager[Any]:
    apart = runtime.streamed or runtime.storage != runtime.dtype
    return _WeightsFollowInput() if apart else nullcontext()
