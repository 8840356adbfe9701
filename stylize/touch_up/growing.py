"""Finds the shapes around a click by colour alone.

The region of colours like the click's is grown with more and more tolerance. Where it has met a
thing's edge on all sides it stops growing for a while, and its rim is steep: those are the shapes.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..raster.grid import Window, occupied
from ..raster.pixels import Pixels
from ..raster.planes import Floats

TOLERANCES = np.geomspace(2.5, 64, 16)
"""In levels."""

LIGHT_WEIGHT = 0.45
"""The slopes of a roof, and ripples, differ in lightness far more than in colour."""

CHROMA_WEIGHT = 1.6
EDGE_WEIGHT = 1.0
SAMPLE = 2
"""The click's colour is that of the pixels this near it."""

LEAST_PIXELS = 20
FIRST_REACH = 96
FLOOD = 0.5
"""A region that covers this share of the picture grows no further."""

SIZES = (20, 200, 2000), (0.3, 0.7, 1)
"""How likely a region of so many pixels is a thing that one would click, and not a spot on it."""

STEADINESS, MIXTURE, RAGGEDNESS = 0.5, 0.2, 0.25
"""How much it counts against a region that it still grows, has many colours, or a long rim."""


class Candidate(NamedTuple):
    """A shape as a mask on a window of a picture, and how likely it is a whole thing, up to 1."""

    window: Window
    mask: np.ndarray
    score: float


class Colours:
    """A picture, made ready for any number of clicks."""

    def __init__(self, pixels: Pixels) -> None:
        red, green, blue = np.moveaxis(pixels[..., :3], 2, 0).astype(np.float32)
        light = (red + green + blue) / 3
        # Shade keeps a colour's proportions.
        gain = CHROMA_WEIGHT * np.sqrt(128 / (light + 24))
        planes = LIGHT_WEIGHT * light, gain * (red - green), gain * ((red + green) / 2 - blue) * 0.6
        self._planes: Floats = ndimage.gaussian_filter(np.stack(planes), (0, 1, 1), truncate=2)
        slopes = (np.gradient(self._planes, axis=axis) for axis in (1, 2))
        self._edges = np.sqrt(sum((slope**2).sum(0) for slope in slopes))
        self._shown = pixels[..., 3] > 0

    def grow(self, x: int, y: int) -> list[Candidate]:
        """The regions around a pixel, from the smallest up."""
        whole = Window(0, 0, self._shown.shape[1], len(self._shown))
        own = _around(x, y, SAMPLE).intersect(whole).slices
        colour = np.median(self._planes[(..., *own)].reshape(3, -1), 1)[:, None, None]
        apart = np.sqrt(((self._planes - colour) ** 2).sum(0)) + EDGE_WEIGHT * self._edges
        apart[~self._shown] = np.inf
        found, reach = [], FIRST_REACH
        for tolerance in TOLERANCES:
            while True:
                window = _around(x, y, reach).intersect(whole)
                mask = _region(apart[window.slices] < tolerance, x - window.x, y - window.y)
                held = occupied(mask).moved(window.x, window.y)
                if window == whole or not held.width or _is_inside(held, _around(x, y, reach - 2)):
                    break
                reach *= 3
            if held.width:
                found.append(self._candidate(window, mask))
                if mask.sum() > FLOOD * self._shown.size:
                    break
        areas = np.array([candidate.mask.sum() for candidate in found])
        growth = np.append(areas[1:], 2 * areas[-1:]) / areas
        return [
            candidate._replace(score=candidate.score * np.interp(area, *SIZES) / rate**STEADINESS)
            for candidate, area, rate in zip(found, areas, growth)
            if area >= LEAST_PIXELS
        ]

    def _candidate(self, window: Window, mask: np.ndarray) -> Candidate:
        part = occupied(mask, 4)
        # The edge's own pixels are half the thing's.
        mask, window = _spread(mask[part.slices]), part.moved(window.x, window.y)
        mask &= self._shown[window.slices]
        filled = _filled(mask)
        core, edges = ~_spread(_spread(~filled)), self._edges[window.slices]
        rim = _spread(filled) & _spread(~filled)
        if not rim.any() or not core.any():
            return Candidate(window, mask, 0.05)
        mixed = np.sqrt(self._planes[(..., *window.slices)][:, core][:, ::3].var(1).sum())
        steep, rough = np.percentile(edges[rim], 30), edges[core].mean() + MIXTURE * mixed + 0.5
        girth = (_spread(mask) & ~mask).sum() / (4 * np.sqrt(mask.sum()))
        return Candidate(window, mask, steep / (steep + 2 * rough) / max(girth, 1.3) ** RAGGEDNESS)


def _around(x: int, y: int, reach: int) -> Window:
    return Window(x - reach, y - reach, 2 * reach + 1, 2 * reach + 1)


def _is_inside(inner: Window, outer: Window) -> bool:
    return inner.intersect(outer) == inner


def _spread(mask: np.ndarray) -> np.ndarray:
    """By a pixel each way, many times sooner than SciPy's dilation."""
    tall = mask.copy()
    tall[1:] |= mask[:-1]
    tall[:-1] |= mask[1:]
    wide = tall.copy()
    wide[:, 1:] |= tall[:, :-1]
    wide[:, :-1] |= tall[:, 1:]
    return wide


def _region(alike: np.ndarray, x: int, y: int) -> np.ndarray:
    """What hangs together with a pixel, or with one beside it, by more than a thread."""
    labels, _ = ndimage.label(~_spread(~alike))
    near = labels[max(y - 3, 0) : y + 4, max(x - 3, 0) : x + 4]
    if not near.any():
        return np.zeros_like(alike)
    return _spread(labels == np.bincount(near[near > 0]).argmax())


def _filled(mask: np.ndarray) -> np.ndarray:
    labels, _ = ndimage.label(np.pad(~mask, 1, constant_values=True))
    return labels[1:-1, 1:-1] != labels[0, 0]
