"""What the presets `paper` and `fast` mean."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from ...raster.grid import Layout
from ...styles.diffusion import DiffusionStyle, Model

PAPER_LAYOUT = Layout(size=1344, overlap=128, feather=96, least=768)
"""1344 pixels are the most that 2 × 2 latent windows of 96 can cover, and 768 are one window."""

FAST_LAYOUT = Layout(size=1024, overlap=128, feather=96, least=512)

XL_LAYOUT = Layout(size=1792, overlap=128, feather=96, least=1024)
"""SDXL was trained on latents of 128, and 2 × 2 such windows cover this."""


@dataclass(frozen=True)
class Plan:
    """A style's settings as the method uses them."""

    layout: Layout
    window: int
    inversion_steps: int
    sampling_steps: int
    spacing: str
    loras: tuple[Model, ...]
    guidance: float


def plan_for(style: DiffusionStyle, xl: bool = False) -> Plan:
    """Apply a style's preset and strength, for Stable Diffusion 1.5 or for SDXL."""
    loras = tuple(replace(lora, weight=lora.weight * style.strength) for lora in style.loras)
    # A checkpoint without a LoRA has its style in the prompt, so strength scales the prompt's pull.
    guidance = style.guidance if loras else 1 + (style.guidance - 1) * style.strength
    if style.preset == "paper":
        layout, window = (XL_LAYOUT, 128) if xl else (PAPER_LAYOUT, 96)
        return Plan(layout, window, style.steps, style.steps, "leading", loras, guidance)
    # Trailing spacing ends on the last timestep whatever the count, so the two passes meet.
    half = math.ceil(style.steps / 2)
    fast = Plan(FAST_LAYOUT, 128, half, half, "trailing", loras, guidance)
    if style.few_step_lora:
        return replace(
            fast,
            sampling_steps=style.few_steps,
            loras=(*loras, style.few_step_lora),
            guidance=min(guidance, style.few_step_guidance),
        )
    return fast
