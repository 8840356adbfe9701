"""Cuts pictures into the pieces that are scored, so that memory stays within bounds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ..stylize.raster.grid import TILE
from ..stylize.raster.pixels import Pixels

Mask = NDArray[np.bool_]


def opaque(*pictures: Pixels) -> Mask:
    """Where all of the RGB or RGBA pictures have data."""
    known = np.ones(pictures[0].shape[:2], bool)
    for picture in pictures:
        if picture.shape[2] == 4:
            known &= picture[..., 3] > 0
    return known


def pieces(*pictures: Pixels) -> Iterator[tuple[list[Pixels], Mask]]:
    """The RGB of each picture and their common mask, in equal parts of about one tile.

    Empty parts are left out. Transparent pixels are grey, whatever colour they hid.
    """
    for place in product(*map(_cuts, pictures[0].shape[:2])):
        parts = [picture[place] for picture in pictures]
        known = opaque(*parts)
        if known.any():
            colours = [np.where(known[..., None], part[..., :3], np.uint8(128)) for part in parts]
            yield colours, known


def pooled(groups: Iterable[NDArray[np.generic]]) -> float | None:
    """The mean of all the values in all the groups, or None if there are none."""
    sums = [(float(group.sum(dtype=np.float64)), group.size) for group in groups]
    count = sum(size for _, size in sums)
    return sum(total for total, _ in sums) / count if count else None


def _cuts(length: int) -> list[slice]:
    count = max(round(length / TILE), 1)
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]
