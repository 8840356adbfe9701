"""Lays touch-ups over the other guides, which need not be read again for each change."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..analysis.scene import Figures
from ..guides.guide_layers import Guides
from ..guides.index import FeatureIndex
from ..progress import quiet
from ..raster.grid import Window
from ..raster.resampling import Grid


class CorrectedIndex(FeatureIndex):
    """Holds the touch-ups, and answers for `others` too."""

    def __init__(
        self, others: FeatureIndex, corrections: Guides, grid: Grid, metres: tuple[float, float]
    ) -> None:
        super().__init__(corrections, grid, metres, quiet)
        self._others, self.heights, self.tallest = others, others.heights, others.tallest
        self.counts += others.counts

    def near(self, grid: Grid, window: Window, margin: float, names: Sequence[str] = ()) -> Figures:
        place = grid, window, margin, names
        return Figures.joined([self._others.near(*place), super().near(*place)])

    def named(self, grid: Grid) -> Iterator[tuple[list[str], Figures]]:
        yield from self._others.named(grid)
        yield from super().named(grid)

    def has_name(self, name: str) -> bool:
        return self._others.has_name(name) or super().has_name(name)
