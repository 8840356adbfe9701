"""Styles: plain data that says how to draw, and the JSON files that hold it."""

from .baked import BakedStyle
from .base import Style
from .diffusion import DiffusionStyle
from .files import DEFAULT_STYLE, builtin_styles, load_style, save_style, style_from_dict
from .ink import InkStyle

__all__ = [
    "DEFAULT_STYLE",
    "BakedStyle",
    "DiffusionStyle",
    "InkStyle",
    "Style",
    "builtin_styles",
    "load_style",
    "save_style",
    "style_from_dict",
]
