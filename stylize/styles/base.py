"""What the styles of every engine have in common."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path, PureWindowsPath
from typing import Any, Callable, ClassVar, TypeVar

from .schema import choice, key, number_in, read_record, text

FORMAT = 1
"""The version of the style file format. A file without the key is version 1."""

PATH_KEYS = ("path", "weights", "underpaint")

BOLDNESS = 0.5, 16

S = TypeVar("S", bound="Style")


def parse_boldness(value: Any, folder: Path) -> float | str:
    """Accept "auto", or a number."""
    if isinstance(value, str) and value != "auto":
        raise ValueError(f'must be "auto" or a number, not {value!r}')
    return value if value == "auto" else number_in(*BOLDNESS)(value, folder)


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
    boldness: float | str = key(
        parse_boldness,
        "auto",
        options=("auto", 1.0, 1.5, 2.0, 3.0, 4.0, 6.0, 8.0),
        expert=False,
        label="Boldness",
        help="How many times larger the lines and shapes are drawn. Auto suits the imagery.",
    )

    def to_dict(self) -> dict[str, Any]:
        """The style as JSON data, which `style_from_dict` reads back."""
        return {"format": FORMAT, "engine": self.engine, **asdict(self)}

    def to_dict_with(self, move: Callable[[Path], object]) -> dict[str, Any]:
        """As `to_dict`, with each local file or folder that the style names put through `move`."""
        return _rewrite(
            self.to_dict(),
            PATH_KEYS,
            lambda path: str(move(Path(path))) if Path(path).is_absolute() else path,
        )

    def to_dict_without_folders(self) -> dict[str, Any]:
        """As `to_dict`, but fit to be shared: of a local path, only the last name is left."""
        # A model's "file" is usually inside its "path", but may lead anywhere.
        named = self.to_dict_with(lambda file: file.name)
        return _rewrite(
            named,
            ("file",),
            lambda file: PureWindowsPath(file).name if _leads_outside(file) else file,
        )

    def local_files(self) -> list[Path]:
        """The files and folders of this computer that the style names."""
        found: list[Path] = []
        self.to_dict_with(found.append)
        return found

    def but(self: S, /, **changes: Any) -> S:
        """A copy with some settings changed, checked as a style file's would be."""
        return read_record(type(self), {**asdict(self), **changes}, Path.cwd())


def _rewrite(value: Any, keys: tuple[str, ...], change: Callable[[str], str], key: str = "") -> Any:
    """Change the text under some keys, at any depth."""
    if isinstance(value, dict):
        return {name: _rewrite(item, keys, change, name) for name, item in value.items()}
    if isinstance(value, (tuple, list)):
        return [_rewrite(item, keys, change, key) for item in value]
    return change(value) if key in keys else value


def _leads_outside(file: str) -> bool:
    path = PureWindowsPath(file)
    return bool(path.anchor) or ".." in path.parts
