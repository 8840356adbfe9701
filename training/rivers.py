"""Lays synthetic rivers over crops, as the labelled places have almost none."""

from __future__ import annotations

from typing import Callable

import cv2
import numpy as np

from ..stylize.analysis.cover import Cover
from .disguises import GRAVELS, MEADOWS, WATERS, shaded, share_of
from .places import Crop
from .sketches import BITS, IS_STREET, NO, UNKNOWN, YES
from .textures import Random, between, cast, graded, grey, noise, paint, tinted, turned_axes

Find = Callable[..., Crop]
"""Cuts another crop, that is mostly some covers."""

DRY = 0.2
"""The share of channels that hold land, and show that a pasted edge is no sign of water."""


def add_river(crop: Crop, find: Find, rng: Random) -> None:
    """Lay a river or a pond over a crop, in place."""
    side = len(crop.pixels)
    x, y = turned_axes(rng, side)
    across, along = x + rng.normal(0, side / 6), y + rng.normal(0, side / 5)
    if rng.random() < 0.15:
        across = np.hypot(across, along * rng.uniform(0.5, 1))
    half, wild = max(between(rng, 5, 70) / crop.metres, 4), rng.random() < 0.8
    across = np.abs(across + noise(rng, side, 220) * rng.uniform(0, 22) * wild)
    depth = half - across + wild * noise(rng, side, 45) * rng.uniform(0, min(half / 6, 7))

    if rng.random() < 0.8:
        banks = find(Cover.TREE) if rng.random() < 0.6 else find(Cover.GRASS, Cover.TREE)
        width = rng.uniform(3, 30) / crop.metres * (1 + 0.5 * noise(rng, side, 90))
        _paste(crop, banks, depth + 3 * _leaves(banks) > -width)
    if wild:
        # Bushes overhang the water, so the shore follows the light and shade of the banks.
        depth += noise(rng, side, 6) * 0.5 - _leaves(crop) * between(rng, 0.5, 5)
    if rng.random() < DRY:
        _fill_with_land(crop, find, depth > 0, rng)
        return

    if wild and rng.random() < 0.35:
        bars = depth > -rng.uniform(0, 3) / crop.metres
        depth -= (noise(rng, side, 40, 2.5) - 0.7).clip(0) * half * rng.uniform(0, 1.2)
        stones = noise(rng, side, 2) * rng.uniform(3, 16) + noise(rng, side, 12) * 8
        paint(crop.pixels, tinted(stones, 1, rng.choice(GRAVELS) * rng.uniform(0.6, 1)), bars, 1)
        crop.labels[bars] = BITS["bare"], NO, NO
    wet, water = depth > 0, _water(depth, find, rng)
    if rng.random() < 0.4:
        tall = (share_of(crop, Cover.TREE, Cover.BUILDING) > 0.5) & (_leaves(crop) > -0.3) & ~wet
        offset = rng.normal(0, min(4 / crop.metres, half / 3), 2)
        paint(water, shaded(water, rng, rng.uniform(0.2, 0.6)), cast(tall, offset), 0.8)
    paint(crop.pixels, water, wet, between(rng, 0.5, 1.5))
    crop.labels[wet] = BITS["water"], NO, NO
    for _ in range(rng.choice(3, p=(0.6, 0.3, 0.1))):
        aside = along + x * rng.normal(0, 0.3) + rng.normal(0, side / 5)
        _add_bridge(crop, aside * crop.metres, across < half + 12 / crop.metres, rng)


def _leaves(crop: Crop) -> np.ndarray:
    """How much lighter each pixel is than its surroundings, about 1 on a sunlit crown."""
    light = cv2.GaussianBlur(grey(crop.pixels), (0, 0), 1.5)
    return (light - cv2.blur(light, (25, 25))) / 20


def _paste(crop: Crop, other: Crop, where: np.ndarray) -> None:
    paint(crop.pixels, other.pixels, where, 0.8)
    cv2.copyTo(other.labels, where.view(np.uint8), crop.labels)
    crop.odds[where[::2, ::2]] = other.odds[where[::2, ::2]]


def _fill_with_land(crop: Crop, find: Find, channel: np.ndarray, rng: Random) -> None:
    kind = rng.random()
    covers = (Cover.BARE, Cover.PAVED) if kind < 0.35 else (Cover.GRASS, Cover.CROP)
    land = find(*covers)
    if rng.random() < 0.5:
        colour, gain = rng.choice(GRAVELS if kind < 0.35 else MEADOWS), between(rng, 0.25, 1)
        land.pixels = graded(land.pixels, gain, colour - gain * np.array(cv2.mean(land.pixels)[:3]))
    _paste(crop, land, channel)
    crop.labels[channel, IS_STREET] = UNKNOWN


def _add_bridge(crop: Crop, metres_aside: np.ndarray, span: np.ndarray, rng: Random) -> None:
    half = between(rng, 1.2, 7)
    deck, shadow = (span & (np.abs(metres_aside - shift) < half) for shift in (0, rng.normal(0, 3)))
    paint(crop.pixels, shaded(crop.pixels, rng, rng.uniform(0.25, 0.6)), shadow, 0.7)
    railings = (np.abs(metres_aside) > half - 0.6) * np.float32(rng.normal(20, 25))
    colour = rng.uniform(70, 190) + rng.normal(0, 4, 3)
    paint(crop.pixels, tinted(railings + 4 * noise(rng, len(deck), 3), 1, colour), deck, 0.6)
    crop.labels[deck] = BITS["paved"], YES, NO


def _water(depth: np.ndarray, find: Find, rng: Random) -> np.ndarray:
    side = len(depth)
    first, second = rng.choice(WATERS, 2)
    colour = (first + (second - first) * rng.exponential(0.06)) * rng.uniform(0.88, 1.08)
    light = noise(rng, side, 90) * rng.uniform(0, 4)
    light += noise(rng, side, between(rng, 5, 25), between(rng, 1, 4)) * rng.exponential(1)
    if rng.random() < 0.45:
        real = find(Cover.WATER)
        light += 20 * _leaves(real).clip(-0.4, 0.4) * between(rng, 0.5, 2)
        ripples = grey(real.pixels) - cv2.GaussianBlur(grey(real.pixels), (0, 0), 1.5)
        light += ripples.clip(-6, 6) * between(rng, 0.7, 3)
    else:
        ripples = noise(rng, side, between(rng, 1.1, 3.5), between(rng, 1, 3))
        ripples *= 1 + noise(rng, side, 35, 2) * rng.uniform(0, 0.6)
        light += ripples * between(rng, 0.3, 2 + colour[1] / 35)
    if rng.random() < 0.35:
        # Glint, or white water.
        glint = (noise(rng, side, between(rng, 15, 90), 2) + rng.normal(-0.6, 0.5)).clip(0, 1.5)
        sparks = (noise(rng, side, between(rng, 1, 4), 1.5) - rng.random()).clip(0) ** 2
        light += glint * (rng.uniform(0, 30) + sparks * rng.uniform(5, 35))
    water = tinted(light, 1, colour + rng.normal(0, 2, 3))
    water += tinted(noise(rng, side, between(rng, 20, 90), 2), rng.normal(0, 1.6, 3))
    shallows = np.exp(-depth.clip(0) / between(rng, 2, 20))
    if colour[1] < 130 and rng.random() < 0.5:
        # The bed shows through, brown and mottled, and white water breaks over it.
        shallows += (noise(rng, side, between(rng, 40, 120), 2) + rng.normal(0.2, 0.6)).clip(0, 1)
        shallows, size = shallows.clip(0, 1.2), between(rng, 3, 12)
        bed = noise(rng, side, size, 1.5) * rng.uniform(1, 6) + noise(rng, side, 25) * 3
        bed += (noise(rng, side, size * 0.7) - 1.2).clip(0) * noise(rng, side, 40).clip(0) * 60
        water += tinted(shallows * bed * rng.random() ** 0.5, (1.2, 1, 0.9))
        return water + tinted(
            shallows, np.array((1, rng.uniform(0.2, 0.6), 0)) * rng.uniform(6, 28)
        )
    return water + tinted(shallows, np.array((1, 0.85, 0.6)) * rng.uniform(-25, 15))
