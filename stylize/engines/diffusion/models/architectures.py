"""Which designs of network the engine can run, and how it refuses the others."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ....errors import ModelError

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


def check_design(config: dict[str, Any]) -> None:
    """Raise `ValueError` if a configuration asks for something that is not implemented."""
    for name in sorted(DESIGN.keys() & config.keys()):
        values = config[name] if isinstance(config[name], (list, tuple)) else [config[name]]
        if any(value not in DESIGN[name] for value in values):
            raise ValueError(f'its "{name}" is {config[name]}')


@contextmanager
def fitting(model: Path | str, role: str) -> Iterator[None]:
    """Turn what goes wrong in building a network into a message about its file."""
    try:
        yield
    except (ValueError, KeyError, TypeError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ModelError(f"{model} does not fit as the {role}: {reason}. {FAMILY}") from error
