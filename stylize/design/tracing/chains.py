"""Puts linked points in order, and moves along the chains that result."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import breadth_first_order, connected_components


def components(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each of so many items, the number of the group that these links join it to."""
    return connected_components(_graph(count, first, second), directed=False)[1]


def in_chains(count: int, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, Chains]:
    """Order points that have two links at most. A loop is opened, and runs as its links do."""
    chain = components(count, first, second)
    head, cut = np.full((2, chain.max(initial=-1) + 1), -1)
    ends = np.flatnonzero(np.bincount(np.concatenate([first, second]), minlength=count) < 2)
    head[chain[ends]], cut[chain[first]] = ends, np.arange(len(first))
    is_loop = head < 0
    head[is_loop] = second[cut[is_loop]]
    # One search from a point that is linked to every head visits each chain in its order.
    first = np.append(np.delete(first, cut[is_loop]), np.full(len(head), count))
    second = np.append(np.delete(second, cut[is_loop]), head)
    order = breadth_first_order(_graph(count + 1, first, second), count, False, False)[1:]
    order = order[np.argsort(chain[order], kind="stable")]
    return order, Chains(np.bincount(chain, minlength=len(head)), is_loop)


def _graph(count: int, first: np.ndarray, second: np.ndarray) -> csr_matrix:
    return csr_matrix((np.ones(len(first)), (first, second)), (count, count))


class Chains:
    """Describes arrays that hold the points of one chain after another."""

    def __init__(self, sizes: np.ndarray, closed: np.ndarray | bool) -> None:
        self.sizes, self.closed = sizes, np.broadcast_to(closed, len(sizes))
        self.starts = np.cumsum(sizes) - sizes
        self.ends = self.starts + sizes - 1
        self.owner = np.repeat(np.arange(len(sizes)), sizes)

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def after(self) -> np.ndarray:
        """The next point of each. That of an open end is itself."""
        after = np.arange(1, len(self.owner) + 1)
        after[self.ends] = np.where(self.closed, self.starts, self.ends)
        return after

    @cached_property
    def before(self) -> np.ndarray:
        before = np.arange(-1, len(self.owner) - 1)
        before[self.starts] = np.where(self.closed, self.ends, self.starts)
        return before

    @cached_property
    def steps(self) -> np.ndarray:
        """How far each point is from the start of its chain."""
        return np.arange(len(self.owner)) - self.starts[self.owner]

    def only(self, wanted: np.ndarray) -> tuple[np.ndarray, Chains]:
        """Some of the chains, and which points are theirs."""
        return wanted[self.owner], Chains(self.sizes[wanted], self.closed[wanted])

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts)

    def greatest(self, values: np.ndarray) -> np.ndarray:
        """The point of each chain that has its greatest value."""
        peaks = np.flatnonzero(values >= np.maximum.reduceat(values, self.starts)[self.owner])
        chosen = self.starts.copy()
        chosen[self.owner[peaks]] = peaks
        return chosen

    def smoothed(self, values: np.ndarray, passes: int = 1) -> np.ndarray:
        """Open ends stay as they are."""
        ends = np.concatenate([self.starts[~self.closed], self.ends[~self.closed]])
        for _ in range(passes):
            values, kept = (values[self.before] + values[self.after] + 2 * values) / 4, values[ends]
            values[ends] = kept
        return values
