"""Decides water and streets by regions, where a network decides by pixels.

Every rule has a bounded reach, so that neighbouring cells agree.
"""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from ..raster.pixels import Pixels
from .cover import CLASSES, STREET, Cover

CERTAIN, LIKELY, POSSIBLE = 225, 170, 70
"""Odds, of 255."""

SEED = 3
"""Water is certain only where a square of this side is."""

SPREAD = 48
"""How far it then spreads, in pixels of the odds."""

IS_STREET, FAINTEST_STREET, PEAK_SPAN = 128, 85, 11
SHORTEST_STREET, WIDEST_CROSSING = 32.0, 36.0
"""In metres. Shorter stretches are yards, and paving that streets enclose is a crossing."""

LONGEST_RULE = 100
"""In pixels of the odds, which is less than a cell sees around itself."""


def settle_water(odds: Pixels) -> Pixels:
    """By hysteresis: a lake spreads from where it is certain, and a doubtful one goes."""
    water = odds[..., Cover.WATER]
    wet = water > CERTAIN
    if not wet.any():
        return with_water(odds, np.zeros(water.shape, np.float32))
    wet = ndimage.binary_erosion(wet, np.ones((SEED, SEED), bool))
    wet = ndimage.binary_dilation(wet, iterations=SPREAD, mask=water > POSSIBLE)
    share = np.interp(np.arange(256), [0, POSSIBLE, LIKELY], [0, 0.5, 1]).astype(np.float32)[water]
    # The odds just outside are kept, as they place the shore between two pixels.
    return with_water(odds, share * (wet | (share < 0.5) & ndimage.binary_dilation(wet)))


def with_water(odds: Pixels, share: np.ndarray) -> Pixels:
    """A recogniser's odds, with the dry classes sharing what a plane of water leaves them."""
    joint, wet = odds.copy(), share > 0
    joint[wet, :CLASSES] = odds[wet, :CLASSES] * (1 - share[wet, None]) + 0.5
    joint[..., Cover.WATER] = 255 * share + 0.5
    return joint


def settle_streets(odds: Pixels, metres: float) -> Pixels:
    """Drop scraps of street, and fill crossings. `metres` is the size of a pixel of odds."""
    # A lane is too narrow for the network to be sure of, so each is measured against its own peak.
    street = odds[..., STREET]
    peak = ndimage.maximum_filter(street, PEAK_SPAN).clip(FAINTEST_STREET * 2)
    narrow = ndimage.minimum_filter(street, PEAK_SPAN) < FAINTEST_STREET // 4
    street = np.where(narrow, street * (np.float32(255) / peak), street).astype(np.uint8)
    paved = odds[..., Cover.PAVED] > IS_STREET
    for inside, size in ((True, SHORTEST_STREET), (False, WIDEST_CROSSING)):
        labels, _ = ndimage.label((street >= IS_STREET) == inside)
        for label, place in enumerate(ndimage.find_objects(labels), 1):
            if max(side.stop - side.start for side in place) < min(size / metres, LONGEST_RULE):
                part = labels[place] == label
                if inside or paved[place][part].mean() > 0.8:
                    street[place][part] = IS_STREET // 2 if inside else 255
    return np.concatenate([odds[..., :STREET], street[..., None], odds[..., STREET + 1 :]], 2)
