"""Sets some features off, by muting all the rest."""

from __future__ import annotations

import numpy as np

from ...analysis.scene import Features, Figures
from ...guides.corrections import buildings_under
from ...guides.geometries import polygon_of
from ...guides.marking import add_features, coverage, drawn_widths
from ...guides.roles import POINTS, Role
from ...raster.canvas import Canvas
from ...raster.planes import Floats, mix
from ...vector.shapes import SQUARE, Sheet
from .paints import rgb, working
from .roof_shapes import PITCH, RUN_METRES
from .town import Town

MUTING, MUTED_LIGHT = 0.62, 0.93
"""How far the rest goes towards that lightness. It keeps a fifth of its colour."""

MARGIN, RIM, SPOT = 2.0, 2.5, 36.0
"""The gap around a feature, the line around that, and the width of a point, in pixels."""

(ACCENT,) = rgb("#f0483e")


def spotlight(figures: Figures, town: Town) -> Sheet:
    """Highlighted features and the buildings that stand on them: in black, within a rim of red."""
    figures, sheet = figures.only(Features(*figures.table.T).highlight > 0), Sheet()
    features = Features(*figures.table.T)
    widths = np.where(features.dimension == POINTS, SPOT, drawn_widths(features, town.metres))
    feet = town.feet
    chosen = np.isin(town.buildings.seed, features.seed)
    is_ground = (features.area > 0) & (features.role != Role.BUILDINGS)
    for area in np.flatnonzero(is_ground | (features.correction > 0)).tolist():
        chosen |= buildings_under(polygon_of(figures.outlines, area).buffer(0), feet)
    ridge = PITCH * min(town.rise, 1) * np.minimum(town.half_width, RUN_METRES / town.metres)
    up = (town.eaves + ridge)[feet.owner, None] * (0, -1)
    middle, axes = feet.points + (feet.edges + up) / 2, np.stack([feet.edges, up], 1) / 2
    tops = feet.at(feet.points + up).paths()
    for colour, grow in ((np.eye(3)[0], MARGIN + RIM), (np.zeros(3), MARGIN)):
        add_features(sheet, figures, colour, widths, grow=grow)
        sheet.add(SQUARE, middle, axes, colour, colour, 2 * grow, where=chosen[feet.owner])
        sheet.add_paths(tops, colour, where=chosen)
    return sheet


def highlight(colours: Floats, lines: Floats, spots: Sheet, canvas: Canvas) -> None:
    """Fade all but a `spotlight`, and ring that, in planes of working colours and of lines."""
    rim, *_, spared = coverage(spots, canvas)
    colours[0] += (MUTED_LIGHT - colours[0]) * (MUTING * (1 - spared))
    colours[1:] *= 0.2 + 0.8 * spared
    colours[:] = mix(colours, working(ACCENT), rim)
    lines *= (1 - MUTING * (1 - spared)) * (1 - rim)
