"""The illustrator's shadows, as shapes of one colour for a translucent layer."""

from __future__ import annotations

import numpy as np
from shapely.geometry import Polygon
from shapely.ops import unary_union

from ..engines.illustrator.illustrator_engine import SHADOW
from ..engines.ink.colour import from_rgb, to_rgb
from ..guides.geometries import outlines_of, single_parts
from ..vector.shapes import SQUARE, Shapes, Sheet
from .placed_paths import rows

SHADOW_OPACITY = 0.45
"""Of a full shadow, whose colour is chosen to darken the usual ground as the illustrator does."""

USUAL_GROUND = np.array([0.8, 0.78, 0.7], np.float32)
SLACK = 0.15
"""The pieces of a shadow are grown by this, so that they join, and then lose nodes by as much."""


def as_silhouettes(shadows: Shapes) -> Shapes:
    """A building's shadow comes as a piece for each wall. Here those that touch are one shape."""
    usual = from_rgb(USUAL_GROUND)
    shaded = to_rgb((usual + 0.8 * SHADOW.ravel() * usual[0])[:, None])[:, 0]
    colour = USUAL_GROUND + (shaded - USUAL_GROUND) / SHADOW_OPACITY
    is_piece = np.array([template is SQUARE for template in shadows.template])
    pieces, others = rows(shadows, is_piece), rows(shadows, ~is_piece)
    grown = pieces.axes * (1 + SLACK / (np.linalg.norm(pieces.axes, axis=2, keepdims=True) + 1e-9))
    corners = pieces.middle[:, None] + np.asarray(SQUARE.vertices)[:4] @ grown
    whole = unary_union([*map(Polygon, corners[np.abs(np.linalg.det(grown)) > SLACK**2])])
    # Simplifying them together would test each against all the others.
    simple = (part.simplify(SLACK) for _, part in single_parts(whole))
    sheet = Sheet()
    sheet.add_paths(outlines_of(simple).paths(), colour)
    sheet.add(others.template, others.middle, others.axes, colour)
    return sheet.in_order() or rows(shadows, slice(0))
