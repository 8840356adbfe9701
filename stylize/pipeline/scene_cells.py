"""The scene of a whole source, a cell at a time, and the part of it that a tile carries."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from typing import TypeVar

import numpy as np

from ..analysis.scene import (
    BUILDINGS,
    COVER,
    FEATURES,
    MOST_RAISED,
    MUTED,
    TREES,
    Buildings,
    Features,
    Figures,
    Scene,
    Trees,
    no_things,
)
from ..guides import footprints
from ..guides.corrections import corrected
from ..guides.footprints import Plane, middles
from ..guides.imposing import REACH_METRES
from ..guides.index import FeatureIndex
from ..guides.label_places import place_labels
from ..guides.lettering import Lettering
from ..guides.roles import POLYGONS, Role
from ..raster.canvas import Canvas
from ..raster.grid import Window
from ..raster.pixels import Pixels
from ..raster.resampling import Grid, Resampler
from ..styles import InkStyle
from .cells import Cells, half_grid
from .recent import Recent

S = TypeVar("S", bound="SceneCells")

MARGIN = 40
"""How far a wall, a shadow or a kerb reaches from its thing, in drawn pixels."""

BLOCK = 16
"""Places are looked up in squares of this side, as there are far fewer of those."""

TALLEST_GUESS = 40.0
"""The most metres that a building of unknown height may be."""

BLIND = "This picture has no colour, and its pixels are too coarse to tell land from water."


class SceneCells:
    """Cells are fixed to the ground, and each thing belongs to the one that holds its middle."""

    reach = 0
    """How far a thing that is no guide may reach from its middle, in the cells' pixels."""

    stored_pixels = 0
    has_things = True
    is_blind = False
    """The imagery tells a recogniser nothing, so all odds are 0 but those of the guides."""

    def __init__(
        self, picture: Grid, grid: Grid, metres: float, index: FeatureIndex | None
    ) -> None:
        """`picture` is the source's own grid, and `metres` the size of the pixels of `grid`."""
        self.index, self._picture = index, picture
        self._drawn, self._rise, self._highlight = grid, 0.0, tuple[str, ...]()
        self._lay_cells(grid, metres)

    def drawn_on(self: S, grid: Grid, style: InkStyle) -> S:
        """A copy for the pixels that it will be drawn on, which decide how small a tree may be."""
        drawn = copy(self)
        drawn._drawn, drawn._rise, drawn._highlight = grid, style.rise, style.highlight
        drawn._scenes = Recent(64)
        return drawn

    def notices(self, style: InkStyle) -> list[str]:
        """Sentences on what could not be drawn as the style asks."""
        notices = [*self.index.notices] if self.index else []
        for name in style.highlight:
            if not (self.index and self.index.has_name(name)):
                notices.append(f'No guide here is named "{name}", so it is not highlighted.')
        if self.is_blind:
            notices.append(f"{BLIND} It was left as ink drew it.")
        if style.view == "auto" and not self.metres:
            notices.append(
                "This picture has no scale, so no roofs or trees were stamped on it. If it looks "
                "straight down, give its pixel size."
            )
        return notices

    @property
    def drawn_metres(self) -> float:
        return self.metres * self.grid.columns.zoom / self._drawn.columns.zoom

    def scene(self, cell: Window) -> Scene:
        return self._scenes.get(str(cell), lambda: self._scene(cell))

    def cover(self, grid: Grid, window: Window, drawn: bool = False) -> Pixels:
        """The odds in a window of any grid. See `impose` for `drawn`."""

        def read(part: Window) -> Pixels:
            return self.cells.join(part, lambda cell: self.scene(cell).cover)

        return Resampler(self.cover_grid, grid, alpha=False).read(read, window)

    def guides(self, window: Window) -> dict[str, np.ndarray]:
        """The scene under a window of the drawing, in its pixels."""
        grid, metres = self._drawn, self.drawn_metres
        guides = {COVER: self.cover(half_grid(grid), window.halved(), drawn=True)}
        nearby = Canvas(*window).covering(MARGIN)
        # A tower stands in front of what is behind it, and its shadow falls to the lower right.
        tall = round(self._rise * self._tallest / metres) if self._rise and metres else 0
        around = Window(
            nearby.x - tall, nearby.y - tall, nearby.width + tall, nearby.height + 2 * tall
        )
        features = Figures.none(Features)
        if self.index:
            features = self.index.near(grid, around, REACH_METRES / metres, self._highlight)
            guides.update(features.only(_is_drawn(Features(*features.table.T))).as_guides(FEATURES))
            if self.index.highlights(self._highlight):
                guides[MUTED] = np.ones(1, np.uint8)
        if self.has_things or self.index:
            buildings, trees = self._things(around, features)
            guides.update(buildings.as_guides(BUILDINGS))
        if self.has_things:
            guides[TREES] = trees
        return guides

    def lettering(self, output: Grid, style: InkStyle) -> Lettering | None:
        """The names of the guides, placed on the output's grid."""
        if not self.index:
            return None
        zoom = output.columns.zoom / self._drawn.columns.zoom
        return place_labels(self.index, output, zoom, self.drawn_metres, style)

    @property
    def _tallest(self) -> float:
        if self.index and self.index.heights:
            return MOST_RAISED
        return min(max(self.index.tallest if self.index else 0, TALLEST_GUESS), MOST_RAISED)

    def _lay_cells(self, grid: Grid, metres: float) -> None:
        self.grid, self.metres, self.cover_grid = grid, metres, half_grid(grid)
        self.cells = Cells(grid)
        self._scenes: Recent[Scene] = Recent(64)

    def _scene(self, cell: Window) -> Scene:
        raise NotImplementedError

    def _features(self, place: Window) -> Figures:
        if not self.index:
            return Figures.none(Features)
        return self.index.near(self.grid, place, REACH_METRES / self.metres)

    def _on_ground(self, grid: Grid, window: Window) -> Canvas:
        """A window of any grid, where the features are: in the cells' pixels, on the ground."""
        canvas, (x, y) = grid.canvas(window, self.grid), self.cells.corner
        return canvas._replace(left=canvas.left + x, top=canvas.top + y)

    def _things(self, around: Window, features: Figures) -> tuple[Figures, np.ndarray]:
        grid, zoom = self._drawn, self._drawn.columns.zoom / self.grid.columns.zoom
        cells = set(self.cells.touching(grid.canvas(around, self.grid).covering(self.reach)))
        cells |= self._owners(middles(footprints.of_features(features).outlines) / zoom)
        scenes = [self.scene(cell) for cell in sorted(cells)]
        low = np.array(around.moved(grid.columns.first, grid.rows.first)[:2])
        high = low + around[2:]
        buildings = Figures.joined([Figures.none(Buildings), *(s.buildings for s in scenes)])
        buildings = buildings.at(np.round(buildings.outlines.points * zoom, 3))
        least, most = buildings.outlines.bounds()
        trees = np.concatenate([no_things(Trees), *(scene.trees for scene in scenes)])
        trees[:, :3] *= zoom
        reach = 1.5 * trees[:, 2:3]
        near = ((trees[:, :2] > low - reach) & (trees[:, :2] < high + reach)).all(1)
        return buildings.only(((most > low) & (least < high)).all(1)), trees[near]

    def _owners(self, places: np.ndarray) -> set[Window]:
        """The cells of some places on the ground. A footprint may reach in from any distance."""
        blocks = np.unique(self._owning(places).astype(int) // BLOCK, axis=0)
        corners = (blocks * BLOCK - self.cells.corner).tolist()
        squares = (Window(x, y, BLOCK, BLOCK) for x, y in corners)
        return {cell for square in squares for cell in self.cells.touching(square)}

    def _owning(self, places: np.ndarray) -> np.ndarray:
        """The nearest places in the picture. What stands outside it may still reach in."""
        return places.clip(self.cells.corner, np.add(self.cells.corner, self.grid.whole[2:]) - 1)

    def _is_own(self, places: np.ndarray, cell: Window) -> np.ndarray:
        offset = self._owning(places) - cell.moved(*self.cells.corner)[:2]
        return ((offset >= 0) & (offset < cell[2:])).all(1)

    def _footprints(self, features: Figures, cell: Window) -> Figures:
        found = footprints.of_features(features)
        return found.only(self._is_own(middles(found.outlines), cell))

    def _completed(
        self,
        cover: Pixels,
        parts: Sequence[Figures],
        trees: np.ndarray,
        features: Figures,
        place: Window,
    ) -> Scene:
        """Heights and touch-ups. `parts` are the user's footprints, then any recognised wings."""
        buildings = Figures.joined(parts)
        if self.index and self.index.heights and len(buildings.table) + len(trees):
            values = self.index.heights(self.cover_grid.canvas(place.halved(), self._picture))
            corner = place.moved(*self.cells.corner)[:2]
            heights = Plane(footprints.above_ground(values, 2 * self.metres), corner, 2)
            unknown = Buildings(*buildings.table.T).height == 0
            unknown[len(parts[0].table) :] = True
            footprints.take_heights(buildings, heights, unknown)
            own = Trees(*trees.T).height
            own[:] = np.where(own > 0, own, np.fmax(heights.at(trees[:, :2]), 0).round(1))
        footprints.guess_heights(buildings, self.metres)
        return Scene(cover, *corrected(features, buildings, trees))


def _is_drawn(features: Features) -> np.ndarray:
    """Buildings and single trees travel as things, and names are lettered afterwards."""
    is_tree = (features.role == Role.TREES) & (features.dimension != POLYGONS)
    is_thing = is_tree | np.isin(features.role, (Role.BUILDINGS, Role.LABELS))
    return ~is_thing | (features.highlight > 0) | (features.correction > 0)
