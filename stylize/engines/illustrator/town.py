"""How the buildings of a tile stand: their storeys, their colours, and what lies before what.

The reader looks north and down, and height goes straight up the page. Of two things on one pixel
the higher is then the nearer, so a town is drawn a storey at a time.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ...analysis.scene import MOST_RAISED, Buildings, Figures, Look, Trees, chance
from ...guides.tags import STOREY, Kind
from ...vector.outlines import counting
from ...vector.shapes import from_back
from .paints import Paints, rgb
from .roof_colours import roof_colours

WALL_METRES, WALL_PIXELS = 1.5, (1.2, 9.0)
"""Of the low walls of a town that is seen from above."""

STOREY_PIXELS, MOST_STRETCH = 6.5, 2.0
"""From far away, one storey of this height stands for several."""

FLAT_METRES = 9.5
"""A roof in a photo that has more than this half width is flat."""

LINE_BY_SIZE = (0.5, 2.5, 7), (0.12, 0.6, 1)
"""By a roof's half width. From far away, a town would be all outline."""

PLASTER = rgb("#fdf3dc", "#fadb8e", "#fffbf2", "#f8c2a2", "#cbe6cb", "#c6dcf4", "#f4c8cc")

LOWEST, ROOF_ABOVE = 2.0, 1.5
"""The depth of the ground floor's walls, and how far a roof lies above its top storey's."""


class Town:
    """Arrays with a row for each building. Lengths are drawn pixels."""

    def __init__(self, figures: Figures, paints: Paints, metres: float, rise: float) -> None:
        self.buildings, self.paints = Buildings(*figures.table.T), paints
        self.metres, self.rise, outlines = metres, rise, figures.outlines
        self.area = outlines.areas().round(3)
        girth = outlines.sums(np.hypot(*outlines.edges.T)).round(3) + 1e-3
        self.half_width = (girth - np.sqrt((girth**2 - 16 * self.area).clip(0))) / 8
        """Of the rectangle that has the same area and perimeter."""
        seen, kind = self.buildings.look == Look.SEEN, self.buildings.kind
        is_shed = seen & (kind == Kind.PLAIN) & (self.half_width * metres > FLAT_METRES)
        self.flat = is_shed | (kind == Kind.FLAT_ROOF)
        self.veiled = is_shed & (not rise) & (not paints.fixes("roofs"))
        """A wide roof in a photo may be a whole block, so ink's drawing of it shows through."""
        self.storeys = np.ones(len(self.area), np.intp)
        if rise:
            true = STOREY * rise / metres
            self.usual_storey = max(true, min(STOREY_PIXELS, MOST_STRETCH * true))
            height = np.minimum(self.buildings.height, MOST_RAISED) * rise / metres
            self.storeys = np.rint(height / self.usual_storey - 0.2).astype(np.intp).clip(1)
            self.storey = np.full(len(self.area), self.usual_storey)
        else:
            usual = np.clip(WALL_METRES / metres, *WALL_PIXELS)
            self.storey = np.minimum(usual, 0.6 * self.half_width)
        self.eaves = self.storeys * self.storey
        # Seen from above, roof and walls together are centred where the building stands.
        down = self.eaves[outlines.owner, None] * (0, 0 if rise else 0.5)
        self.feet = outlines.at(outlines.points + down)
        self.roof, self.exact = roof_colours(self.buildings, paints)
        whim = chance(self.buildings.seed, 12) ** 1.5 * bool(rise)
        self.plaster = paints.in_style(PLASTER)[(whim * len(PLASTER)).astype(int)]
        self.ink = paints.ink(self.roof)
        self.line = paints.line * np.interp(self.half_width, *LINE_BY_SIZE)
        self.roof_level = LOWEST + self.storeys - 1 + ROOF_ABOVE
        self.roof_depth = from_back(self.roof_level, outlines.bounds()[1][:, 1])

    def tree_depths(self, trees: Trees, height: float) -> np.ndarray:
        """Standing trees share the depth of their usual top, unless a lower roof hides them."""
        depth, feet = LOWEST + round(height / self.usual_storey) + 0.75, self.feet
        is_back = (feet.edges[:, 0] > 0) & (self.roof_level[feet.owner] < depth)
        if not (is_back.any() and len(trees.x)):
            return np.full(len(trees.x), depth)
        # Each tree is compared with the nearest of some places along the backs of low buildings.
        count = np.ceil(np.hypot(*feet.edges.T).round(3) / 3).astype(np.intp) * is_back
        edge, step = counting(count)
        places = feet.points[edge] + feet.edges[edge] * ((step + 0.5) / count[edge])[:, None]
        foot = np.column_stack(trees[:2])
        _, near = cKDTree(places).query(foot + trees.radius[:, None] * (0, 0.6), [1, 2, 3, 4])
        near = near.clip(0, len(places) - 1)
        across, ahead = np.moveaxis(places[near] - foot[:, None], 2, 0)
        owner = feet.owner[edge][near]
        hides = (np.abs(across) < trees.radius[:, None]) & (ahead > 0) & (ahead < self.eaves[owner])
        return np.minimum(depth, np.where(hides, self.roof_level[owner] - 0.1, np.inf).min(1))
