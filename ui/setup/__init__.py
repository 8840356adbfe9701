"""The engine set-up: one dialog, which installs nothing before the user agrees."""

from __future__ import annotations

from contextlib import suppress

from qgis.PyQt.QtWidgets import QWidget

from ...mapping import settings
from ...mapping.install import engine_python
from ...mapping.install.steps import models_to_agree
from ...stylize.engines.registry import is_interactive
from ...stylize.errors import StyleError
from ...stylize.styles import Style, builtin_styles, load_style, style_from_dict
from .dialog import SetupDialog


def ensure_engine(parent: QWidget, style: Style) -> bool:
    """Whether the style can be drawn, after offering to install whatever it lacks."""
    if not is_ready(style):
        SetupDialog.show_for(parent, style, close_when_ready=True)
    return is_ready(style)


def open_setup(parent: QWidget) -> None:
    """Show the engine's status and settings."""
    styles = [load_style(name) for name in builtin_styles()]
    with suppress(StyleError):
        styles.insert(0, style_from_dict(settings.STYLE.get()))
    style = next(style for style in styles if not is_interactive(style))
    SetupDialog.show_for(parent, style, close_when_ready=False)


def is_ready(style: Style) -> bool:
    """Whether a style can be drawn with no more to install or agree to."""
    return is_interactive(style) or (bool(engine_python()) and not models_to_agree(style))
