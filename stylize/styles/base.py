"""What the styles of every engine have in common."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Callable, ClassVar, TypeVar

from .schema import choice, read_record, text

FORMAT = 1
"""The version of the style file format. A file without the key is version 1."""

PATH_KEYS = ("path", "weights")

S = TypeVar("S", bound="Style")


@dataclass(frozen=True)
class Style:
    """How to draw. Each engine has a subclass with its own settings."""

    engine: ClassVar[str]

    name: str = text()
    description: str = text()
    treatment: str = choice(
        "auto",
        "photo",
        "map",
        label="Treat as",
        help="Flat artwork, such as a street map, keeps its colours and is outlined in ink.",
        expert=True,
    )

    def to_dict(self) -> dict[str, Any]:
        """The style as JSON data, which `style_from_dict` reads back."""
        return {"format": FORMAT, "engine": self.engine, **asdict(self)}

    def to_dict_with(self, move: Callable[[Path], object]) -> dict[str, Any]:
        """As `to_dict`, with each local file or folder that the style names put through `move`."""

        def visit(name: str, value: Any) -> Any:
            if isinstance(value, dict):
                return {key: visit(key, item) for key, item in value.items()}
            if isinstance(value, tuple):
                return [visit(name, item) for item in value]
            if name in PATH_KEYS and Path(value).is_absolute():
                return str(move(Path(value)))
            return value

        return visit("", self.to_dict())

    def but(self: S, **changes: Any) -> S:
        """A copy with some settings changed, checked as a style file's would be."""
        return read_record(type(self), {**asdict(self), **changes}, Path.cwd())
