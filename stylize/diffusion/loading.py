"""Builds the networks from their files, and refuses those that do not fit."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from accelerate import init_empty_weights
from diffusers import AutoencoderKL, ControlNetModel, UNet2DConditionModel
from diffusers.loaders import single_file_utils as original
from torch import nn
from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer

from ..errors import ModelError
from .files import NetworkFiles, Part
from .weights import Weights, check_whole, read_json, read_weights

FAMILY = "GeoToon runs Stable Diffusion 1.5 and models of its design, not SDXL, SD 3 or Flux."

DESIGN: dict[str, tuple[Any, ...]] = {
    "act_fn": ("silu",),
    "addition_embed_type": (None,),
    "attention_type": ("default",),
    "center_input_sample": (False,),
    "class_embed_type": (None,),
    "controlnet_conditioning_channel_order": ("rgb",),
    "cross_attention_norm": (None,),
    "down_block_types": ("DownBlock2D", "CrossAttnDownBlock2D", "DownEncoderBlock2D"),
    "downsample_padding": (1,),
    "dual_cross_attention": (False,),
    "encoder_hid_dim": (None,),
    "global_pool_conditions": (False,),
    "mid_block_scale_factor": (1,),
    "mid_block_type": ("UNetMidBlock2DCrossAttn",),
    "num_class_embeds": (None,),
    "only_cross_attention": (False,),
    "resnet_time_scale_shift": ("default",),
    "shift_factor": (None, 0),
    "time_cond_proj_dim": (None,),
    "time_embedding_act_fn": (None,),
    "up_block_types": ("UpBlock2D", "CrossAttnUpBlock2D", "UpDecoderBlock2D"),
    "use_post_quant_conv": (True,),
    "use_quant_conv": (True,),
}
"""The values of diffusers' options that `unet` and `vae` implement."""


def load_unet(part: Part) -> UNet2DConditionModel:
    """Load a UNet from a diffusers folder or from a whole checkpoint."""
    with _fitting(part, "UNet"):
        unet, weights = _empty(UNet2DConditionModel, _config(part)), read_weights(part.weights)
        if "conv_in.weight" not in weights:
            weights = original.convert_ldm_unet_checkpoint(weights, unet.config)
        return _fill(unet, weights)


def load_controlnet(part: Part, unet: UNet2DConditionModel) -> ControlNetModel:
    """Load a ControlNet. A single file is taken to mirror the UNet, as every ControlNet does."""
    options = inspect.signature(ControlNetModel).parameters
    mirrored = {name: value for name, value in unet.config.items() if name in options}
    with _fitting(part, "ControlNet"):
        controlnet = _empty(ControlNetModel, _config(part) or mirrored)
        for name in (
            "in_channels",
            "block_out_channels",
            "layers_per_block",
            "cross_attention_dim",
        ):
            _check_equal(name, controlnet.config[name], unet.config[name])
        weights = read_weights(part.weights)
        return _fill(controlnet, original.convert_controlnet_checkpoint(weights, controlnet.config))


def load_vae(part: Part, unet: UNet2DConditionModel) -> AutoencoderKL:
    """Load a VAE from a diffusers folder, its own file or a whole checkpoint."""
    with _fitting(part, "VAE"):
        vae, weights = _empty(AutoencoderKL, _config(part)), read_weights(part.weights)
        _check_equal("latent_channels", vae.config.latent_channels, unet.config.in_channels)
        if "encoder.conv_norm_out.weight" not in weights:
            weights = original.convert_ldm_vae_checkpoint(weights, vae.config)
        # The published files name their attention layers as diffusers did in 2022.
        return _fill(vae, vae._fix_state_dict_keys_on_load(weights))


def load_text_encoder(part: Part, unet: UNet2DConditionModel) -> CLIPTextModel:
    """Load CLIP's text model from a diffusers folder or from a whole checkpoint."""
    with _fitting(part, "text encoder"):
        config, weights = CLIPTextConfig.from_dict(_config(part)), read_weights(part.weights)
        _check_equal("hidden_size", config.hidden_size, unet.config.cross_attention_dim)
        with init_empty_weights():
            encoder = CLIPTextModel(config)
        weights = original.convert_ldm_clip_checkpoint(weights) or weights
        return _fill(encoder, {k.removeprefix("text_model."): v for k, v in weights.items()})


def load_tokenizer(files: NetworkFiles) -> CLIPTokenizer:
    """Load the tokenizer from the folder that its files are already in."""
    for path in files.tokenizer:
        check_whole(path)
    folder = files.tokenizer[0].parent
    return CLIPTokenizer.from_pretrained(folder, local_files_only=True)  # nosec B615


def _config(part: Part) -> dict[str, Any]:
    return read_json(part.config) if part.config else {}


def _empty(kind: Any, config: dict[str, Any]) -> Any:
    for name in DESIGN.keys() & config.keys():
        values = config[name] if isinstance(config[name], (list, tuple)) else [config[name]]
        if any(value not in DESIGN[name] for value in values):
            raise ValueError(f'its "{name}" is {config[name]}')
    with init_empty_weights():
        return kind.from_config(config)


def _fill(network: nn.Module, weights: Weights) -> Any:
    """Adopt the tensors without copying them. Every one must be there, in its shape."""
    wanted = network.state_dict()
    for name, empty in wanted.items():
        if weights.get(name) is None:
            raise ValueError(f"it lacks {name}")
        _check_equal(name, tuple(weights[name].shape), tuple(empty.shape))
    network.load_state_dict({name: weights[name] for name in wanted}, assign=True)
    return network.eval().requires_grad_(False)


def _check_equal(name: str, found: Any, wanted: Any) -> None:
    if isinstance(found, (list, tuple)):
        found, wanted = list(found), list(wanted)
    if found != wanted:
        raise ValueError(f"its {name} is {found} where {wanted} is needed")


@contextmanager
def _fitting(part: Part, role: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ModelError(
            f"{part.weights} does not fit as the {role}: {reason}. {FAMILY}"
        ) from error
