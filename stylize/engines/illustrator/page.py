"""Lists all that a tile's scene adds to its ground, as sheets of shapes."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ...analysis.cover import Cover
from ...analysis.scene import (
    BUILDINGS,
    COVER,
    FEATURES,
    TREES,
    Buildings,
    Features,
    Figures,
    Trees,
    no_things,
)
from ...guides.corrections import uncovered
from ...guides.planting import usual_radius
from ...guides.roles import Role
from ...raster.planes import blur
from ...styles import InkStyle
from ...vector.shapes import SQUARE, Layer, Sheet, turned
from ..contract import Tile
from .area_shapes import LAND_DEPTH, add_land, add_water
from .marks import Marks
from .notes import Notes
from .paints import Paints
from .roof_shapes import Roofs
from .street_shapes import Streets
from .town import Town
from .tree_shapes import USUAL_HEIGHT, Crowns
from .wall_shapes import Walls, add_shadows

TREE_DEPTH = 1.0
"""Seen from above, roofs lie over trees, so that no house is hidden."""


class Page:
    """`flat` lies on the ground, `shadows` fall on that, and `things` stand over both."""

    def __init__(self, tile: Tile, style: InkStyle) -> None:
        self._tile, self._rise, self.paints = tile, style.rise, Paints(style, tile.tone)
        self.flat, self.shadows, self.things = Sheet(), Sheet().on(Layer.SHADOWS), Sheet()
        self.marks = Marks(self.flat, tile, self.paints)
        self.features = self._figures(FEATURES, Features)
        self.buildings = self._figures(BUILDINGS, Buildings)
        self.stamped = TREES in tile.guides
        self.notes = Notes()

    @cached_property
    def town(self) -> Town:
        return Town(self.buildings, self.paints, self._tile.ground.metres or 1.0, self._rise)

    def add_ground(self) -> None:
        """A plain sheet of ground, for a map that has no picture under it."""
        x, y, width, height = self._tile.canvas.covering(64)
        middle = np.array([[x + width / 2, y + height / 2]])
        colour = self.paints.colour(role="ground")
        self.flat.add(SQUARE, middle, turned(0, width, height) / 2, colour, depth=LAND_DEPTH - 1)

    def add_map(self) -> None:
        """All of the user's land, water and ways, with marks on them."""
        tile, features = self._tile, uncovered(self.features)
        add_land(self.flat, features, self.paints)
        add_water(self.flat, features, self.paints, tile.ground.metres, tile.canvas.covering(8))
        Streets(features, self.paints, tile.ground.metres, bool(self._rise)).add_to(self.flat)
        cover = tile.guides[COVER]
        for add, band, steps in (
            (self.marks.grass, Cover.GRASS, (1, 1, 2)),
            (self.marks.furrows, Cover.CROP, (1, 1, 2)),
            (self.marks.pebbles, Cover.BARE, (1, 1)),
            (self.marks.waves, Cover.WATER, (2, 4, 8, 4)),
        ):
            if cover[..., band].any():
                add(blur(cover[..., band] * np.float32(1 / 255), *steps))

    def add_over_photo(self) -> None:
        """The user's ways and touch-ups. Their land and water are in the cover already."""
        metres, figures = self._tile.ground.metres, uncovered(self.features)
        if len((features := Features(*figures.table.T)).role):
            is_wood = (features.role == Role.TREES) & (features.colour < 0)
            add_land(self.flat, figures.only((features.correction > 0) & ~is_wood), self.paints)
            Streets(figures, self.paints, metres, asphalt=True).add_to(self.flat)

    def add_things(self) -> None:
        """Buildings and trees, if the scene has things."""
        if BUILDINGS not in self._tile.guides:
            return
        town, ground = self.town, self._tile.ground
        table = self._tile.guides.get(TREES, no_things(Trees)).copy()
        table[:, :2] -= ground.x, ground.y
        crowns = Crowns(trees := Trees(*table.T), self.paints)
        if self._rise:
            depths = town.tree_depths(trees, USUAL_HEIGHT * usual_radius(ground.metres))
            crowns.add_standing(self.things, self.shadows, depths, self._rise / ground.metres)
        else:
            crowns.add_from_above(self.things, self.shadows, TREE_DEPTH)
        add_shadows(self.shadows, town)
        Walls(town).add_to(self.things.on(Layer.ROOFS))
        Roofs(town).add_to(self.things.on(Layer.ROOFS))

    def _figures(self, name: str, kind: type[Buildings | Features]) -> Figures:
        """A guide, with places counted from the tile's corner."""
        guides, ground = self._tile.guides, self._tile.ground
        figures = Figures.from_guides(guides, name) if name in guides else Figures.none(kind)
        return figures.at(np.round(figures.outlines.points - (ground.x, ground.y), 3))
