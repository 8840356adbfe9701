"""Frames whose lines hold still: a few are drawn, and carried to the rest on the scene's surfaces.

Two drawings of nearly the same view differ in every line, which makes a film boil. Here a line is
drawn once, moves with what it lies on, and gives way to the next drawing's over several frames.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from ..array_types import NDArray
from ..raster.pixels import Pixels
from ..raster.planes import Floats, blur, extreme, ramp
from .reprojection import Places, landing
from .shot import Depth, Shot

Packed = NDArray[np.uint32]
"""RGB in the low bytes of one number, so that one look-up fetches all three."""

OUTLINE = 3
"""An outline reaches this many plain pixels past its thing, and must move with it."""

FINENESS = 2
"""Drawings are enlarged first, so that they are read equally sharp on and between their pixels."""

SOFTNESS = (1.5, 2.3, 2.9, 4.5), (0.35, 0.5, 0.65, 0.95)
"""Detail of one pixel shimmers as it moves. A drawing with so many times its scene's amount of
that is blurred by so many pixels."""

BORDER = 24
"""Over this many pixels a drawing fades towards its edge, where the other one takes over."""

DOUBTFUL = 0.02
"""A pixel that is trusted less than this is a gap. Gaps are filled a little beyond that."""

MOST_TEARING = 0.2
"""In pixels. Beyond it an edge looks jagged."""


class Key:
    """A drawn frame, blurred by `softness` pixels."""

    def __init__(self, cartoon: Pixels, depth: Depth, density: float, softness: float) -> None:
        self.reach, self.softness = round(OUTLINE * density), softness
        self._depth = _with_outlines(depth, self.reach)
        size = FINENESS * cartoon.shape[1], FINENESS * cartoon.shape[0]
        fine = Image.fromarray(cartoon).convert("RGBX").resize(size, Image.LANCZOS)  # type: ignore[attr-defined]
        fine = fine.filter(ImageFilter.GaussianBlur(softness * FINENESS))
        self._fine = np.frombuffer(fine.tobytes(), np.uint32).reshape(size[::-1])

    def seen_at(self, places: Places) -> tuple[Packed, Floats]:
        """Its colours at some pixels of another view, and how far each can be trusted."""
        x, y, miss, inside = landing(places, self._depth)
        miss = np.minimum(miss.clip(0) - inside.clip(None, 0), 100) ** 2
        return self._read(x, y), (0.1 + ramp(inside, 0, BORDER)) / (1 + miss * miss)

    def tearing(self, places: Places) -> Floats:
        """By how many pixels the neighbours in another view part company in this one."""
        x, y, _, _ = landing(places, self._depth)
        shifts = np.stack([x - places.x, y - places.y])
        return np.abs(shifts - blur(shifts, 1, 1)).sum(0)

    def _read(self, x: Floats, y: Floats) -> Packed:
        rows, columns = self._fine.shape
        # In 256ths of a fine pixel.
        across, down = (
            ((place + 0.5) * (256 * FINENESS) - 127.5).clip(0, 256 * (side - 2)).astype(np.uint32)
            for place, side in ((x, columns), (y, rows))
        )
        index, fine = ((down >> 8) * columns + (across >> 8)).astype(np.intp), self._fine.ravel()
        across &= 255
        down &= 255
        above = _between(fine.take(index), fine[1:].take(index), across)
        below = _between(fine[columns:].take(index), fine[columns + 1 :].take(index), across)
        return _between(above, below, down)


class Frame:
    """A view that takes its colours from drawings of the scene, by their shares."""

    def __init__(self, depth: Depth, keys: Sequence[tuple[Key, float]]) -> None:
        (first, share), *others = self._keys = keys
        self._places = Places.of(_with_outlines(depth, first.reach))
        self._colours, self._trust = first.seen_at(self._places)
        self._weight = self._trust * share
        for key, share in others:
            self._add(key, share, self._places, ...)

    @property
    def gaps(self) -> float:
        """The share of it that is hidden in every drawing so far, or lies outside them."""
        return float(np.mean(self._trust < DOUBTFUL))

    def fill_sky(self, sky: Key) -> None:
        """Take the gaps in its sky from a drawing of the sky alone."""
        where = np.nonzero((self._trust < 10 * DOUBTFUL) & (self._places.nearness == 0))
        self._add(sky, 1.0, self._places.at(*where), where)

    def mend(self, own: Key) -> None:
        """Take the gaps from a drawing of this very view, and the edges that carrying has torn."""
        torn = sum(share * key.tearing(self._places) for key, share in self._keys) > MOST_TEARING
        mask = extreme(torn | (self._trust < 10 * DOUBTFUL), 1).astype(np.float32)
        part = (256 * blur(mask, 1, 1)).astype(np.uint32)
        where = np.nonzero(part)
        colours, _ = own.seen_at(self._places.at(*where))
        self._colours[where] = _between(self._colours[where], colours, part[where])

    def rgb(self) -> Pixels:
        return self._colours.view(np.uint8).reshape(*self._colours.shape, 4)[..., :3]

    def _add(self, key: Key, share: float, places: Places, where: Any) -> None:
        colours, trust = key.seen_at(places)
        self._trust[where] = np.maximum(self._trust[where], trust)
        self._weight[where] += trust * share
        part = (trust * (256 * share) / self._weight[where] + 0.5).astype(np.uint32)
        self._colours[where] = _between(self._colours[where], colours, part)


def softness_for(cartoon: Pixels, shot: Shot) -> float:
    """The blur after which a drawing shimmers about as little as the scene that it shows."""
    scene = (shot.depth.nearness > 0) & extreme(shot.pixels[..., 3] == 255, 1, np.minimum)

    def detail(pixels: Pixels) -> float:
        green = pixels[..., 1].astype(np.float32)
        return float(np.abs(green - blur(green, 1, 1)).sum(where=scene))

    return float(np.interp(detail(cartoon) / max(detail(shot.pixels), 1), *SOFTNESS))


def _between(first: Packed, second: Packed, part: Packed) -> Packed:
    """Mix packed colours, by 256ths. Red and blue are far enough apart to share a product."""
    rest = 256 - part
    outer = (first & 0xFF00FF) * rest + (second & 0xFF00FF) * part + 0x800080
    green = (first & 0xFF00) * rest + (second & 0xFF00) * part + 0x8000
    return ((outer & np.uint32(0xFF00FF00)) | (green & 0xFF0000)) >> 8


def _with_outlines(depth: Depth, reach: int) -> Depth:
    """Near things grow by their outlines. Slopes stay as they are."""
    nearness = depth.nearness
    grown, shrunk = (extreme(nearness, reach, pick) for pick in (np.maximum, np.minimum))
    # A plane rises as far to one side of a pixel as it falls to the other.
    beside_a_step = grown - nearness > 3 * (nearness - shrunk)
    return replace(depth, nearness=np.where(beside_a_step, grown, nearness))
