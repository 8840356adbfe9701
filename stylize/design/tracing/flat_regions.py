"""Divides a picture into regions of one colour each.

Neighbours merge while the colour that this loses is worth less than the border that it saves,
which is the piecewise constant model of Mumford and Shah.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from ...raster.pixels import Pixels
from .chains import Chains, components

STEP = 6
"""Regions begin as patches within which no band differs by this much."""

EDGE_STEP = 22.0
"""A pixel between neighbours that differ by this much has half a say in its region's colour."""


class Regions(NamedTuple):
    """A row for each region, and the borders between them."""

    sums: np.ndarray
    """Of the pixels' weights, and of their weighted red, green and blue."""
    first: np.ndarray
    second: np.ndarray
    length: np.ndarray

    @property
    def colours(self) -> np.ndarray:
        return self.sums[:, 1:] / self.sums[:, :1]

    def joined(self, into: np.ndarray) -> Regions:
        """Each region becomes part of the one whose number it is given."""
        sums = np.column_stack([np.bincount(into, column) for column in self.sums.T])
        first, second = into[self.first], into[self.second]
        apart = np.flatnonzero(first != second)
        first, second = first[apart], second[apart]
        pairs = np.minimum(first, second), np.maximum(first, second)
        borders = csr_matrix((self.length[apart], pairs), (len(sums), len(sums))).tocoo()
        return Regions(sums, borders.row, borders.col, borders.data)


def patches(colours: Pixels, seen: np.ndarray, fineness: int = 1) -> tuple[np.ndarray, Regions]:
    """The patch of each pixel. `seen` is 1 where its colour matters, and less where it is covered.

    `fineness` is how many times the picture has been enlarged.
    """
    planes = np.moveaxis(colours, 2, 0).astype(np.float32, order="C")
    around = np.pad(planes, ((0, 0), (1, 1), (1, 1)), "edge")
    # A pixel on an edge lies between its neighbours, and is a mixture. One on a thin line is not.
    slope = sum(
        ((planes - before) * (after - planes)).sum(0).clip(0)
        for before, after in (
            (around[:, 1:-1, :-2], around[:, 1:-1, 2:]),
            (around[:, :-2, 1:-1], around[:, 2:, 1:-1]),
        )
    )
    weight = (seen / (1 + 4 / 3 * slope * (fineness / EDGE_STEP) ** 2) + 1e-3).ravel()
    keys = ((colours // STEP).astype(np.int32) @ np.array([2**16, 2**8, 1], np.int32)).ravel()
    index = np.arange(seen.size, dtype=np.int32).reshape(seen.shape)
    first = np.append(index[:, :-1], index[:-1])
    second = np.append(index[:, 1:], index[1:])
    alike = keys[first] == keys[second]
    labels = components(seen.size, first[alike], second[alike])
    sums = np.stack([weight, *(planes.reshape(3, -1) * weight)]).T
    pixels = Regions(sums, first[~alike], second[~alike], np.ones((~alike).sum(), np.float32))
    return labels.reshape(seen.shape), pixels.joined(labels)


def merge(regions: Regions, *prices: float) -> tuple[np.ndarray, Regions]:
    """The region that each becomes part of. A price is the squared error that a pixel of border
    is worth; rising ones let the likest merge first."""
    into = np.arange(len(regions.sums), dtype=np.int32)
    for price in prices:
        while (step := _merge_once(regions, price)) is not None:
            into, before, regions = step[into], len(regions.sums), regions.joined(step)
            if len(regions.sums) > (0.999 if price == prices[-1] else 0.8) * before:
                break
    return into, regions


def _merge_once(regions: Regions, price: float) -> np.ndarray | None:
    """Each region joins the neighbour that costs least, if that is larger and stays put."""
    weight = regions.sums[:, 0].astype(np.float32)
    first, second, count = regions.first, regions.second, len(weight)
    cost = sum((band[first] - band[second]) ** 2 for band in regions.colours.T.astype(np.float32))
    cost /= (1 / weight[first] + 1 / weight[second]) * regions.length
    if not len(cheap := np.flatnonzero(cost < price)):
        return None
    first, second = first[cheap], second[cheap]
    swap = weight[first] > weight[second]
    pairs = np.where(swap, second, first), np.where(swap, first, second)
    offers = csr_matrix((price - cost[cheap], pairs), (count, count))
    movers = np.flatnonzero(sizes := np.diff(offers.indptr))
    target = np.arange(count)
    target[movers] = offers.indices[Chains(sizes[movers], False).greatest(offers.data)]
    # Along a row of regions that each want the next, every other one moves.
    moves = target != np.arange(count)
    moving = moves & ~moves[target]
    for _ in range(2):
        moving |= moves & moving[target[target]] & ~moving[target]
    return (np.cumsum(~moving, dtype=np.int32) - 1)[np.where(moving, target, np.arange(count))]
