"""The tuned backend: the maths of Stable Diffusion 1.5 with less work and fewer launches.

- Triton kernels fuse the normalisations, activations, biases and residuals.
- Time embeddings, the prompt's keys and values, and the ControlNet's hint are computed once a pass.
- Queries, keys and values are one product, and upsampling is one transposed convolution, with 4/9
  of the work.
- Attention heads are padded from 40 to 64 on Hopper and Apple GPUs, which fuse no size of 40.
- Each step replays as a CUDA graph, which launches all its kernels in one call.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import torch
from torch import Tensor

from ..models.architectures import Config, Module
from ..models.prompts import Text
from . import cuda, layers
from .interface import Denoiser, Pulse, Vae
from .runtime import Runtime
from .unet import Blocks, Constants, ControlNet, UNet
from .vae import BandedVae

DESIGN: dict[str, tuple[Any, ...]] = {
    "act_fn": ("silu",),
    "addition_embed_type": (None,),
    "attention_type": ("default",),
    "center_input_sample": (False,),
    "controlnet_conditioning_channel_order": ("rgb",),
    "cross_attention_norm": (None,),
    "down_block_types": ("DownBlock2D", "CrossAttnDownBlock2D", "DownEncoderBlock2D"),
    "downsample_padding": (1,),
    "dual_cross_attention": (False,),
    "global_pool_conditions": (False,),
    "mid_block_scale_factor": (1,),
    "mid_block_type": ("UNetMidBlock2DCrossAttn",),
    "only_cross_attention": (False,),
    "resnet_time_scale_shift": ("default",),
    "time_embedding_act_fn": (None,),
    "timestep_post_act": (None,),
    "up_block_types": ("UpBlock2D", "CrossAttnUpBlock2D", "UpDecoderBlock2D"),
    "use_post_quant_conv": (True,),
    "use_quant_conv": (True,),
}
"""The values of diffusers' options that `unet` and `vae` implement."""


def implements(config: Config) -> bool:
    """Whether the tuned backend can evaluate a network of this configuration."""
    for name in DESIGN.keys() & config.keys():
        values = config[name] if isinstance(config[name], (list, tuple)) else [config[name]]
        if any(value not in DESIGN[name] for value in values):
            return False
    return True


class TunedBackend:
    """Shares the plain backend's weights. It rearranges them only when first asked to denoise."""

    def __init__(self, unet: Module, controlnet: Module, vae: Module) -> None:
        self._models, self._vae = (unet, controlnet), vae
        self._trunks: tuple[UNet, ControlNet] | None = None
        self.graphs = cuda.Graphs()

    def vae(self, runtime: Runtime, pulse: Pulse) -> Vae:
        return BandedVae(self._vae, runtime, _ops(runtime), pulse)

    def hint(self, image: Tensor) -> Tensor:
        return self._arranged()[1].hint(image)

    def denoiser(
        self, runtime: Runtime, timesteps: Tensor, text: Text, control_weight: float
    ) -> Denoiser:
        unet, controlnet = self._arranged()
        tokens = text.tokens.to(runtime.device)
        own = unet.constants(timesteps, tokens, runtime.dtype)
        control = controlnet.constants(timesteps, tokens, runtime.dtype) if control_weight else []
        weight = torch.full((1,), control_weight, dtype=runtime.dtype, device=runtime.device)
        predict = partial(_predict, unet, controlnet, _blocks(runtime))
        if runtime.graphs:
            name = runtime.compiled, runtime.kernels, runtime.least_head
            predict = partial(self.graphs.run, name, predict)

        def denoise(x: Tensor, step: int, hints: Tensor | None) -> Tensor:
            if hints is None:
                return predict(x, *own[step])
            return predict(x, *own[step], hints, weight, *control[step])

        return denoise

    def refold(self) -> None:
        """Follow a change in the weights of the UNet's upsampling layers."""
        if self._trunks:
            self._trunks[0].refold()

    def follow_controlnet(self) -> None:
        """Follow the ControlNet's weights to another device."""
        self.graphs.clear()
        if self._trunks:
            self._trunks = self._trunks[0], ControlNet(self._models[1])

    def _arranged(self) -> tuple[UNet, ControlNet]:
        self._trunks = self._trunks or (UNet(self._models[0]), ControlNet(self._models[1]))
        return self._trunks


def _predict(
    unet: UNet,
    controlnet: ControlNet,
    blocks: Blocks,
    x: Tensor,
    biases: Tensor,
    prompt: Tensor,
    *control: Tensor,
) -> Tensor:
    """One evaluation. All that varies comes in as a tensor, as a CUDA graph requires."""
    corrections = None
    if control:
        hint, weight, *constants = control
        corrections = controlnet(x, hint, Constants(*constants), blocks), weight
    return unet(x, Constants(biases, prompt), blocks, corrections)


def _blocks(runtime: Runtime) -> Blocks:
    # The compiler fuses torch's operations by itself.
    blocks = cuda.compiled_blocks() if runtime.compiled else Blocks(ops=_ops(runtime))
    return blocks._replace(least_head=runtime.least_head)


def _ops(runtime: Runtime) -> layers.TorchOps:
    if not runtime.kernels:
        return layers.TorchOps()
    from .triton_ops import TritonOps

    return TritonOps()
