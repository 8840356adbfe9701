"""Judges which edges an illustrator would draw."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .edges import SPAN, Edges
from .planes import Floats, norm, ramp

FAR = 4.0
"""Colours this many pixels from an edge belong to the areas that it parts."""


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
    step = norm(light_side - edges.sample(colours, -FAR))
    falls_back = ramp((edges.sample(colours[0], 1.3) - light_side[0]) / edges.contrast, 0.35, 0.9)
    marking = falls_back * ramp(step / edges.contrast, 1.3, 0.7)
    # Four times the angle is the same on every side of a rectangle, so corners count as straight.
    x, y = edges.normal
    fourfold = 1 - 8 * (x * y) ** 2, 4 * x * y * (x * x - y * y)
    totals = edges.totals(np.ones_like(x), np.sqrt(edges.contrast), step, marking, *fourfold, x, y)
    length, means = totals[0], totals[1:] / totals[0]
    contrast, step, marking = means[0] ** 2, means[1], means[2]
    straight, stretched = norm(means[3:5]), norm(means[5:7])
    form = np.sqrt(length / SPAN) * ramp(length, 0, 14)
    form *= (0.6 + 0.9 * straight * straight) * (0.5 + 0.5 * ramp(stretched, 0.1, 0.45))
    interest = (0.5 * contrast + 0.4 * step) * form / (0.032 + 0.5 * clutter)
    return Salience(interest, ramp(step * form + 0.3 * contrast, 0.06, 0.2), marking)
