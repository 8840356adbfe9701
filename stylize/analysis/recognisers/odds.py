"""What both recognisers do with their network: one close look, and one wide look for water."""

from __future__ import annotations

import hashlib
from functools import cache
from pathlib import Path
from typing import Callable

import numpy as np

from ...raster.canvas import Canvas
from ...raster.grid import Window, occupied
from ...raster.nodata import fill_nodata
from ...raster.pixels import Pixels
from ...raster.planes import Floats, blur, clamp, halve
from ..cover import BANDS, CLASSES, STREET, Cover

WEIGHTS = Path(__file__).with_name("weights")

Network = Callable[[Pixels], Floats]
"""From RGB whose sides are multiples of `GRANULE` to logits: bands × rows × columns, half size."""

GRANULE = 16
WIDE = 4
"""How many times coarser the wide look is."""

FEATHER, MARGIN = 32, 16
"""A cell's odds go this far past it, to fade into its neighbour's. A look sees this far more."""

CELL, REACH, ALIGN = 768, WIDE * (FEATHER + MARGIN), WIDE * GRANULE
"""Cells are fixed to the ground, so a place gets the same odds in any job that covers it."""

MOST_METRES = 2.5
"""In coarser pixels no roof or tree can be made out, and the wide look loses whole islands."""

WIDE_WEIGHT = 0.7
WIDE_SAY, DISTANT_SAY = (-2.0, 3.0), (-2.0, 0.0)
"""The most that the wide look takes from the log odds of water, and adds to them."""

BY_NODATA, UNSURE_WATER = 0.04, 0.9
"""Filled nodata is as smooth as water. With this share of it around, water needs support."""


def recognise(
    network: Network, pixels: Pixels, cell: Window, metres: float = 0, wide: Network | None = None
) -> Pixels:
    """The odds of a cell of RGBA pixels, as bytes: rows × columns × bands, at half size.

    Those of the dry classes hold given that a place is dry, so the wide look, which feels a
    picture's edge from far off, cannot move them. `regions.with_water` makes all add up to 1.
    """
    half = cell.halved()
    odds = np.zeros((half.height, half.width, BANDS), np.uint8)
    if (known := occupied(pixels[cell.slices][..., 3] > 0)).width:
        known = Canvas(*known).covering(0, 2)
        says = WIDE_SAY if metres <= MOST_METRES else DISTANT_SAY
        odds[known.halved().slices] = _odds(
            network, wide or network, says, pixels, known.moved(*cell[:2])
        )
    return odds


def _odds(
    network: Network, wide: Network, says: tuple[float, float], pixels: Pixels, cell: Window
) -> Pixels:
    rgb = fill_nodata(pixels)
    whole = Window(0, 0, rgb.shape[1], rgb.shape[0])
    near = Canvas(*cell).covering(MARGIN, GRANULE).intersect(whole)
    half = cell.moved(-near.x, -near.y).halved()
    logits = _look(network, rgb[near.within(whole)])[(..., *half.within(whole))]

    # Where nothing but water or soil is in sight, only the shape of the shore can tell.
    reduced = halve(halve(np.moveaxis(rgb, 2, 0).astype(np.float32)))
    far = _water(_look(wide, np.moveaxis(reduced + 0.5, 0, 2).astype(np.uint8)))
    on_far = Canvas(cell.x / (2 * WIDE), cell.y / (2 * WIDE), half.width, half.height, WIDE, WIDE)
    # In whole steps, so that the faint pull of a distant edge seldom moves a shore.
    steps = np.rint((WIDE_WEIGHT * far).clip(*says))
    water, say = logits[Cover.WATER].copy(), on_far.smooth(blur(steps, 1, 1, 1, 1))

    logits[Cover.WATER] = -np.inf
    likeliest = logits[:CLASSES].max(0)
    land = np.exp(logits[:CLASSES] - likeliest)
    total = land.sum(0)
    # Training weighs streets double, which this takes back.
    logits[STREET] -= np.log(2)
    odds = np.concatenate([land / total, _sigmoid(logits[CLASSES:])])
    # The wide look cannot see a bridge or a jetty, and must not flood it.
    say -= clamp(say, 0, np.inf) * (odds[Cover.PAVED] + odds[Cover.BUILDING])
    odds[Cover.WATER] = _sigmoid(water + say - likeliest - np.log(total))
    if not (known := pixels[::2, ::2, 3] > 0).all():
        own = cell.halved().within(whole)
        by_nodata = blur(~known * np.float32(1), 1, 1, 2, 4, 8, 16, 16)[own] > BY_NODATA
        odds[Cover.WATER][by_nodata] = odds[Cover.WATER][by_nodata].clip(0, UNSURE_WATER)
        odds *= known[own]
    return np.moveaxis(odds * 255 + 0.5, 0, 2).astype(np.uint8, order="C")


@cache
def fingerprint(weights: Path) -> str:
    """A short hash, by which a cluster's workers are seen to agree."""
    return hashlib.sha256(weights.read_bytes()).hexdigest()[:16]


def _sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _look(network: Network, rgb: Pixels) -> Floats:
    height, width = rgb.shape[:2]
    padding = (0, -height % GRANULE), (0, -width % GRANULE), (0, 0)
    return network(np.pad(rgb, padding, "symmetric"))


def _water(logits: Floats) -> Floats:
    """The log odds of water against the likeliest other class."""
    return logits[Cover.WATER] - np.delete(logits[:CLASSES], Cover.WATER, 0).max(0)
