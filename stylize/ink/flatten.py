"""Turns the areas between edges into blocks of flat colour."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .planes import Floats, blur, dot, double, halve, in_strips, ramp, slopes


def flatten(colours: Floats, openness: Floats, tolerance: float) -> Floats:
    """Even out differences below `tolerance`. Colour cannot cross pixels whose `openness` is 0."""

    def start(part: Floats, gaps: Floats) -> Floats:
        return Paint(part, gaps).spread(tolerance, 1).colours

    def end(part: Floats, gaps: Floats) -> Floats:
        paint = Paint(part, gaps).spread(0.5 * tolerance, 2)
        return paint.settle(1.4 * tolerance, 1).spread(0.3 * tolerance, 1).colours

    fine = in_strips(start, 1, colours, openness)
    # The long steps run at half size, and only the change that they make is enlarged.
    small = halve(fine)
    coarse = Paint(small, ramp(halve(openness), 0.75, 1)).spread(tolerance, 1, 2, 4)
    coarse.spread(0.45 * tolerance, 8).settle(1.4 * tolerance, 4, 2, 1).spread(0.25 * tolerance, 4)
    for plane, change in zip(fine, coarse.colours - small):
        plane += double(change, plane.shape)
    return in_strips(end, 6, fine, openness)


class Paint:
    """Wet colour between walls. Each pass pairs pixels a step apart, first down and then across.

    Steps are powers of two. The planes are handled as single rows, on which NumPy is fastest.
    """

    def __init__(self, colours: Floats, openness: Floats) -> None:
        self.colours = colours.copy()
        self._row = self.colours.reshape(len(colours), -1)
        self._jumps = width, _ = openness.shape[1], 1
        flat = openness.ravel()
        self._gates = {1: [flat[:-jump] * flat[jump:] for jump in self._jumps]}
        self._gates[1][1][width - 1 :: width] = 0

    def spread(self, tolerance: float, *steps: int) -> Paint:
        """Let like colours mingle."""
        for step in steps:
            for jump, flux, weight in self._pairs(step, tolerance):
                weight *= weight
                weight *= 1 / 3
                flux *= weight
                self._row[:, :-jump] += flux
                self._row[:, jump:] -= flux
        return self

    def settle(self, tolerance: float, *steps: int) -> Paint:
        """Let calm colours take over sloping ones, until a smear becomes a crisp border."""
        for step in steps:
            dx, dy = slopes(self.colours)
            unrest = blur(dot(dx, dx) + dot(dy, dy), 1, 1).ravel() + 1e-5
            for jump, flux, weight in self._pairs(step, tolerance):
                weight *= (unrest[:-jump] - unrest[jump:]) / (unrest[:-jump] + unrest[jump:])
                self._row[:, :-jump] += flux * weight.clip(0, 0.7)
                self._row[:, jump:] += flux * weight.clip(-0.7, 0)
        return self

    def _pairs(self, step: int, tolerance: float) -> Iterator[tuple[int, Floats, Floats]]:
        """For each axis: the distance in the row, the difference, and how freely it may flow."""
        for jump, gate in zip(self._jumps, self._gate(step)):
            flux = self._row[:, jump * step :] - self._row[:, : -jump * step]
            weight = ramp(dot(flux, flux), tolerance**2, 0)
            weight *= gate
            yield jump * step, flux, weight

    def _gate(self, step: int) -> list[Floats]:
        """How open the whole way between two pixels is."""
        if step not in self._gates:
            halves = zip(self._gate(step // 2), (jump * step // 2 for jump in self._jumps))
            self._gates[step] = [half[:-jump] * half[jump:] for half, jump in halves]
        return self._gates[step]
