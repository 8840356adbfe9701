"""Judges which edges an illustrator would draw."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...raster.planes import TINY, Floats, clamp, norm, ramp
from .edges import SPAN, Edges

FAR = 4.0
"""Colours this many pixels from an edge belong to the areas that it parts."""

NEAR = 1.3
FALLS_BACK, SIDES_ALIKE = (0.35, 0.9), (1.3, 0.7)
"""The two signs of a thin light line, in units of the edge's contrast."""

BY_CONTRAST, BY_STEP = 0.12, 0.68
"""An edge's strength comes more from how its areas differ than from its own steepness."""

FAINT, FAINT_BY_LIGHT, CLUTTER = 0.02, 0.031, 0.42
"""The strength that an edge must have: in the dark, for each unit of light, and of clutter."""

BOLD_STEP, BOLD_BONUS = (0.1, 0.3), 0.2
OUTLINE = 1.2, 3.6
"""The strengths, over the faintest, of a line inside a thing and of its outline."""

STUB, LOOP = 14, (0.1, 0.45)
"""A chain shorter than this, or whose normals cancel to this, counts for less."""


@dataclass(frozen=True)
class Salience:
    """What the chain around each edge point is like."""

    interest: Floats
    """About 1 for an edge worth drawing: long, straight, or far stronger than its surroundings."""
    rank: Floats
    """1 for the outline of a thing, 0 for a line inside one."""
    marking: Floats
    """1 beside a thin light line, such as paint on a road, which ink would bury."""


def judge(edges: Edges, colours: Floats, clutter: Floats) -> Salience:
    """Weigh each edge against `clutter`, the mean gradient around it."""
    light_side = edges.sample(colours, FAR)
    dark_side = edges.sample(colours, -FAR)
    step = light_side - dark_side
    # Past a thin light line the picture falls back, and the two sides are alike.
    falls_back = ramp(
        (edges.sample(colours[0], NEAR) - light_side[0]) / edges.contrast, *FALLS_BACK
    )
    marking = falls_back * ramp(norm(step) / edges.contrast, *SIDES_ALIKE)
    # Four times the angle is the same on every side of a rectangle, so corners count as straight.
    x, y = edges.normal
    fourfold = 1 - 8 * (x * y) ** 2, 4 * x * y * (x * x - y * y)
    totals = edges.totals(
        np.ones_like(x), np.sqrt(edges.contrast), marking, *fourfold, x, y, _signed(step)
    )
    length, means = totals[0], totals[1:] / totals[0]
    contrast, marking = means[0] ** 2, means[1]
    straight, stretched, step = norm(means[2:4]), norm(means[4:6]), np.abs(means[6])
    form = _form(length, straight, stretched)
    strength = np.sqrt(contrast * (BY_CONTRAST * contrast + BY_STEP * step))
    # The eye sees a smaller step in the dark, and a dark roof on asphalt offers no more.
    faint = FAINT + FAINT_BY_LIGHT * clamp(light_side[0] + dark_side[0], 0.4, 1.4)
    interest = strength * form / (faint + CLUTTER * clutter) + BOLD_BONUS * ramp(
        step * form, *BOLD_STEP
    )
    return Salience(interest, ramp(strength * form / faint, *OUTLINE), marking)


def _form(length: Floats, straight: Floats, stretched: Floats) -> Floats:
    """High for a long, straight chain. Low for a stub, a curl, or a tiny loop round a speck."""
    form = np.sqrt(length / SPAN) * ramp(length, 0, STUB)
    return form * ((0.6 + 0.9 * straight * straight) * (0.5 + 0.5 * ramp(stretched, *LOOP)))


def _signed(step: Floats) -> Floats:
    """The size of a step, negative where it goes against the edge, so that furrows cancel out."""
    size = norm(step)
    return size * (1 - 2 * ramp(step[0] / (size + TINY), -0.3, -0.6))
