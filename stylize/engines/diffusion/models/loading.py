"""Builds the networks from their files, and refuses those that do not fit."""

from __future__ import annotations

from pathlib import Path

from accelerate import init_empty_weights
from diffusers import AutoencoderKL, ControlNetModel, UNet2DConditionModel
from diffusers.loaders import single_file_utils as original
from transformers import CLIPTextConfig, CLIPTextModel, CLIPTextModelWithProjection, CLIPTokenizer

from . import architectures
from .architectures import Config, Module, check_equal, fitting, without_weights
from .checkpoints import Weights, check_whole, read_json, read_weights
from .model_files import Part


def load_unet(part: Part) -> Module:
    """Load a UNet from a diffusers folder or from a whole checkpoint."""
    with fitting(part.weights, "UNet"):
        unet = without_weights(UNet2DConditionModel, _config(part))
        weights = read_weights(part.weights)
        if "conv_in.weight" in weights:
            return _fill(unet, weights)
        try:
            return _fill(unet, original.convert_ldm_unet_checkpoint(weights, unet.config))
        except ValueError as error:
            raise ValueError(f'{error}. Set "base_config" to a model of its design') from error


def load_controlnet(part: Part, unet: Module) -> Module:
    """Load a ControlNet. A single file is taken to mirror the UNet."""
    with fitting(part.weights, "ControlNet"):
        stored = read_weights(part.weights)
        if "lora_controlnet" in stored:
            raise ValueError("it is a low-rank Control-LoRA. Use the full ControlNet")
        if any(name.endswith("task_embedding") for name in stored):
            raise ValueError(architectures.UNION)
        weights = _controlnet_weights(stored, unet.config)
        config = _config(part) or _controlnet_config(weights, unet.config)
        architectures.check_controlnet(config, unet.config)
        if "difference" in stored:
            # Such a file holds only what training changed in the layers copied from the UNet.
            for name, weight in unet.state_dict().items():
                if name in weights:
                    check_equal(name, tuple(weights[name].shape), tuple(weight.shape))
                    weights[name] = weights[name].float() + weight
        return _fill(without_weights(ControlNetModel, config), weights)


def load_vae(part: Part, unet: Module) -> Module:
    """Load a VAE from a diffusers folder, its own file or a whole checkpoint."""
    with fitting(part.weights, "VAE"):
        vae, weights = without_weights(AutoencoderKL, _config(part)), read_weights(part.weights)
        architectures.check_vae(vae.config)
        check_equal("latent_channels", vae.config.latent_channels, unet.config.in_channels)
        if "encoder.conv_norm_out.weight" not in weights:
            weights = original.convert_ldm_vae_checkpoint(weights, vae.config)
        # The published files name their attention layers as diffusers did in 2022.
        return _fill(vae, vae._fix_state_dict_keys_on_load(weights))


def load_text_encoders(parts: tuple[Part, ...], unet: Module) -> list[Module]:
    """Load CLIP's text model, and SDXL's second, from a diffusers folder or a whole checkpoint."""
    encoders = []
    for part, kind in zip(parts, (CLIPTextModel, CLIPTextModelWithProjection)):
        with fitting(part.weights, "text encoder"):
            with init_empty_weights():
                encoder = kind(CLIPTextConfig.from_dict(_config(part)))
            weights = read_weights(part.weights)
            if kind is CLIPTextModel:
                weights = original.convert_ldm_clip_checkpoint(weights) or weights
            elif any(name.startswith("conditioner.") for name in weights):
                prefix = "conditioner.embedders.1.model."
                weights = original.convert_open_clip_checkpoint(encoder, weights, prefix)
            # Whether names start with "text_model." depends on the class and on transformers' age.
            bare = {name.removeprefix("text_model."): weight for name, weight in weights.items()}
            named = {name: bare[name.removeprefix("text_model.")] for name in encoder.state_dict()}
            encoders.append(_fill(encoder, named).float())
    with fitting(parts[0].weights, "text encoder"):
        width = sum(encoder.config.hidden_size for encoder in encoders)
        check_equal("hidden_size", width, unet.config.cross_attention_dim)
    return encoders


def load_tokenizer(files: tuple[Path, ...]) -> CLIPTokenizer:
    """Load a tokenizer from the folder that its files are already in."""
    for path in files:
        check_whole(path)
    # The folder is local, so there is no revision to pin.
    return CLIPTokenizer.from_pretrained(files[0].parent, local_files_only=True)  # nosec B615


def _controlnet_weights(stored: Weights, unet: Config) -> Weights:
    """Rename a ControlNet's tensors as diffusers does, whose converter leaves out SDXL's own."""
    weights = dict(original.convert_controlnet_checkpoint(stored, unet))
    bare = {name.removeprefix(original.LDM_CONTROLNET_KEY): w for name, w in stored.items()}
    tables: Config = original.DIFFUSERS_TO_LDM_MAPPING
    names = tables["controlnet"]["addition_embed_type"]
    weights.update({new: bare[old] for new, old in names.items() if old in bare})
    return {name: weight for name, weight in weights.items() if weight is not None}


def _controlnet_config(weights: Weights, unet: Config) -> Config:
    """The UNet's configuration, with what a single file's tensors show to be otherwise."""
    hint = "controlnet_cond_embedding.{}.weight".format
    layers = ["conv_in", *(f"blocks.{n}" for n in (1, 3, 5))]
    return {
        **architectures.mirrored(unet),
        "conditioning_embedding_out_channels": [len(weights[hint(layer)]) for layer in layers],
        "addition_embed_type": "text_time" if "add_embedding.linear_1.weight" in weights else None,
    }


def _config(part: Part) -> Config:
    return read_json(part.config) if part.config else {}


def _fill(network: Module, weights: Weights) -> Module:
    """Adopt the tensors without copying them. Every one must be there, in its shape."""
    wanted = network.state_dict()
    for name, empty in wanted.items():
        if weights.get(name) is None:
            raise ValueError(f"it lacks {name}")
        check_equal(name, tuple(weights[name].shape), tuple(empty.shape))
    network.load_state_dict({name: weights[name] for name in wanted}, assign=True)
    return network.eval().requires_grad_(False)
