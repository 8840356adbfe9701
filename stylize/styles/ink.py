"""The settings of the ink engine."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from .base import Style
from .schema import number


@dataclass(frozen=True)
class InkStyle(Style):
    """Flat colour and drawn outlines, from classical filters."""

    engine: ClassVar[str] = "ink"

    detail: float = number(0.5, 0, 1, "Detail", "How small a shape may be and still be drawn.")
    outline: float = number(0.5, 0, 1, "Outline", "The weight of the lines; 0 draws none.")
    colour: float = number(0.5, 0, 1, "Colour", "How vivid the colours are.")
