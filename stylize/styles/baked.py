"""The settings of a baked style."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from .base import Style


@dataclass(frozen=True)
class BakedStyle(Style):
    """A small network that has learnt to imitate a diffusion style."""

    engine: ClassVar[str] = "baked"
