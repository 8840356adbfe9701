"""The engine set-up: one dialog, which installs nothing before the user agrees."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QWidget

from ...mapping import settings
from ...mapping.install import engine_python
from ...mapping.install.steps import models_to_agree
from ...stylize.styles import Style, builtin_styles, load_style
from .dialog import SetupDialog


def ensure_engine(parent: QWidget, style: Style) -> bool:
    """Whether the style can be drawn, after offering to install whatever it lacks."""
    if not _ready(style):
        SetupDialog.show_for(parent, style, close_when_ready=True)
    return _ready(style)


def open_setup(parent: QWidget) -> None:
    """Show the engine's status and settings."""
    styles = map(load_style, builtin_styles())
    diffusion = [style for style in styles if style.engine == "diffusion"]
    last = [style for style in diffusion if style.name == settings.STYLE.get().get("name")]
    SetupDialog.show_for(parent, (last or diffusion)[0], close_when_ready=False)


def _ready(style: Style) -> bool:
    return style.engine != "diffusion" or (bool(engine_python()) and not models_to_agree(style))
