"""Highlights, as veils over all the rest and rings around what is spared."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..engines.illustrator.highlights import ACCENT, MUTED_LIGHT, MUTING, spotlight
from ..engines.illustrator.page import Page
from ..guides.marking import coverage
from ..raster.canvas import Canvas
from ..raster.grid import Tiling, Window
from ..vector.shapes import Sheet, faded
from .document import Group, Paths
from .medium import Medium
from .tracing.borders import outline_of

GREYING = 0.47
"""What the rest loses of its colour, besides what the veil takes."""


def highlight_layers(page: Page, whole: Window, medium: Medium) -> Iterator[Group]:
    """From the lowest up."""
    spots = spotlight(page.features, page.town)
    ring, muted = np.empty((2, whole.height, whole.width), np.uint8)
    for window in Tiling(whole.width, whole.height):
        red, *_, spared = 255 * coverage(spots, Canvas(*window))
        ring[window.slices], muted[window.slices] = red, 255 - spared
    veil, grey = outline_of(muted), medium.on_paper(np.full(3, MUTED_LIGHT))
    # As a layer's own opacity, the first would be blended wrongly by Cairo.
    for name, paths, colour, blend in (
        ("Greying", veil, faded(grey, GREYING), "color"),
        ("Muting", veil, faded(grey, MUTING), "normal"),
        ("Highlights", outline_of(ring), medium.on_paper(ACCENT), "normal"),
    ):
        (sheet := Sheet()).add_paths(paths, colour)
        if shapes := sheet.in_order():
            yield Group(name, [Paths(shapes)], blend=blend)
