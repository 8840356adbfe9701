"""A model of torch's caching allocator for CUDA, which shows what fragmentation costs."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

import torch

MIB = 2**20
GRAIN, SMALL = 512, MIB
"""Requests are rounded up to the first, and those up to the second have segments of their own."""


@dataclass(eq=False)
class Segment:
    """One allocation from the driver, which serves one stream, one pool and one class of sizes."""

    serves: tuple[bool, Hashable, Hashable]
    size: int
    used: dict[int, int] = field(default_factory=dict)
    """The size of each block in use, by its start."""

    def __post_init__(self) -> None:
        self._find_gaps()

    def take(self, start: int, size: int) -> None:
        self.used[start] = size
        self._find_gaps()

    def free(self, start: int) -> None:
        del self.used[start]
        self._find_gaps()

    def _find_gaps(self) -> None:
        edges = [0, *(e for s in sorted(self.used) for e in (s, s + self.used[s])), self.size]
        self.gaps = [
            (end - start, start) for start, end in zip(edges[::2], edges[1::2]) if end > start
        ]
        """The size and the start of each free block."""


class CachingAllocator:
    """Best fit within cached segments. Empty ones go back to the driver only when it is short."""

    def __init__(self, limit: int) -> None:
        self.limit, self.segments = limit, list[Segment]()
        self.live_pools: set[Hashable] = set()
        """The pools of CUDA graphs that still exist, which keep even their empty segments."""
        self.peak = self.refusals = 0

    @property
    def reserved(self) -> int:
        return sum(segment.size for segment in self.segments)

    def allocate(self, size: int, stream: Hashable, pool: Hashable) -> tuple[Segment, int]:
        """Return a block's segment and start."""
        size = _round_up(size, GRAIN)
        serves = size <= SMALL, stream, pool
        own = [segment for segment in self.segments if segment.serves == serves]
        fits = [(gap, start, s) for s in own for gap, start in s.gaps if gap >= size]
        if not fits:
            segment = self._reserve(serves, size)
            fits = [(segment.size, 0, segment)]
        gap, start, segment = min(fits, key=lambda fit: fit[0])
        segment.take(start, size if size <= SMALL or gap - size > SMALL else gap)
        return segment, start

    def empty_cache(self) -> None:
        self.segments = [s for s in self.segments if s.used or s.serves[2] in self.live_pools]

    def _reserve(self, serves: tuple[bool, Hashable, Hashable], size: int) -> Segment:
        size = 20 * MIB if SMALL < size < 10 * MIB else _round_up(size, 2 * MIB)
        # Freeing would synchronise, which a capture forbids.
        if self.reserved + size > self.limit and serves[2] is None:
            self.empty_cache()
        if self.reserved + size > self.limit:
            self.refusals += 1
            raise torch.OutOfMemoryError(f"CUDA out of memory. Tried to allocate {size} bytes.")
        self.segments.append(Segment(serves, size))
        self.peak = max(self.peak, self.reserved)
        return self.segments[-1]


def _round_up(size: int, unit: int) -> int:
    return -(-size // unit) * unit
