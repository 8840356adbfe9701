"""Picks varied tiles from the user's imagery."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..array_types import NDArray
from ..engines.contract import Tile
from ..errors import SourceError
from ..pipeline.source import Source, grid_of
from ..progress import Report
from ..raster.grid import Window
from ..raster.pixels import Pixels
from ..raster.resampling import Grid, Resampler, squaring

SIDES = (128, 256, 384, 512, 768)
"""The sizes of tile. The last is one window of the diffusion method."""

LEAST_TILES = 4
ENOUGH_TILES = 16
"""Tiles are as large as they can be while there are this many."""
MOST_TILES = 96
MOST_READS = 16 * MOST_TILES
"""The search ends here, in a source that is nearly all nodata."""

LEAST_COVER = 0.5
OVERTIME = 2.0
"""For the least number of tiles, reading and painting may each take this many times their share."""


@dataclass(frozen=True)
class Sample:
    """A square of RGBA. Its window is in a picture of all the sources, one below the other."""

    window: Window
    pixels: Pixels

    @property
    def side(self) -> int:
        return self.window.width

    @property
    def tile(self) -> Tile:
        """With its place, so that an engine draws it as it would a part of a large job."""
        return Tile(self.pixels, self.window.x, self.window.y)

    def middle(self, side: int) -> Sample:
        """The central square of this size."""
        inset = (self.side - side) // 2
        window = Window(self.window.x + inset, self.window.y + inset, side, side)
        return Sample(window, self.pixels[window.within(self.window)])


class Place(NamedTuple):
    """Where a sample can be read."""

    source: int
    window: Window


def pick_samples(sources: Sequence[Source], seconds: float, report: Report) -> list[Sample]:
    """Tiles that do not overlap, in an order of which any beginning is varied."""
    started = time.monotonic()
    sizes = [_squared(source).whole[2:] for source in sources]
    for side in reversed(SIDES):
        needed = LEAST_TILES if side == SIDES[0] else ENOUGH_TILES
        if len(places := _places(sizes, side)) < needed:
            continue
        samples: list[Sample] = []
        for sample in _read(sources, sizes, places):
            report("Choosing tiles", len(samples) / min(len(places), MOST_TILES))
            if np.mean(sample.pixels[..., 3] > 0) >= LEAST_COVER:
                samples.append(sample)
            if len(samples) == MOST_TILES or _out_of_time(len(samples), started, seconds):
                return _most_varied_first(samples)
        if len(samples) >= needed:
            return _most_varied_first(samples)
    raise SourceError(
        f"There is too little imagery to bake from: it takes at least {LEAST_TILES} tiles of "
        f"{SIDES[0]} × {SIDES[0]} pixels. Give a larger area, or more files."
    )


def _squared(source: Source) -> Grid:
    return grid_of(source).zoomed(*squaring(source.aspect))


def _out_of_time(found: int, started: float, seconds: float) -> bool:
    elapsed = time.monotonic() - started
    if found < LEAST_TILES and elapsed > OVERTIME * seconds:
        raise SourceError(
            f"The time is too short to bake: {math.ceil(elapsed)} s of reading found {found} "
            f"tile(s) with data, and it takes {LEAST_TILES}. Allow more minutes."
        )
    return found >= LEAST_TILES and elapsed > seconds


def _places(sizes: Sequence[tuple[int, int]], side: int) -> list[Place]:
    """Cells of a grid over each source, shuffled alike on every run, the sources taking turns."""
    generator, turns = np.random.default_rng(0), []
    for source, (width, height) in enumerate(sizes):
        columns, rows = width // side, height // side
        cells = generator.choice(columns * rows, min(columns * rows, MOST_READS), replace=False)
        for turn, cell in enumerate(cells.tolist()):
            x, y = cell % columns * (width // columns), cell // columns * (height // rows)
            turns.append((turn, Place(source, Window(x, y, side, side))))
    return [place for _, place in sorted(turns)[:MOST_READS]]


def _read(
    sources: Sequence[Source], sizes: Sequence[tuple[int, int]], places: Sequence[Place]
) -> Iterator[Sample]:
    """Read with square pixels, as the job loop does for every engine."""
    for index, window in places:
        source, above = sources[index], sum(height for _, height in sizes[:index])
        pixels = Resampler(grid_of(source), _squared(source)).read(source.read, window)
        yield Sample(window._replace(y=window.y + above), pixels)


def _most_varied_first(samples: Sequence[Sample]) -> list[Sample]:
    """Start at the most typical tile, then always take the one least like all before it."""
    traits = np.array([_traits(sample.pixels) for sample in samples])
    traits = (traits - traits.mean(0)) / (traits.std(0) + 1)
    apart = np.linalg.norm(traits[:, None] - traits, axis=-1)
    order = [int(apart.sum(0).argmin())]
    while len(order) < len(samples):
        novelty = apart[order].min(0)
        novelty[order] = -1
        order.append(int(novelty.argmax()))
    return [samples[index] for index in order]


def _traits(pixels: Pixels) -> NDArray[np.float32]:
    """The mean, the contrast and the graininess of each colour."""
    rows = pixels[::8]
    colours = rows[rows[..., 3] > 0, :3].astype(np.float32)
    grain = np.abs(np.diff(colours, axis=0)).mean(0)
    return np.concatenate([colours.mean(0), colours.std(0), grain])
