"""What is in a picture, as plain data: the odds of each cover, and tables of things.

A tile carries these as its guides. Places and sizes are in the pixels of the grid at hand,
counted on the ground.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..raster.pixels import Pixels
from ..vector.outlines import Outlines

COVER, BUILDINGS, TREES, FEATURES, MUTED = "cover", "buildings", "trees", "features", "muted"
"""The names of the guides. The cover is odds as bytes, at half the tile's size. The last is there
if the job highlights anything."""

MOST_RAISED = 140.0
"""No building is drawn taller, in metres."""


class Look(IntEnum):
    """What a thing's colour stands for."""

    SEEN = 0
    """The photo's, which the drawing recalls."""
    GIVEN = 1
    """The user's, which it keeps."""
    NOTED = 2
    """A layer's note of the real one."""
    FREE = 3
    CONIFER = 4
    AVENUE = 5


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
    look: np.ndarray
    height: np.ndarray
    """In metres, or 0 if it is not known."""


class Buildings(NamedTuple):
    """The columns of a table with a row for each footprint, or each recognised wing."""

    red: np.ndarray
    green: np.ndarray
    blue: np.ndarray
    look: np.ndarray
    height: np.ndarray
    """In metres."""
    kind: np.ndarray
    seed: np.ndarray
    """The wings of one building share it, and it is the same in any job."""


class Features(NamedTuple):
    """The columns of a table with a row for each of the user's features; see `tags.Facts`."""

    role: np.ndarray
    kind: np.ndarray
    width: np.ndarray
    height: np.ndarray
    level: np.ndarray
    colour: np.ndarray
    correction: np.ndarray
    highlight: np.ndarray
    loose: np.ndarray
    dimension: np.ndarray
    area: np.ndarray
    """In square metres."""
    seed: np.ndarray


class Figures(NamedTuple):
    """A table, and an outline for each of its rows."""

    table: np.ndarray
    outlines: Outlines

    @classmethod
    def joined(cls, parts: Sequence[Figures]) -> Figures:
        tables, outlines = zip(*parts)
        return cls(np.concatenate(tables), Outlines.joined(outlines))

    @classmethod
    def none(cls, kind: type[Buildings | Features]) -> Figures:
        return cls(no_things(kind), Outlines.of([]))

    def only(self, wanted: np.ndarray) -> Figures:
        return Figures(self.table[wanted], self.outlines.only(wanted))

    def at(self, points: np.ndarray) -> Figures:
        return Figures(self.table, self.outlines.at(points))

    def as_guides(self, name: str) -> dict[str, np.ndarray]:
        return {name: self.table, f"{name} outlines": self.outlines.packed()}

    @classmethod
    def from_guides(cls, guides: Mapping[str, np.ndarray], name: str) -> Figures:
        return cls(guides[name], Outlines.unpacked(guides[f"{name} outlines"]))


@dataclass(frozen=True)
class Scene:
    """One part of the ground."""

    cover: Pixels
    buildings: Figures
    trees: np.ndarray


def unpack_colours(codes: np.ndarray) -> np.ndarray:
    """Numbers such as 0x3A7BD5 as rows of RGB, from 0 to 255."""
    return (codes.astype(np.int64)[:, None] >> (16, 8, 0) & 255).astype(np.float64)


def no_things(kind: type[Roofs | Trees | Buildings | Features]) -> np.ndarray:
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
