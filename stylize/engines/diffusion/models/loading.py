"""Builds the networks from their files, and refuses those that do not fit."""

from __future__ import annotations

import inspect
from typing import Any

from accelerate import init_empty_weights
from diffusers import AutoencoderKL, ControlNetModel, UNet2DConditionModel
from diffusers.loaders import single_file_utils as original
from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer

from ..backends.layers import Module
from .architectures import check_design, fitting
from .checkpoints import Weights, check_whole, read_json, read_weights
from .model_files import NetworkFiles, Part


def load_unet(part: Part) -> Module:
    """Load a UNet from a diffusers folder or from a whole checkpoint."""
    with fitting(part.weights, "UNet"):
        unet, weights = _empty(UNet2DConditionModel, _config(part)), read_weights(part.weights)
        if "conv_in.weight" not in weights:
            weights = original.convert_ldm_unet_checkpoint(weights, unet.config)
        return _fill(unet, weights)


def load_controlnet(part: Part, unet: Module) -> Module:
    """Load a ControlNet. A single file is taken to mirror the UNet, as every ControlNet does."""
    options = inspect.signature(ControlNetModel).parameters
    mirrored = {name: value for name, value in unet.config.items() if name in options}
    with fitting(part.weights, "ControlNet"):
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


def load_vae(part: Part, unet: Module) -> Module:
    """Load a VAE from a diffusers folder, its own file or a whole checkpoint."""
    with fitting(part.weights, "VAE"):
        vae, weights = _empty(AutoencoderKL, _config(part)), read_weights(part.weights)
        _check_equal("latent_channels", vae.config.latent_channels, unet.config.in_channels)
        if "encoder.conv_norm_out.weight" not in weights:
            weights = original.convert_ldm_vae_checkpoint(weights, vae.config)
        # The published files name their attention layers as diffusers did in 2022.
        return _fill(vae, vae._fix_state_dict_keys_on_load(weights))


def load_text_encoder(part: Part, unet: Module) -> Module:
    """Load CLIP's text model from a diffusers folder or from a whole checkpoint."""
    with fitting(part.weights, "text encoder"):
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
    # The folder is local, so there is no revision to pin.
    return CLIPTokenizer.from_pretrained(folder, local_files_only=True)  # nosec B615


def _config(part: Part) -> dict[str, Any]:
    return read_json(part.config) if part.config else {}


def _empty(kind: Any, config: dict[str, Any]) -> Module:
    check_design(config)
    with init_empty_weights():
        return kind.from_config(config)


def _fill(network: Module, weights: Weights) -> Module:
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
