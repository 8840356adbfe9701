"""Sets some features off, by muting all the rest."""

from __future__ import annotations

import numpy as np

from ...analysis.scene import Features, Figures
from ...guides.footprints import middles
from ...guides.marking import add_features, drawn_widths
from ...guides.roles import POINTS
from ...vector.shapes import SQUARE, Sheet
from .roof_shapes import PITCH, RUN_METRES
from .town import Town

MUTING, MUTED_LIGHT = 0.62, 0.93
"""How far the rest goes towards that lightness. It keeps a fifth of its colour."""

MARGIN, SPOT = 3.0, 36.0
"""Around a feature, and the width of a point, in pixels."""


def spotlight(figures: Figures, town: Town) -> Sheet:
    """The shapes that are not muted: highlighted features, and the buildings that stand on them."""
    figures, sheet = figures.only(Features(*figures.table.T).highlight > 0), Sheet()
    features, black = Features(*figures.table.T), np.zeros(3)
    widths = np.where(features.dimension == POINTS, SPOT, drawn_widths(features, town.metres))
    add_features(sheet, figures, black, widths, grow=MARGIN)
    feet, places = town.feet, middles(town.feet)
    chosen = np.isin(town.buildings.seed, features.seed)
    for area in np.flatnonzero(features.area * (features.role > 0) + features.correction).tolist():
        chosen |= figures.outlines.holds(area, places)
    ridge = PITCH * min(town.rise, 1) * np.minimum(town.half_width, RUN_METRES / town.metres)
    up = (town.eaves + ridge)[feet.owner, None] * (0, -1)
    middle, axes = feet.points + (feet.edges + up) / 2, np.stack([feet.edges, up], 1) / 2
    sheet.add(SQUARE, middle, axes, black, black, 2 * MARGIN, where=chosen[feet.owner])
    sheet.add_paths(feet.at(feet.points + up).paths(), black, where=chosen)
    return sheet


def mute(colours: np.ndarray, lines: np.ndarray, share: np.ndarray) -> None:
    """Fade planes of working colours, and the cover of their lines, in place."""
    colours[0] += (MUTED_LIGHT - colours[0]) * (MUTING * share)
    colours[1:] *= 1 - 0.8 * share
    lines *= 1 - MUTING * share
