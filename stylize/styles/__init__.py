"""Styles: plain data that says how to draw, and the JSON files that hold it."""

from .baked import BakedStyle
from .base import Style
from .diffusion import DiffusionStyle
from .illustrator import IllustratorStyle
from .ink import InkStyle
from .style_files import DEFAULT_STYLE, builtin_styles, load_style, save_style, style_from_dict

__all__ = [
    "DEFAULT_STYLE",
    "BakedStyle",
    "DiffusionStyle",
    "IllustratorStyle",
    "InkStyle",
    "Style",
    "builtin_styles",
    "load_style",
    "save_style",
    "style_from_dict",
]
