"""The settings of the diffusion engine."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from .base import Style
from .schema import choice


@dataclass(frozen=True)
class DiffusionStyle(Style):
    """Stable Diffusion with a cartoon LoRA and the tile ControlNet."""

    engine: ClassVar[str] = "diffusion"

    preset: str = choice("paper", "fast", label="Preset")
