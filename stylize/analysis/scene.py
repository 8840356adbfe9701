"""What is in a picture, as plain data: the odds of each cover, and tables of things.

A tile carries these as its guides. Places and sizes are in the pixels of the grid at hand,
counted on the ground.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..raster.pixels import Pixels

COVER, ROOFS, TREES = "cover", "roofs", "trees"
"""The names of the guides. The cover is odds as bytes, at half the tile's size."""


class Roofs(NamedTuple):
    """The columns of a table with a row for each wing of a building. A wing is a rectangle."""

    x: np.ndarray
    y: np.ndarray
    half_length: np.ndarray
    half_width: np.ndarray
    angle: np.ndarray
    """Of the long side, in radians from x towards y."""
    red: np.ndarray
    green: np.ndarray
    blue: np.ndarray
    building: np.ndarray
    """A number that the wings of one building share, and that is the same in any job."""

    def corners(self) -> np.ndarray:
        """Wings × 4 × (x, y)."""
        return self.points(np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]))

    def points(self, shares: np.ndarray) -> np.ndarray:
        """Points of each wing, given as shares of its half length and its half width."""
        along = shares[..., 0] * self.half_length[:, None]
        across = shares[..., 1] * self.half_width[:, None]
        cos, sin = np.cos(self.angle)[:, None], np.sin(self.angle)[:, None]
        x, y = along * cos - across * sin, along * sin + across * cos
        return np.stack([x + self.x[:, None], y + self.y[:, None]], -1)


class Trees(NamedTuple):
    """The columns of a table with a row for each crown."""

    x: np.ndarray
    y: np.ndarray
    radius: np.ndarray
    red: np.ndarray
    green: np.ndarray
    blue: np.ndarray
    seed: np.ndarray


SIZES = {ROOFS: 4, TREES: 3}
"""How many of a table's first columns are places and lengths."""


@dataclass(frozen=True)
class Scene:
    """One part of the ground."""

    cover: Pixels
    roofs: np.ndarray
    trees: np.ndarray


def no_things(kind: type[Roofs | Trees]) -> np.ndarray:
    """A table with no rows."""
    return np.empty((0, len(kind._fields)))


def chance(seed: np.ndarray, salt: int = 0) -> np.ndarray:
    """A number from 0 to 1 for each whole number: SplitMix64, which no release of NumPy changes."""
    state = (seed.astype(np.int64) + salt * 0x51ED27).astype(np.uint64)
    for multiplier, shift in (
        (0x9E3779B97F4A7C15, 30),
        (0xBF58476D1CE4E5B9, 27),
        (0x94D049BB133111EB, 31),
    ):
        state = state * np.uint64(multiplier)
        state ^= state >> np.uint64(shift)
    return (state >> np.uint64(11)) / 2.0**53


def seed_at(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """One whole number for a pixel of the ground, small enough for a table of floats."""
    return (np.floor(x).astype(np.int64) % 2**24) * 2**24 + np.floor(y).astype(np.int64) % 2**24
