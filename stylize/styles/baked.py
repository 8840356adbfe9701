"""The settings of a baked style."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from ..errors import StyleError
from .base import Style
from .schema import key, parse_text


def parse_file(value: Any, folder: Path) -> str:
    """Make the path of a file absolute."""
    if not parse_text(value, folder).strip() or "\0" in value:
        raise ValueError("must name a file")
    return str((folder / value).absolute())


@dataclass(frozen=True)
class BakedStyle(Style):
    """A small network that has learnt to imitate a diffusion style."""

    engine: ClassVar[str] = "baked"

    weights: str = key(parse_file, "")

    def __post_init__(self) -> None:
        # Before Python 3.10, a field that follows the inherited ones must have a default.
        if not self.weights:
            raise StyleError('The key "weights" is missing.')
