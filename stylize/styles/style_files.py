"""Finds, reads and writes style files."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from ..errors import StyleError
from .baked import BakedStyle
from .base import FORMAT, Style
from .diffusion import DiffusionStyle
from .illustrator import IllustratorStyle
from .ink import InkStyle
from .schema import read_record, suggest

DEFAULT_STYLE = "storybook"
BUILTIN = Path(__file__).parent / "builtin"
KINDS: dict[str, type[Style]] = {
    k.engine: k for k in (IllustratorStyle, InkStyle, DiffusionStyle, BakedStyle)
}


def builtin_styles() -> dict[str, Path]:
    """The files of the styles that ship with GeoToon, by name."""
    return {path.stem: path for path in sorted(BUILTIN.glob("*.json"))}


def load_style(style: str | Path | Style) -> Style:
    """Read a built-in style by its name, or a style file by its path."""
    if isinstance(style, Style):
        return style
    builtin = builtin_styles()
    path = builtin.get(str(style).lower(), Path(style))
    try:
        data = json.loads(path.read_bytes())
    except FileNotFoundError:
        hint = "" if path.suffix else " " + suggest(str(style), builtin)
        raise StyleError(f'There is no style or style file "{style}".{hint}') from None
    except OSError as error:
        raise StyleError(f"Cannot read the style file {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise StyleError(f"The style file {path} is not valid JSON: {error}.") from error
    try:
        loaded = style_from_dict(data, path.absolute().parent)
    except StyleError as error:
        raise StyleError(f"{path}: {error}") from error
    if loaded.name:
        return loaded
    # A file's name need not be valid Unicode, and a style's must.
    return loaded.but(name=os.fsencode(path.stem).decode(errors="replace"))


def style_from_dict(data: Any, folder: Path = Path()) -> Style:
    """Check JSON data and make it a style. Relative paths start at `folder`."""
    if not isinstance(data, dict):
        raise StyleError("A style must be a JSON object.")
    settings = dict(data)
    version, engine = settings.pop("format", FORMAT), settings.pop("engine", None)
    if type(version) is not int or version < 1:
        raise StyleError(f'"format" must be a whole number such as {FORMAT}, not {version!r}.')
    if version > FORMAT:
        raise StyleError(f'"format" is {version!r}, but this GeoToon reads {FORMAT}. Upgrade it.')
    if not isinstance(engine, str) or engine not in KINDS:
        raise StyleError(f'"engine" must be one of {", ".join(KINDS)}, not {engine!r}.')
    return read_record(KINDS[engine], settings, folder)


def save_style(style: Style, path: str | Path) -> None:
    """Write a style file. Paths beside or below it become relative, so the folder can be shared."""
    folder = Path(path).absolute().parent

    def relative(file: Path) -> object:
        return file.relative_to(folder).as_posix() if file.is_relative_to(folder) else file

    text = json.dumps(style.to_dict_with(relative), indent=2, ensure_ascii=False)
    Path(path).write_text(text + "\n", encoding="utf-8")
