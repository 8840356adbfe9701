"""Frames whose lines hold still: a few are drawn, and carried to the rest on the scene's surfaces.

Two drawings of nearly the same view differ in every line, which makes a film boil. Here a line is
drawn once, moves with what it lies on, and gives way to the next drawing's over several frames.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Callable

import numpy as np
from PIL import Image

from ..array_types import NDArray
from ..raster.pixels import Pixels
from ..raster.planes import Floats, ramp
from .reprojection import landing
from .shot import Depth

OUTLINE = 2
"""An outline reaches this many pixels past its thing, and must move with it."""

FINENESS = 2
"""Drawings are enlarged first, so that reading between their pixels does not blur them."""

BORDER = 24
"""Over this many pixels a drawing fades towards its edge, where the other one takes over."""

MOST_UNSEEN = 0.004
"""If its two drawings miss more than this share of a frame, the frame is drawn too."""

LAST_RESORT = 0.01


class Key:
    """A drawn frame."""

    def __init__(self, cartoon: Pixels, depth: Depth) -> None:
        self.cartoon, self.depth = cartoon[..., :3], _with_outlines(depth)
        size = [FINENESS * side for side in depth.nearness.shape[::-1]]
        fine = np.asarray(Image.fromarray(self.cartoon).resize(size, Image.LANCZOS).convert("RGBA"))
        self._fine = np.pad(fine.view(np.uint32)[..., 0], (0, 1), "edge")

    def seen_from(self, depth: Depth) -> tuple[Pixels, Floats]:
        """Its colours in another view, as RGBA, and how far each of them can be trusted."""
        x, y, miss = landing(depth, self.depth)
        height, width = miss.shape
        inside = np.minimum(np.minimum(x, width - 1 - x), np.minimum(y, height - 1 - y))
        miss -= inside.clip(None, 0)
        miss = np.minimum(miss, 30, out=miss) ** 2
        trust = (0.05 + ramp(inside, 0, BORDER)) / (1 + miss * miss)
        return self._read(x, y), trust

    def _read(self, x: Floats, y: Floats) -> Pixels:
        rows, columns = self._fine.shape
        # In 256ths of a fine pixel.
        across, down = (
            ((place + 0.5) * (256 * FINENESS) - 127.5).clip(0, 256 * (side - 2)).astype(np.uint32)
            for place, side in ((x, columns), (y, rows))
        )
        index, fine = ((down >> 8) * columns + (across >> 8)).astype(np.intp), self._fine.ravel()
        across &= 255
        above = _between(fine.take(index), fine[1:].take(index), across)
        below = _between(fine[columns:].take(index), fine[columns + 1 :].take(index), across)
        return _between(above, below, down & 255).view(np.uint8).reshape(*x.shape, 4)


def in_between(depth: Depth, keys: Sequence[tuple[Key, float]], draw: Callable[[], Key]) -> Pixels:
    """A frame as RGB, from the drawings around it and their shares. `draw` draws the frame."""
    depth = _with_outlines(depth)
    views = [(*key.seen_from(depth), share) for key, share in keys]
    if np.mean(np.max([trust for _, trust, _ in views], 0) < LAST_RESORT) > MOST_UNSEEN:
        views.append((*draw().seen_from(depth), LAST_RESORT / 4))
    frame, weight = views[0][0].view(np.uint32)[..., 0], views[0][1] * views[0][2]
    for pixels, trust, share in views[1:]:
        weight += trust * share
        part = (trust * (256 * share) / weight + 0.5).astype(np.uint32)
        frame = _between(frame, pixels.view(np.uint32)[..., 0], part)
    return frame.view(np.uint8).reshape(*frame.shape, 4)[..., :3]


def _between(
    first: NDArray[np.uint32], second: NDArray[np.uint32], part: NDArray[np.uint32]
) -> NDArray[np.uint32]:
    """Mix packed colours, by 256ths. Red and blue are far enough apart to share a product."""
    rest = 256 - part
    outer = (first & 0xFF00FF) * rest + (second & 0xFF00FF) * part + 0x800080
    green = (first & 0xFF00) * rest + (second & 0xFF00) * part + 0x8000
    return ((outer & np.uint32(0xFF00FF00)) | (green & 0xFF0000)) >> 8


def _with_outlines(depth: Depth) -> Depth:
    """Near things grow by their outlines. Slopes stay as they are."""
    grown = np.pad(depth.nearness, OUTLINE, "edge")
    for _ in range(OUTLINE):
        grown = np.maximum(np.maximum(grown[:-2], grown[2:]), grown[1:-1])
        grown = np.maximum(np.maximum(grown[:, :-2], grown[:, 2:]), grown[:, 1:-1])
    # A plane rises as far to one side of a pixel as it falls to the other.
    shrunk = np.pad(depth.nearness, OUTLINE, "edge")
    for _ in range(OUTLINE):
        shrunk = np.minimum(np.minimum(shrunk[:-2], shrunk[2:]), shrunk[1:-1])
        shrunk = np.minimum(np.minimum(shrunk[:, :-2], shrunk[:, 2:]), shrunk[:, 1:-1])
    beside_a_step = grown - depth.nearness > 3 * (depth.nearness - shrunk)
    return replace(depth, nearness=np.where(beside_a_step, grown, depth.nearness))
