"""The rings or lines of many figures, as flat arrays, so that NumPy works on all at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from matplotlib.path import Path


@dataclass(eq=False)
class PlainPath:
    """All that Agg reads of a Matplotlib `Path`, which is ten times slower to make."""

    vertices: np.ndarray
    codes: np.ndarray
    should_simplify = False
    simplify_threshold = 0.0


@dataclass(frozen=True)
class Outlines:
    """A ring does not repeat its first point. Shells have a positive area, and holes a negative."""

    points: np.ndarray
    """Points × (x, y)."""
    opens: np.ndarray
    """Whether each point is the first of a ring or a line."""
    owner: np.ndarray
    """The figure of each point, counted from 0 with no gaps."""

    @classmethod
    def of(cls, figures: Sequence[Sequence[np.ndarray]]) -> Outlines:
        """From a list of rings for each figure."""
        rings = [ring for figure in figures for ring in figure]
        sizes = np.array([len(ring) for ring in rings], np.intp)
        owners = np.repeat(np.arange(len(figures)), np.array([*map(len, figures)], np.intp))
        points = np.concatenate([np.empty((0, 2)), *rings])
        return cls(points, counting(sizes)[1] == 0, np.repeat(owners, sizes))

    @classmethod
    def regular(cls, rings: np.ndarray) -> Outlines:
        """From figures × corners × (x, y)."""
        owner, corner = np.divmod(np.arange(rings.shape[0] * rings.shape[1]), rings.shape[1])
        return cls(rings.reshape(-1, 2), corner == 0, owner)

    @classmethod
    def joined(cls, parts: Sequence[Outlines]) -> Outlines:
        firsts = np.cumsum([0, *map(len, parts)])
        return cls(
            np.concatenate([part.points for part in parts]),
            np.concatenate([part.opens for part in parts]),
            np.concatenate([part.owner + first for part, first in zip(parts, firsts)]),
        )

    @classmethod
    def unpacked(cls, array: np.ndarray) -> Outlines:
        return cls(array[:, :2], array[:, 2] > 0, array[:, 3].astype(np.intp))

    def packed(self) -> np.ndarray:
        """As one array, which can travel with a tile."""
        return np.column_stack([self.points, self.opens, self.owner])

    def __len__(self) -> int:
        return int(self.owner[-1]) + 1 if len(self.owner) else 0

    @cached_property
    def starts(self) -> np.ndarray:
        """The first point of each figure, and one past the last."""
        return np.searchsorted(self.owner, np.arange(len(self) + 1))

    @cached_property
    def ring(self) -> np.ndarray:
        return np.cumsum(self.opens) - 1

    @cached_property
    def closes(self) -> np.ndarray:
        """Whether each point is the last of its ring or line."""
        return np.roll(self.opens, -1)

    @cached_property
    def following(self) -> np.ndarray:
        """The next point around each ring."""
        following = np.arange(1, len(self.owner) + 1)
        following[self.closes] = np.flatnonzero(self.opens)
        return following

    @cached_property
    def edges(self) -> np.ndarray:
        """From each point to the next. Rounded, so that they do not depend on a tile's corner."""
        return np.round(self.points[self.following] - self.points, 7)

    def at(self, points: np.ndarray) -> Outlines:
        return replace(self, points=points)

    def only(self, wanted: np.ndarray) -> Outlines:
        kept = wanted[self.owner]
        owner = (np.cumsum(wanted) - 1)[self.owner[kept]]
        return Outlines(self.points[kept], self.opens[kept], owner)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """For each figure, of a value for each point."""
        return np.bincount(self.owner, values, len(self))

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest (x, y) of each figure."""
        if not len(self):
            return self.points, self.points
        starts = self.starts[:-1]
        return np.minimum.reduceat(self.points, starts), np.maximum.reduceat(self.points, starts)

    def areas(self) -> np.ndarray:
        """Of each figure, less its holes."""
        return self.sums(self.swept())

    def swept(self) -> np.ndarray:
        """The signed area that each edge adds to its ring."""
        x, y = (self.points - self.points[self.opens][self.ring]).T
        return (x * self.edges[:, 1] - y * self.edges[:, 0]) / 2

    def oriented(self) -> Outlines:
        """With the first ring of each figure as its shell, and the others as holes."""
        is_shell = np.isin(np.flatnonzero(self.opens), self.starts)
        wrong = ((np.bincount(self.ring, self.swept()) > 0) != is_shell)[self.ring]
        mirror = (np.flatnonzero(self.opens) + np.flatnonzero(self.closes))[self.ring]
        index = np.arange(len(self.owner))
        return self.at(self.points[np.where(wrong, mirror - index, index)])

    def rings(self, figure: int) -> list[np.ndarray]:
        part = slice(*self.starts[figure : figure + 2])
        return np.split(self.points[part], np.flatnonzero(self.opens[part])[1:])

    def holds(self, figure: int, points: np.ndarray) -> np.ndarray:
        """Which points lie inside a figure."""
        rings = self.rings(figure)
        inside = ((points >= rings[0].min(0)) & (points <= rings[0].max(0))).all(1)
        inside[inside] = is_inside(rings, points[inside])
        return inside

    def paths(self, closed: bool = True) -> np.ndarray:
        """Each figure, as a template for a `Sheet`."""
        points, starts = self.points, self.starts
        codes = np.where(self.opens, Path.MOVETO, Path.LINETO).astype(Path.code_type)
        if closed:
            ends = np.flatnonzero(self.closes) + 1
            points = np.insert(points, ends, points[self.opens], 0)
            codes = np.insert(codes, ends, Path.CLOSEPOLY)
            starts = starts + np.searchsorted(ends, starts, "right")
        paths, limits = np.empty(len(self), object), starts.tolist()
        paths[:] = [PlainPath(points[a:b], codes[a:b]) for a, b in zip(limits, limits[1:])]
        return paths

    def along(self, spacing: np.ndarray | float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Evenly spaced places on open lines: their figures, their points and the directions."""
        length = np.hypot(*self.edges.T) * ~self.closes
        reached = np.cumsum(length)
        before = (reached - length)[self.starts[:-1]]
        # Rounded, as a running sum differs in its last bits with what came before.
        total = np.round(self.sums(length), 4)
        count = np.rint(total / spacing).astype(np.intp)
        figure, index = counting(count)
        distance = before[figure] + (index + 0.5) * total[figure] / count[figure]
        edge = np.searchsorted(reached, distance + 1e-6)
        direction = self.edges[edge] / length[edge, None]
        gone = np.round(distance - (reached - length)[edge], 4)
        return figure, self.points[edge] + direction * gone[:, None], direction


def counting(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For so many items in each group: the group of each item, and its number in that group."""
    group = np.repeat(np.arange(len(counts)), counts)
    return group, np.arange(len(group)) - (np.cumsum(counts) - counts)[group]


def is_inside(rings: Sequence[np.ndarray], points: np.ndarray) -> np.ndarray:
    """Which points lie inside an odd number of rings."""
    inside = np.zeros(len(points), bool)
    for ring in rings if len(points) else ():
        inside ^= Path(ring).contains_points(points)
    return inside
