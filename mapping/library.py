"""The styles on offer: the built-in ones, then the user's own."""

from __future__ import annotations

import shutil
from pathlib import Path

from qgis.core import Qgis, QgsMessageLog

from ..stylize.engines.registry import listing_order, underpainting
from ..stylize.errors import StyleError
from ..stylize.pipeline.destination import free_name, numbered, saving
from ..stylize.pipeline.windows_files import delete
from ..stylize.styles import (
    DEFAULT_STYLE,
    BakedStyle,
    Style,
    builtin_styles,
    load_style,
    save_style,
)
from .file_names import file_stem
from .settings import STYLES, profile_folder

BAKED_FILES = (".json", ".safetensors", ".png")
"""A baked style, its weights and its picture share a name, which none of them had before."""


def library() -> dict[Path, Style]:
    """Every style by its file. One that no longer loads is left out, and logged."""
    builtin = {path: load_style(path) for path in builtin_styles().values()}
    order = sorted(builtin, key=lambda p: (p.stem != DEFAULT_STYLE, listing_order(builtin[p])))
    styles = {path: builtin[path] for path in order}
    for path in sorted(profile_folder(STYLES).glob("*.json")):
        try:
            underpainting(style := load_style(path))
            styles[path] = style
        except StyleError as error:
            QgsMessageLog.logMessage(str(error), "GeoToon", Qgis.MessageLevel.Warning)
    return styles


def own_file(name: str) -> Path | None:
    """The file of the user's own style of this name."""
    own = (p for p, s in library().items() if s.name == name and p.parent == profile_folder(STYLES))
    return next(own, None)


def new_style_file(name: str) -> Path:
    """A free place in the library."""
    with saving(folder := profile_folder(STYLES)):
        folder.mkdir(parents=True, exist_ok=True)
    # A cancelled bake must get the same name again, to find its teacher's tiles.
    files = (folder / f"{stem}.json" for stem in numbered(file_stem(name)))
    return next(f for f in files if not any(f.with_suffix(s).exists() for s in BAKED_FILES))


def remove(file: Path) -> None:
    """Delete a style of the user's. Of the files that it names, only baked weights are ours."""
    style, weights = load_style(file), file.with_suffix(".safetensors")
    others = (other for path, other in library().items() if path != file)
    needed = {path for other in others for path in other.local_files()}
    baked_here = isinstance(style, BakedStyle) and Path(style.weights) == weights
    with saving(file):
        for suffix in BAKED_FILES if baked_here and weights not in needed else (".json",):
            delete(file.with_suffix(suffix))


def keep(style: Style) -> Style:
    """Add a style to the library, under a name that no other has."""
    names = {other.name for other in library().values()}
    style = style.but(name=next(name for name in numbered(style.name) if name not in names))
    share(style, path := new_style_file(style.name))
    return load_style(path)


def share(style: Style, path: Path) -> None:
    """Write a style's file. A baked style is useless without its weights, so they go beside it."""
    with saving(path):
        if isinstance(style, BakedStyle):
            copy = shutil.copyfile(style.weights, free_name(path.with_suffix(".safetensors")))
            style = style.but(weights=str(copy))
        save_style(style, path)
