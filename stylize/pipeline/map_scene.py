"""The scene of a source that has guides and no imagery."""

from __future__ import annotations

from ..analysis.scene import Scene
from ..guides.imposing import odds_of
from ..guides.planting import SitePlan, usual_radius
from ..raster.canvas import Canvas
from ..raster.grid import Window
from ..raster.pixels import Pixels
from ..raster.resampling import Grid
from ..styles import InkStyle
from .scene_cells import SceneCells


class MapScene(SceneCells):
    """Its cells lie on the drawing's own pixels, since what is planted depends on their size."""

    def drawn_on(self, grid: Grid, style: InkStyle) -> MapScene:
        drawn = super().drawn_on(grid, style)
        drawn._lay_cells(grid, drawn.drawn_metres)
        drawn.reach = round(2 * usual_radius(drawn.metres))
        return drawn

    def cover(self, grid: Grid, window: Window, drawn: bool = False) -> Pixels:
        # The cells' cover serves to place marks, and mixes up its classes along their borders.
        if drawn:
            return super().cover(grid, window)
        features = self._features(grid.canvas(window, self.grid).covering())
        return odds_of(features, self._on_ground(grid, window), self.metres)

    def _scene(self, cell: Window) -> Scene:
        place = Canvas(*cell).covering(2 * round(4 * usual_radius(self.metres)))
        features = self._features(place)
        plan = SitePlan(features, place.moved(*self.cells.corner), self.metres)
        trees, held = plan.trees(), self.cells.odds_window(cell)
        own = Window(*(2 * size for size in held)).moved(*self.cells.corner)
        buildings, trees = self._footprints(features, cell), trees[self._is_own(trees[:, :2], cell)]
        return self._completed(plan.cover(own), [buildings], trees, features, place)
