"""Fits a job to the free memory of a CUDA card, before any weight is fetched or loaded.

The less there is, the more of these steps the plan takes. It keeps the LoRA in main memory, then
the VAE's largest feature maps. It evaluates two windows at a time, then one, and then does without
CUDA graphs. Last, it keeps the ControlNet in main memory, and copies each layer as it is used.
"""

from __future__ import annotations

import json
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from diffusers import ControlNetModel, UNet2DConditionModel

from .backends.runtime import LEAST_BAND, LEAST_MAP, Runtime
from .devices import GIB, too_little_memory
from .models.architectures import Config, mirrored, without_weights

VAE_WEIGHTS = 84_000_000

OVERHEAD = 1.09
"""What the folded upsampling kernels and the allocator's rounding add to the weights."""

MAPS_IN_A_WINDOW = 48
"""The memory that one window's evaluation reserves, in feature maps of the UNet's first level."""

BESIDE = GIB // 4
"""A tile's images, latents and constants, one layer's cast weights, and cuDNN's workspace."""

VAE_MAPS, VAE_BANDS = 3, 24
"""The VAE's room is this many of its largest feature map, and this many of its band."""


class Sizes(NamedTuple):
    """How many weights the networks have, and how many channels their first level."""

    unet: int
    controlnet: int
    width: int


def fit(runtime: Runtime, unet: Config, window: int, free: int) -> Runtime:
    """The fastest variant of a runtime that fits in `free` bytes. If none does, say so."""
    sizes, itemsize = _sizes(json.dumps(unet)), runtime.dtype.itemsize
    per_weight = runtime.storage.itemsize * OVERHEAD
    evaluation = MAPS_IN_A_WINDOW * window**2 * sizes.width * itemsize
    least = int((sizes.unet + VAE_WEIGHTS) * per_weight) + BESIDE + evaluation
    if free < least:
        raise too_little_memory(runtime.device, free, least)
    streamed = free < least + sizes.controlnet * per_weight
    room = free - least + evaluation - (0 if streamed else int(sizes.controlnet * per_weight))
    # Graphs keep their memory, while the next shape is tried out beside them and the VAE runs.
    graphs = runtime.graphs and not streamed and room >= 2 * evaluation
    batch = next((n for n in (4, 2) if n <= runtime.batch and room >= 2 * n * evaluation), 1)
    room -= batch * evaluation if graphs else 0
    # A LoRA may replace every weight. The originals stay only beside room for the largest decode.
    originals = int(sizes.unet * per_weight)
    offload = room < originals + 1.5 * GIB * itemsize
    room -= 0 if offload else originals
    band = max(min(runtime.band, room // VAE_BANDS // itemsize), LEAST_BAND)
    # Doubling a band gives one four times as large, beside the maps.
    largest_map = max((room - 4 * band * itemsize) // VAE_MAPS, LEAST_MAP)
    return replace(
        runtime,
        batch=batch,
        graphs=graphs,
        streamed=streamed,
        offload=offload,
        band=band,
        largest_map=largest_map,
    )


@lru_cache(maxsize=4)
def _sizes(unet_config: str) -> Sizes:
    unet = without_weights(UNet2DConditionModel, json.loads(unet_config))
    controlnet = without_weights(ControlNetModel, mirrored(unet.config))
    return Sizes(unet.num_parameters(), controlnet.num_parameters(), unet.conv_in.out_channels)
