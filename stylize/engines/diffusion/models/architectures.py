"""Which designs of network the engine can run, and how it refuses the others."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from accelerate import init_empty_weights
from diffusers import ControlNetModel

from ....errors import ModelError

Module = Any
"""A diffusers or transformers module. Its children are attributes that only exist at run time."""

Config = dict[str, Any]

FAMILIES = "GeoToon runs Stable Diffusion 1.5, SDXL and models of their designs"
UNION = "it is a union ControlNet. Use one that was trained for tiles alone"

FURTHER_INPUTS = ("class_embed_type", "encoder_hid_dim", "num_class_embeds", "time_cond_proj_dim")
"""Options of a UNet that then needs more than a latent, a timestep and a prompt."""

SHARED = ("in_channels", "cross_attention_dim", "block_out_channels", "layers_per_block")
"""What a ControlNet must have in common with the UNet that it corrects."""


def is_xl(unet: Config) -> bool:
    """Whether a UNet is of SDXL's design, with two text encoders and the size as an input."""
    return unet.get("addition_embed_type") == "text_time"


def check_unet(config: Config) -> None:
    """Raise `ValueError` unless the UNet can redraw a picture from a prompt."""
    check_channels(config.get("in_channels", 4), config.get("out_channels", 4))
    unsupported = FURTHER_INPUTS if is_xl(config) else (*FURTHER_INPUTS, "addition_embed_type")
    for name in unsupported:
        if config.get(name) is not None:
            raise ValueError(f'its "{name}" is {config[name]}. {FAMILIES}')


def check_channels(inputs: int, outputs: int) -> None:
    """Raise `ValueError` if a UNet takes more channels than the latent that it denoises."""
    kinds = {2 * outputs + 1: "an inpainting", 2 * outputs: "an editing", outputs + 1: "a depth"}
    if inputs != outputs:
        raise ValueError(
            f"it is {kinds.get(inputs, 'a special')} model, with {inputs} input channels for a "
            f"latent of {outputs}. Use its ordinary text-to-image version"
        )


def check_controlnet(config: Config, unet: Config) -> None:
    """Raise `ValueError` unless a ControlNet was made for UNets of this design."""
    if config.get("num_control_type"):
        raise ValueError(UNION)
    if is_xl(config) != is_xl(unet):
        family = "SDXL" if is_xl(unet) else "Stable Diffusion 1.5"
        raise ValueError(f'the base is {family}, so set "controlnet" to a tile ControlNet for that')
    for name in SHARED:
        if name in config and name in unet:
            check_equal(name, config[name], unet[name])


def check_vae(config: Config) -> None:
    """Raise `ValueError` if a VAE's latents need more than a scale to suit the UNet."""
    for name in ("shift_factor", "latents_mean", "latents_std"):
        if config.get(name):
            raise ValueError(f'its "{name}" is set. {FAMILIES}')


def check_equal(name: str, found: Any, wanted: Any) -> None:
    """Raise `ValueError` unless two settings agree."""
    found, wanted = (list(v) if isinstance(v, tuple) else v for v in (found, wanted))
    if found != wanted:
        raise ValueError(f"its {name} is {found} where {wanted} is needed")


def mirrored(unet: Config) -> Config:
    """The configuration of a ControlNet that copies a UNet's downward path, as most do."""
    options = inspect.signature(ControlNetModel).parameters
    return {name: value for name, value in unet.items() if name in options}


def without_weights(kind: Any, config: Config) -> Module:
    """Build a diffusers network whose weights have shapes and no values."""
    with init_empty_weights():
        return kind.from_config(config)


@contextmanager
def fitting(model: Path | str, role: str) -> Iterator[None]:
    """Turn what goes wrong in building a network into a message about its file."""
    try:
        yield
    except (ValueError, KeyError, TypeError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ModelError(f"{model} does not fit as the {role}: {reason}.") from error
