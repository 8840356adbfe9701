"""Decides water and streets by regions, where a network decides by pixels.

Every rule has a bounded reach, so that neighbouring cells agree.
"""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from ..raster.grid import occupied
from ..raster.pixels import Pixels
from ..raster.planes import extreme
from .cover import CLASSES, STREET, Cover

CERTAIN, LIKELY, POSSIBLE = 225, 170, 70
"""Odds, of 255."""

SEED = 1
"""Water is certain only where all within this many pixels is."""

SPREAD = 48
"""How far it then spreads, in pixels of the odds."""

IS_STREET, FAINTEST_STREET, PEAK_REACH = 128, 85, 5
SHORTEST_STREET, WIDEST_CROSSING = 32.0, 36.0
"""In metres. Shorter stretches are yards, and paving that streets enclose is a crossing."""

LONGEST_RULE = 100
"""In pixels of the odds, which is less than a cell sees around itself."""


def settle_water(odds: Pixels) -> Pixels:
    """By hysteresis: a lake spreads from where it is certain, and a doubtful one goes."""
    water, settled = odds[..., Cover.WATER].copy(), odds.copy()
    settled[..., Cover.WATER] = 0
    wet = extreme(water, SEED, np.minimum) > CERTAIN
    if (area := occupied(wet, SPREAD + 1)).width:
        share = _share_of_water(water[area.slices], wet[area.slices])
        settled[area.slices] = with_water(odds[area.slices], share)
    return settled


def _share_of_water(water: Pixels, seeds: np.ndarray) -> np.ndarray:
    wet = ndimage.binary_dilation(seeds, iterations=SPREAD, mask=water > POSSIBLE)
    share = np.interp(np.arange(256), [0, POSSIBLE, LIKELY], [0, 0.5, 1]).astype(np.float32)[water]
    # The odds just outside are kept, as they place the shore between two pixels.
    return share * (wet | (share < 0.5) & extreme(wet, 1))


def with_water(odds: Pixels, share: np.ndarray) -> Pixels:
    """A recogniser's odds, with the dry classes sharing what a plane of water leaves them."""
    joint, wet = odds.copy(), share > 0
    # Open water is most of it, and needs no arithmetic.
    joint[..., :CLASSES] *= (share < 1)[..., None]
    wet &= share < 1
    joint[wet, :CLASSES] = odds[wet, :CLASSES] * (1 - share[wet, None]) + 0.5
    joint[..., Cover.WATER] = 255 * share + 0.5
    return joint


def settle_streets(odds: Pixels, metres: float) -> Pixels:
    """Drop scraps of street, and fill crossings. `metres` is the size of a pixel of odds."""
    settled = odds.copy()
    if (area := occupied(odds[..., STREET] > 0, LONGEST_RULE)).width:
        settled[(*area.slices, STREET)] = _streets(odds[area.slices], metres)
    return settled


def _streets(odds: Pixels, metres: float) -> Pixels:
    # A lane is too narrow for the network to be sure of, so each is measured against its own peak.
    street = odds[..., STREET].copy()
    peak = np.maximum(extreme(street, PEAK_REACH), np.full_like(street, FAINTEST_STREET * 2))
    narrow = extreme(street, PEAK_REACH, np.minimum) < FAINTEST_STREET // 4
    np.copyto(street, street * (np.float32(255) / peak), "unsafe", narrow)
    for inside, size in ((True, SHORTEST_STREET), (False, WIDEST_CROSSING)):
        labels, _ = ndimage.label((street >= IS_STREET) == inside)
        longest = min(size / metres, LONGEST_RULE)
        for label, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
            if rows.stop - rows.start < longest > columns.stop - columns.start:
                part = labels[rows, columns] == label
                if inside or (odds[rows, columns, Cover.PAVED][part] > IS_STREET).mean() > 0.8:
                    street[rows, columns][part] = IS_STREET // 2 if inside else 255
    return street
