"""What a single-file checkpoint says of itself, and what it calls the UNet's layers."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from .architectures import FAMILIES, Module, check_channels, fitting
from .checkpoints import read_metadata, read_shapes, read_text

UNET = "model.diffusion_model."
TRANSFORMERS = {"joint_blocks.": "Stable Diffusion 3", "double_blocks.": "Flux"}
VELOCITY_IN_YAML = re.compile(r"^\s*parameterization:\s*['\"]?v\b|^[^#\n]*\.VScaling\b", re.M)

OUTER_LAYERS = {
    "conv_in": "input_blocks.0.0",
    "conv_out": "out.2",
    "time_embedding.linear_1": "time_embed.0",
    "time_embedding.linear_2": "time_embed.2",
    "add_embedding.linear_1": "label_emb.0.0",
    "add_embedding.linear_2": "label_emb.0.2",
}
RESNET_LAYERS = {
    "conv1": "in_layers.2",
    "conv2": "out_layers.3",
    "time_emb_proj": "emb_layers.1",
    "conv_shortcut": "skip_connection",
}


class Contents(NamedTuple):
    """What a checkpoint holds. It has no configuration, so this comes from its tensors' names."""

    xl: bool
    vae: bool
    velocity: bool
    zero_terminal_snr: bool


def examine(checkpoint: Path, yaml: Path | None) -> Contents:
    """Read a checkpoint's header and the YAML file beside it, and refuse what cannot be run."""
    shapes = read_shapes(checkpoint)

    def holds(*prefixes: str) -> bool:
        return any(name.startswith(prefixes) for name in shapes)

    with fitting(checkpoint, "base model"):
        for blocks, family in TRANSFORMERS.items():
            if holds(blocks, UNET + blocks):
                raise ValueError(f"it is {family}, and {FAMILIES}")
        first, last = (shapes.get(f"{UNET}{name}.weight") for name in ("input_blocks.0.0", "out.2"))
        if not first or not last:
            raise ValueError("it holds no UNet, so it may be a LoRA, a ControlNet or a VAE")
        check_channels(first[1], last[0])
        if not holds("cond_stage_model.", "conditioner.embedders."):
            raise ValueError("it holds a UNet and no text encoder. Use the whole checkpoint")
    declared = read_metadata(checkpoint).get("modelspec.prediction_type") == "v"
    beside = bool(yaml and VELOCITY_IN_YAML.search(read_text(yaml)))
    return Contents(
        xl=holds("conditioner.embedders.1."),
        vae=holds("first_stage_model.", "vae."),
        velocity="v_pred" in shapes or declared or beside,
        zero_terminal_snr="ztsnr" in shapes,
    )


def checkpoint_names(unet: Module) -> dict[str, str]:
    """The name in a checkpoint of each layer that a LoRA can change, by its name in diffusers.

    diffusers' converter for LoRAs takes an upsampler for a transformer on levels that have none.
    """
    middle = unet.mid_block
    rows = {"middle_block": [middle.resnets[0], *middle.attentions, *middle.resnets[1:]]}
    down = [row for block in unet.down_blocks for row in _rows(block)]
    up = [row for block in unet.up_blocks for row in _rows(block)]
    rows.update({f"input_blocks.{number}": row for number, row in enumerate(down, 1)})
    rows.update({f"output_blocks.{number}": row for number, row in enumerate(up)})
    own = {module: name for name, module in unet.named_modules()}
    names = dict(OUTER_LAYERS)
    for prefix, row in rows.items():
        for place, module in enumerate(row):
            renamed = {"conv": "op"} if "downsamplers" in own[module] else RESNET_LAYERS
            for name, layer in module.named_modules():
                names[own[layer]] = f"{prefix}.{place}.{renamed.get(name, name)}"
    return names


def _rows(block: Module) -> list[list[Module]]:
    """A level as a checkpoint numbers it. A downsampler has its own row; an upsampler has not."""
    rows = [[resnet] for resnet in block.resnets]
    for row, transformer in zip(rows, getattr(block, "attentions", ())):
        row.append(transformer)
    rows[-1] += getattr(block, "upsamplers", None) or ()
    return rows + [[sampler] for sampler in getattr(block, "downsamplers", None) or ()]
