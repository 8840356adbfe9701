"""Fits a style to paper, where lines are measured in millimetres and not in pixels."""

from __future__ import annotations

import math
from typing import cast

import numpy as np

from ..analysis.measurements import Measurements
from ..engines.registry import Contents, abilities, is_drawn_as_map, style_that_runs
from ..errors import StyleError
from ..styles import InkStyle, Style
from ..styles.base import BOLDNESS

MILLIMETRES_PER_INCH = 25.4
WEIGHTS = 0.1, 2.0
"""The least and the most millimetres that may be asked for."""

DIAGONALS, USUAL_WEIGHTS = (364, 728, 1456), (0.25, 0.45, 0.8)
"""Of A4, A2 and A0, in millimetres. A larger sheet is seen from further away."""

THING_LINE, PHOTO_LINE, MAP_LINE = 3.4, 4.8, 4.0
"""The pixels that a main outline is wide, at the most `outline`. Tests measure them on paper."""

NETWORK_LINE = 2.0
"""About how many pixels wide a network draws an outline."""

LEAST_DPI = 150
"""Unasked, a network's pixels are not printed coarser than this."""


def usual_weight(width: float, height: float) -> float:
    """The weight of line that suits a map of a size. All three are in millimetres."""
    return round(float(np.interp(math.hypot(width, height), DIAGONALS, USUAL_WEIGHTS)) * 20) / 20


def check_weight(millimetres: float) -> None:
    """Refuse a line that could not be printed, or would leave no picture."""
    if not WEIGHTS[0] <= millimetres <= WEIGHTS[1]:
        raise StyleError(
            f"A line weight must be from {WEIGHTS[0]:g} to {WEIGHTS[1]:g} mm, not {millimetres:g}."
        )


def for_paper(
    style: Style, measured: Measurements, contents: Contents, millimetres: float, dpi: float
) -> tuple[Style, list[str]]:
    """A style whose outlines print at a weight, with shapes in proportion, and any notices."""
    artwork = contents.imagery and is_drawn_as_map(style, measured.tone.artwork)
    running, _ = style_that_runs(style, artwork, contents)
    pixels = millimetres * dpi / MILLIMETRES_PER_INCH
    if not abilities(running).scalable:
        boldness = _allowed(min(pixels / NETWORK_LINE, max(dpi / LEAST_DPI, 1)))
        notice = (
            f"{style.name} draws pixels, so its lines have no exact weight, and it prints at "
            f"{min(dpi / boldness, dpi):.0f} dpi."
        )
        return style.but(boldness=boldness), [notice]
    outline = cast(InkStyle, running).outline
    widest = THING_LINE if abilities(running).wants_scene else MAP_LINE if artwork else PHOTO_LINE
    # Shapes are never smaller than the imagery can show; the pen makes up the difference.
    least = 1.0 if artwork else measured.boldness
    boldness = _allowed(max(pixels / (widest * (outline or InkStyle.outline)), least))
    if not (outline and isinstance(style, InkStyle)):
        return style.but(boldness=boldness), []
    needed = pixels / (widest * boldness)
    notice = f"At {dpi:g} dpi, lines are at most {millimetres / needed:.2g} mm wide."
    return style.but(boldness=boldness, outline=min(round(needed, 3), 1)), [notice] * (needed > 1)


def _allowed(boldness: float) -> float:
    return min(max(round(boldness, 2), BOLDNESS[0]), BOLDNESS[1])
