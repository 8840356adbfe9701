"""The settings of the ink engine."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from .base import Style
from .schema import choice, key, list_of, number, parse_text

MAX_COLOURS = 32

RECOGNISERS = ("quick", "fine")
"""Processing numbers them in this order, so a new one goes last."""


def parse_colour(value: Any, folder: Path) -> str:
    """Accept a colour written as "#rrggbb"."""
    if not isinstance(value, str) or not re.fullmatch("#[0-9a-fA-F]{6}", value):
        raise ValueError(f'must be written like "#3a7bd5", not {value!r}')
    return value.lower()


def parse_role_colour(value: Any, folder: Path) -> str:
    """Accept a colour, or "" for the style's own."""
    return value if value == "" else parse_colour(value, folder)


def parse_colours(value: Any, folder: Path) -> tuple[str, ...]:
    """Accept a short list of colours."""
    colours = list_of(parse_colour)(value, folder)
    if len(colours) > MAX_COLOURS:
        raise ValueError(f"must list at most {MAX_COLOURS} colours, not {len(colours)}")
    return colours


def _expert(default: float, label: str, help: str) -> Any:
    return number(default, 0, 1, label, help, expert=True)


def recogniser_key(default: str) -> Any:
    """The key that says what finds the roofs, trees and water."""
    others = (name for name in ("none", *RECOGNISERS) if name != default)
    help = "Finds roofs, trees and water. Fine is slower and better, and downloads its models."
    return choice(default, *others, label="Recogniser", help=help, expert=True)


@dataclass(frozen=True)
class InkStyle(Style):
    """Flat colour and drawn outlines, from classical filters. The defaults draw `comic`."""

    engine: ClassVar[str] = "ink"

    detail: float = number(0.5, 0, 1, "Detail", "How small a shape may be and still be drawn.")
    outline: float = number(0.5, 0, 1, "Outline", "The weight of the lines; 0 draws none.")
    colour: float = number(0.5, 0, 1, "Colour", "How vivid the colours are.")

    brightness: float = _expert(0.5, "Brightness", "How light the middle tones are.")
    shading: float = _expert(0.0, "Shading", "How much soft light and shade stays inside shapes.")
    foliage: float = _expert(0.5, "Foliage", "The contrast of the clumps of leaves in trees.")
    wash: float = _expert(0.0, "Wash", "Uneven pigment that gathers at the rims of shapes.")
    hatching: float = _expert(0.0, "Hatching", "Pen strokes across dark areas.")
    grain: float = _expert(0.0, "Grain", "The texture of the paper. Maps always have some.")
    shadow: float = _expert(0.5, "Shadow", "The shadow that roofs, trees and a map's shapes cast.")

    recogniser: str = recogniser_key("none")
    view: str = choice(
        "auto",
        "oblique",
        label="Seen from",
        help="Roofs and trees are stamped only on pictures that look straight down.",
        expert=True,
    )
    rise: float = number(
        0.0, 0, 2, "Rise", "How tall buildings and trees stand; 0 shows them from above.", True
    )
    labels: str = choice(
        "auto",
        "on",
        "off",
        label="Names",
        help="Letters the names of guides. Auto does so where there is no imagery.",
        expert=True,
    )

    ink: str = key(parse_colour, "#17122b")
    ink_opacity: float = number(1.0, 0, 1)
    ink_tint: float = number(0.25, 0, 1)
    paper: str = key(parse_colour, "#fffdf6")
    greys: tuple[str, ...] = key(
        parse_colours, ("#20254f", "#474d76", "#83869e", "#bfb9b3", "#eee4cf", "#ffffff")
    )
    greens: tuple[str, ...] = key(
        parse_colours, ("#12303f", "#1b5a50", "#2f8a48", "#72bb45", "#b9dc5a", "#f0f5b0")
    )
    water: str = key(parse_role_colour, "")
    trees: str = key(parse_role_colour, "")
    grass: str = key(parse_role_colour, "")
    roads: str = key(parse_role_colour, "")
    ground: str = key(parse_role_colour, "")
    roofs: tuple[str, ...] = key(parse_colours, ())
    highlight: tuple[str, ...] = key(list_of(parse_text), ())
    palette: tuple[str, ...] = key(parse_colours, ())
    palette_snap: float = number(0.0, 0, 1)
