"""Picks varied tiles from the user's imagery."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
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
from ..raster.resampling import Resampler, squaring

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


class Place(NamedTuple):
    """Where a sample is read: a window of the pixels that a job would make of a source."""

    source: Source
    resampler: Resampler
    window: Window
    above: int
    """The height of all the sources before this one."""


@dataclass(frozen=True)
class Sample:
    """A square of RGBA. Its window is in a picture of all the sources, one below the other."""

    place: Place
    pixels: Pixels
    underpainting: Pixels | None = None

    @property
    def window(self) -> Window:
        return self.place.window.moved(0, self.place.above)

    @property
    def side(self) -> int:
        return self.window.width

    @property
    def tile(self) -> Tile:
        """What the teacher sees, with its place, as if it were a part of a large job."""
        seen = self.pixels if self.underpainting is None else self.underpainting
        return Tile(seen, self.window.x, self.window.y)

    def middle(self, side: int) -> Sample:
        """The central square of this size."""
        whole, inset = self.place.window, (self.side - side) // 2
        window = Window(whole.x + inset, whole.y + inset, side, side)
        part = window.within(whole)
        under = None if self.underpainting is None else self.underpainting[part]
        return Sample(self.place._replace(window=window), self.pixels[part], under)


def pick_samples(
    sources: Sequence[Source], seconds: float, report: Report, boldness: float = 1.0
) -> list[Sample]:
    """Tiles that do not overlap, in an order of which any beginning is varied."""
    started = time.monotonic()
    for side in reversed(SIDES):
        needed = LEAST_TILES if side == SIDES[0] else ENOUGH_TILES
        if len(places := _places(sources, side, boldness)) < needed:
            continue
        samples: list[Sample] = []
        for place in places:
            report("Choosing tiles", len(samples) / min(len(places), MOST_TILES))
            pixels = place.resampler.read(place.source.read, place.window)
            if np.mean(pixels[..., 3] > 0) >= LEAST_COVER:
                samples.append(Sample(place, pixels))
            if len(samples) == MOST_TILES or _out_of_time(len(samples), started, seconds):
                return _most_varied_first(samples)
        if len(samples) >= needed:
            return _most_varied_first(samples)
    side = math.ceil(SIDES[0] * boldness)
    raise SourceError(
        f"There is too little imagery to bake from: it takes at least {LEAST_TILES} tiles of "
        f"{side} × {side} pixels. Give a larger area, or more files."
    )


def _out_of_time(found: int, started: float, seconds: float) -> bool:
    elapsed = time.monotonic() - started
    if found < LEAST_TILES and elapsed > OVERTIME * seconds:
        raise SourceError(
            f"The time is too short to bake: {math.ceil(elapsed)} s of reading found {found} "
            f"tile(s) with data, and it takes {LEAST_TILES}. Allow more minutes."
        )
    return found >= LEAST_TILES and elapsed > seconds


def _places(sources: Sequence[Source], side: int, boldness: float) -> list[Place]:
    """Cells of a grid over each source, shuffled alike on every run, the sources taking turns."""
    generator, turns, above = np.random.default_rng(0), [], 0
    for source in sources:
        # Square pixels as large as the boldness asks, which the job loop gives every engine.
        across, down = (zoom / boldness for zoom in squaring(source.aspect))
        resampler = Resampler(grid_of(source), grid_of(source).zoomed(across, down))
        _, _, width, height = resampler.after.whole
        columns, rows = width // side, height // side
        cells = generator.choice(columns * rows, min(columns * rows, MOST_READS), replace=False)
        for turn, cell in enumerate(cells.tolist()):
            x, y = cell % columns * (width // columns), cell // columns * (height // rows)
            turns.append((turn, Place(source, resampler, Window(x, y, side, side), above)))
        above += height
    return [place for _, place in sorted(turns, key=lambda entry: entry[0])[:MOST_READS]]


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
