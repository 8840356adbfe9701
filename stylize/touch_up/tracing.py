"""Turns a ragged mask into a shape that a hand might have drawn, and picks the likeliest."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from shapely.geometry import JOIN_STYLE, Polygon, box
from shapely.geometry.base import BaseGeometry
from shapely.ops import unary_union

from ..analysis.cover import BANDS, Cover
from ..analysis.roofs import find_roofs
from ..analysis.scene import Roofs
from ..raster.grid import Window
from ..raster.pixels import Pixels
from .growing import Candidate

HOLE_SHARE, HOLE_METRES = 0.03, 12
"""A hole is kept if it is this share of its shape, or this wide. Others are boats or glints."""

ROOF_AREAS = (6, 40, 400, 3000, 15_000), (0.1, 1, 1, 0.7, 0.1)
LAND_AREAS = (6, 100, 2000), (0.3, 0.75, 1)
"""How likely a thing of so many square metres is what was meant."""

LEAST_FIT = 0.72
ROOF_SIDE = 40
"""A roof is cut into wings at about this size in pixels, at which its noise is gone."""

ALIKE = 0.85
"""Shapes that share this much of their area are one choice."""


def likeliest(found: Sequence[Candidate], metres: float, is_roof: bool) -> list[Candidate]:
    """The distinct shapes, the likeliest first. All hold one pixel, of the given size."""

    def odds(candidate: Candidate) -> float:
        sizes, shares = ROOF_AREAS if is_roof else LAND_AREAS
        size = np.interp(math.log(candidate.mask.sum() * metres**2), np.log(sizes), shares)
        return candidate.score * size * (_solidity(candidate.mask) ** 2 if is_roof else 1)

    kept: list[Candidate] = []
    for candidate in sorted(found, key=odds, reverse=True):
        areas = (sorted((other.mask.sum(), candidate.mask.sum())) for other in kept)
        if all(less < ALIKE * more for less, more in areas):
            kept.append(candidate)
    return kept


def traced(candidate: Candidate, metres: float) -> BaseGeometry:
    """With a smooth outline and no small holes, in the pixels of its picture."""
    window, mask, _ = candidate
    gaps, _ = ndimage.label(np.pad(~mask, 1, constant_values=True))
    is_filled = np.bincount(gaps.ravel()) < min(
        HOLE_SHARE * mask.sum(), (HOLE_METRES / metres) ** 2
    )
    is_filled[0], is_filled[gaps[0, 0]] = True, False
    row, column = np.nonzero(np.diff(is_filled[gaps[1:-1]], axis=1))
    runs = zip(column[::2] + window.x, row[::2] + window.y, column[1::2] + window.x)
    whole = unary_union([box(start, y, stop, y + 1) for start, y, stop in runs])
    radius = np.clip(whole.area / whole.length / 3, 1, 5)
    return whole.simplify(1).buffer(radius, 4).buffer(0.5 - radius, 4).simplify(0.6)


def squared(candidate: Candidate, pixels: Pixels, metres: float) -> BaseGeometry:
    """As a building, with straight sides and square corners if those fit it."""
    shape = traced(candidate, metres)
    for simple in (_wings(candidate, pixels, metres), shape.minimum_rotated_rectangle):
        if simple.intersection(shape).area > LEAST_FIT * simple.union(shape).area:
            return simple
    return shape.simplify(math.sqrt(shape.area) / 12)


def _wings(candidate: Candidate, pixels: Pixels, metres: float) -> BaseGeometry:
    """The rectangles that a recognised roof of this shape would be drawn as, made one."""
    window, mask, _ = candidate
    step, border = max(round(math.sqrt(mask.sum()) / ROOF_SIDE), 1), 8
    sure = mask[:: 2 * step, :: 2 * step] * np.uint8(255)
    odds = np.zeros((len(sure) + border, sure.shape[1] + border, BANDS), np.uint8)
    odds[border // 2 : -border // 2, border // 2 : -border // 2, Cover.BUILDING] = sure
    photo = pixels[window.slices][::step, ::step]
    photo = np.pad(photo, ((border, border + 1), (border, border + 1), (0, 0)), "edge")
    place = Window(0, 0, 2 * odds.shape[1], 2 * len(odds))
    table = find_roofs(odds, photo[place.slices], place, place, metres * step)
    corners = (Roofs(*table.T).corners() - border - 1) * step + 0.5 + window[:2]
    joint, gap = {"join_style": JOIN_STYLE.mitre, "mitre_limit": 3}, 2.0 * step
    whole = unary_union([Polygon(wing).buffer(gap, **joint) for wing in corners])
    return whole.buffer(-gap, **joint).simplify(gap)


def _solidity(mask: np.ndarray) -> float:
    """The share that a mask fills of the smallest rectangle around it, at any of some angles."""
    step = max(round(math.sqrt(mask.sum()) / ROOF_SIDE), 1)
    if not len(points := np.argwhere(mask[::step, ::step])):
        return 0.0
    angles = np.radians(np.arange(0, 180, 7.5))
    across, along = np.split(np.ptp(points @ [np.cos(angles), np.sin(angles)], axis=0) + 1, 2)
    return len(points) / (across * along).min()
