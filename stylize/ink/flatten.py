"""Turns the areas between edges into blocks of flat colour."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from .planes import Floats, blur, dot, double, halve, ramp, slopes

Pair = tuple[tuple[Any, ...], tuple[Any, ...]]
"""Indexes every pixel that has a partner further on, and that partner."""


class Walls:
    """Where colour may pass: 1 in the open, 0 on an edge or on nodata."""

    def __init__(self, openness: Floats) -> None:
        self.openness = openness
        self._gates: dict[int, list[Floats]] = {}

    def pairs(self, step: int) -> Iterator[tuple[Pair, Floats]]:
        """For each axis, the pixels `step` apart, and how open the whole way between them is."""
        return zip(_pairs(step), self._gate(step))

    def _gate(self, step: int) -> list[Floats]:
        if step not in self._gates:
            halves = self._gate(step // 2) if step > 1 else [self.openness] * 2
            pairs = _pairs(max(step // 2, 1))
            self._gates[step] = [half[near] * half[far] for half, (near, far) in zip(halves, pairs)]
        return self._gates[step]


def _pairs(step: int) -> list[Pair]:
    return [
        (np.s_[..., :-step, :], np.s_[..., step:, :]),
        (np.s_[..., :-step], np.s_[..., step:]),
    ]


def flatten(colours: Floats, walls: Walls, tolerance: float) -> Floats:
    """Even out differences below `tolerance` between walls. The long steps run at half size."""
    fine = colours.copy()
    spread(fine, walls, tolerance, 1, 2)
    small = halve(fine)
    coarse, coarse_walls = small.copy(), Walls(ramp(halve(walls.openness), 0.75, 1))
    spread(coarse, coarse_walls, tolerance, 2, 4, 1)
    spread(coarse, coarse_walls, 0.4 * tolerance, 8)
    settle(coarse, coarse_walls, 1.4 * tolerance, 2, 2, 1)
    fine += double(coarse - small, fine.shape)
    settle(fine, walls, 1.4 * tolerance, 1)
    spread(fine, walls, 0.3 * tolerance, 2, 1)
    return fine


def spread(colours: Floats, walls: Walls, tolerance: float, *steps: int) -> None:
    """Let like colours that lie `steps` apart mingle, in place. Steps are powers of two."""
    for step in steps:
        for (near, far), gate in walls.pairs(step):
            flux = colours[far] - colours[near]
            weight = ramp(dot(flux, flux), tolerance**2, 0)
            weight *= weight
            weight *= gate
            weight *= 1 / 3
            flux *= weight
            colours[near] += flux
            colours[far] -= flux


def settle(colours: Floats, walls: Walls, tolerance: float, *steps: int) -> None:
    """Let calm colours take over sloping ones, in place, until a smear is a crisp border."""
    for step in steps:
        dx, dy = slopes(colours)
        unrest = blur(dot(dx, dx) + dot(dy, dy), 1, 1) + 1e-5
        for (near, far), gate in walls.pairs(step):
            flux = colours[far] - colours[near]
            lead = (unrest[near] - unrest[far]) / (unrest[near] + unrest[far])
            lead *= ramp(dot(flux, flux), tolerance**2, 0)
            lead *= gate
            colours[near] += flux * lead.clip(0, 0.7)
            colours[far] += flux * lead.clip(-0.7, 0)
