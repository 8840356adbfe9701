"""Asks SAM for the shapes around a click, wherever its engine runs."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace

import numpy as np
from scipy import ndimage

from ..engines.contract import EngineOpener, EngineRequest, Tile
from ..progress import Report
from ..raster.grid import occupied
from ..raster.pixels import Pixels
from .growing import Candidate

ENGINE = "outline"


def ask_sam(
    request: EngineRequest,
    open_engine: EngineOpener,
    pixels: Pixels,
    x: int,
    y: int,
    report: Report,
) -> list[Candidate]:
    """The shapes around a pixel of a picture of at most 1024 a side."""
    tile = Tile(pixels, guides={"click": np.array([x + 0.5, y + 0.5])})
    with closing(open_engine(replace(request, recogniser=ENGINE), report)) as engine:
        shapes = engine.paint(tile, report)
    found = []
    for scores in np.moveaxis(shapes, 2, 0):
        # SAM adds things that look alike, and the user clicked on one.
        labels, _ = ndimage.label((scores > 0) & (pixels[..., 3] > 0))
        if labels[y, x]:
            window = occupied(mask := labels == labels[y, x], 2)
            found.append(Candidate(window, mask[window.slices], scores[y, x] / 255))
    return found
