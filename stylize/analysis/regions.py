"""Decides water and streets by regions, where a network decides by pixels.

Every rule has a bounded reach, so that neighbouring cells agree.
"""

from __future__ import annotations

from functools import reduce
from operator import or_

import numpy as np
from scipy import ndimage

from ..raster.canvas import Canvas
from ..raster.grid import Window, occupied
from ..raster.pixels import Pixels
from ..raster.planes import TINY, Floats, blur, extreme, halve, norm, ramp
from .cover import CLASSES, STREET, Cover

LIKELY, EVEN, POSSIBLE = 170, 120, 70
"""Odds, of 255."""

SEEDS = (1, 250), (4, 240)
"""Water is certain where all within some pixels passes some odds. A pool needs the higher."""

ALIKE_SEED = 205
"""Less is asked of what looks just like certain water nearby, as a river past a bridge does."""

CLOSE_SPREAD, DISTANT_SPREAD = (48, POSSIBLE), (120, EVEN)
"""How far it then spreads, in pixels of the odds, and over what odds."""

WATER_REACH = 128
"""How far certain water is felt, by likeness and then by spreading. A cell sees this far."""

LIKENESS_SAY = 4.0
"""What a perfect match with the water nearby adds to the log odds, and a bridge takes away."""

TOLERANCES = np.array([5, 2, 2, 0.7], np.float32)
"""The levels of lightness, of two hues and of roughness by which a match may differ."""

MATCH, MISMATCH = (5.0, 2.5), (7.0, 11.0)
"""The deviations from that water over which a match grows perfect, and a mismatch plain."""

ENOUGH_WATER, LIT = (0.002, 0.02), (30, 45)
"""The share of the surroundings that is certainly water, and its level, for a match to count."""

IS_STREET, FAINTEST_STREET, PEAK_REACH = 128, 85, 5
SHORTEST_STREET, WIDEST_CROSSING = 32.0, 36.0
"""In metres. Shorter stretches are yards, and paving that streets enclose is a crossing."""

LONGEST_RULE = 100
"""In pixels of the odds, which is less than a cell sees around itself."""


def settle_water(odds: Pixels, pixels: Pixels | None = None) -> Pixels:
    """By hysteresis: a lake spreads from where it is certain, and a doubtful one goes.

    Given the pixels, which are twice the size, what looks just like it grows likelier, and what
    looks nothing like it less so. That suits only close views: from afar, woods are smooth too.
    Without that check, water spreads only over what is as likely wet as dry.
    """
    water, settled = odds[..., Cover.WATER].copy(), odds.copy()
    settled[..., Cover.WATER] = 0
    seeds = _seeds(water)
    if (area := occupied(seeds, WATER_REACH)).width:
        area = Canvas(*area).covering(0, 4)
        water, seeds = water[area.slices], seeds[area.slices]
        if pixels is not None:
            alike = _looks_like(seeds, pixels[Window(*(2 * size for size in area)).slices])
            # A road beside a grey river, or a roof, may have just its colour.
            solid = np.maximum(*(odds[(*area.slices, band)] for band in (STREET, Cover.BUILDING)))
            wet = water * np.exp(LIKENESS_SAY * np.minimum(alike, 1 - solid / np.float32(255)))
            water = (255 * wet / (wet + (255 - water)) + 0.01).astype(np.uint8)
            seeds = _seeds(water) | (alike > 0.5) & (extreme(water, 3, np.minimum) > ALIKE_SEED)
        share = _share_of_water(water, seeds, *(DISTANT_SPREAD if pixels is None else CLOSE_SPREAD))
        settled[area.slices] = with_water(odds[area.slices], share)
    return settled


def _seeds(water: Pixels) -> np.ndarray:
    return reduce(or_, (extreme(water, reach, np.minimum) > least for reach, least in SEEDS))


def _looks_like(wet: np.ndarray, pixels: Pixels) -> Floats:
    """From −1 to 1: how well each place matches the water nearby, in colour and in roughness."""
    rgb = halve(np.moveaxis(pixels[..., :3], 2, 0).astype(np.float32, order="C"))
    red, green, blue = blur(rgb, 1, 1)
    roughness = blur(np.abs(rgb[1] - green), 1, 1)
    looks = np.stack([green, red - green, blue - green, roughness])
    moments = halve(halve(np.concatenate([looks * wet, looks * looks * wet, wet[None]])))
    moments = blur(moments, 1, 1, 2, 4, 8, 16)
    usual, squares = np.split(moments[:-1] / (moments[-1] + TINY), 2)
    strictness = 1 / np.sqrt(np.abs(squares - usual * usual) + TOLERANCES[:, None, None] ** 2)
    # In deep shade all things have one colour.
    trust = ramp(moments[-1], *ENOUGH_WATER) * ramp(usual[0], *LIT)
    usual, strictness, trust = (
        planes.repeat(4, -1).repeat(4, -2)[..., : wet.shape[0], : wet.shape[1]]
        for planes in (usual, strictness, trust)
    )
    apart = blur(norm((looks - usual) * strictness), 1, 1)
    return trust * (ramp(apart, *MATCH) - ramp(apart, *MISMATCH))


def _share_of_water(water: Pixels, seeds: np.ndarray, reach: int, least: int) -> np.ndarray:
    wet = ndimage.binary_dilation(seeds, iterations=reach, mask=water > least)
    share = np.interp(np.arange(256), [0, least, LIKELY], [0, 0.5, 1]).astype(np.float32)[water]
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
            if max(rows.stop - rows.start, columns.stop - columns.start) < longest:
                part = labels[rows, columns] == label
                if inside or (odds[rows, columns, Cover.PAVED][part] > IS_STREET).mean() > 0.8:
                    street[rows, columns][part] = IS_STREET // 2 if inside else 255
    return street
