"""Changes to a style of the gallery. They are marked in its name, and kept in the project."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

from qgis.core import QgsProject

from ..stylize.errors import StyleError
from ..stylize.styles import Style, style_from_dict

MARK = " (edited)"
ENTRY = "geotoon", "style_edits"


def plain_name(style: Style) -> str:
    """The name of the style that this one was made from."""
    return style.name.removesuffix(MARK)


def is_edited(style: Style) -> bool:
    """Whether a style has the mark."""
    return style.name.endswith(MARK)


def with_edits(style: Style) -> Style:
    """A style of the gallery, as the open project has it."""
    with suppress(KeyError, StyleError):
        return style_from_dict(_edits()[style.name])
    return style


def keep_edits(original: Style, style: Style) -> None:
    """Remember how a style differs from the gallery's, or that it no longer does."""
    edits = {name: data for name, data in _edits().items() if name != original.name}
    if replace(style, name=original.name) != original:
        edits[original.name] = replace(style, name=original.name + MARK).to_dict()
    if edits != _edits():
        QgsProject.instance().writeEntry(*ENTRY, json.dumps(edits))


def _edits() -> dict[str, Any]:
    with suppress(ValueError, TypeError):
        return dict(json.loads(QgsProject.instance().readEntry(*ENTRY, "{}")[0]))
    return {}
