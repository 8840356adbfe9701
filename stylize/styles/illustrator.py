"""The settings of the illustrator."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from .ink import InkStyle, recogniser_key


@dataclass(frozen=True)
class IllustratorStyle(InkStyle):
    """Things drawn as things, over ink and in its manner. It is an ink style with a recogniser."""

    engine: ClassVar[str] = "illustrator"

    recogniser: str = recogniser_key("quick")
