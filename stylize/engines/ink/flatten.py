"""Turns the areas between edges into blocks of flat colour."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...raster.grid import Window
from ...raster.planes import Floats, blur, clamp, dot, double, halve, in_strips, ramp

# Each stage is a share of the tolerance, and the steps that are taken with it.
BEFORE_SHOCK = (1.0, (1, 2, 4)), (0.45, (8,))
SHOCK = 1.4, (4, 4, 2, 2, 1)
AFTER_SHOCK = 0.14, (4, 2)
TOUCH_UP = (0.9, (1,)), (0.3, (2,)), (0.25, (1,))


def flatten(colours: Floats, openness: Floats, tolerance: float, part: Window) -> Floats:
    """Even out differences below `tolerance`, and return a part that starts at even numbers.

    Colour cannot cross pixels whose `openness` is 0.
    """

    def touch_up(strip: Floats, gaps: Floats) -> Floats:
        fine = EdgeStoppingDiffusion(strip, gaps)
        for share, steps in TOUCH_UP:
            fine.diffuse(share * tolerance, *steps)
        return fine.colours

    # The long steps run at half size, and only the change that they make is enlarged.
    small = halve(colours)
    coarse = EdgeStoppingDiffusion(small, ramp(halve(openness), 0.75, 1))
    for share, steps in BEFORE_SHOCK:
        coarse.diffuse(share * tolerance, *steps)
    coarse.shock(SHOCK[0] * tolerance, *SHOCK[1])
    coarse.diffuse(AFTER_SHOCK[0] * tolerance, *AFTER_SHOCK[1])
    change = (coarse.colours - small)[(..., *part.halved().slices)]
    colours = colours[(..., *part.slices)]
    flat = np.empty(colours.shape, np.float32)
    for plane, source, difference in zip(flat, colours, change):
        np.add(source, double(difference, plane.shape), out=plane)
    return in_strips(touch_up, 4, flat, openness[part.slices])


class EdgeStoppingDiffusion:
    """Anisotropic diffusion (Perona and Malik). A pass pairs pixels a step apart, down then across.

    Steps are powers of two. The planes are handled as single rows, on which NumPy is fastest.
    """

    def __init__(self, colours: Floats, openness: Floats) -> None:
        self.colours = colours.copy()
        self._row = self.colours.reshape(len(colours), -1)
        width, flat = openness.shape[1], openness.ravel()
        self._jumps = width, 1
        self._gates: dict[int, list[Floats]] = {
            1: [flat[:-jump] * flat[jump:] for jump in self._jumps]
        }
        # The end of one line is no neighbour of the start of the next.
        self._gates[1][1][width - 1 :: width] = 0

    def diffuse(self, tolerance: float, *steps: int) -> None:
        """Even out differences below the tolerance."""
        for step in steps:
            for jump, flux, weight in self._pairs(step, tolerance):
                weight *= weight
                weight *= 1 / (3 * tolerance**4)
                flux *= weight
                self._row[:, :-jump] += flux
                self._row[:, jump:] -= flux

    def shock(self, tolerance: float, *steps: int) -> None:
        """A shock filter: flat colours take over sloping ones, until a smear is a crisp border."""
        for step in steps:
            variation = blur(self._variation(), 1, 1).ravel()
            for jump, flux, weight in self._pairs(step, tolerance):
                weight *= variation[:-jump] - variation[jump:]
                weight /= variation[:-jump] + variation[jump:]
                weight *= 2 / tolerance**2
                self._row[:, :-jump] += flux * clamp(weight, 0, 0.9)
                flux *= clamp(weight, -0.9, 0, weight)
                self._row[:, jump:] += flux

    def _variation(self) -> Floats:
        """How much each pixel differs from the neighbours that no edge hides."""
        variation = np.full(self._row.shape[1], 3e-6, np.float32)
        for jump, gate in zip(self._jumps, self._gate(1)):
            change = self._row[:, jump:] - self._row[:, :-jump]
            energy = dot(change, change)
            energy *= gate
            variation[jump:] += energy
            variation[:-jump] += energy
        return variation.reshape(self.colours.shape[1:])

    def _pairs(self, step: int, tolerance: float) -> Iterator[tuple[int, Floats, Floats]]:
        """For each axis: the distance in the row, the difference, and how freely it may flow.

        That is at most the square of the tolerance.
        """
        for jump, gate in zip(self._jumps, self._gate(step)):
            flux = self._row[:, jump * step :] - self._row[:, : -jump * step]
            weight = dot(flux, flux)
            np.subtract(tolerance**2, weight, out=weight)
            clamp(weight, 0, tolerance**2, weight)
            weight *= gate
            yield jump * step, flux, weight

    def _gate(self, step: int) -> list[Floats]:
        """How open the whole way between two pixels is."""
        if step not in self._gates:
            halves = zip(self._gate(step // 2), (jump * step // 2 for jump in self._jumps))
            self._gates[step] = [half[:-jump] * half[jump:] for half, jump in halves]
        return self._gates[step]
