"""Follows the borders of regions, to a fraction of a pixel."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Callable, NamedTuple

import numpy as np
from matplotlib.path import Path

from ...raster.pixels import Pixels
from .chains import Chains, in_chains
from .curves import fit_curves, unit

OUTWARD = np.array([-1j, 1, 1j, -1])
"""From a pixel across its top, right, bottom and left side."""

TOLERANCE = 0.3
UNDERLAP, HIDDEN_TOLERANCE = (1.0, 2.0), (0.5, 1.1)
"""A shape reaches so many pixels under those that are painted later, so that no gap can open:
under a narrow one, and under a wide one."""

FAINT_STEP = 35
"""A border between colours this many levels apart may stray twice as far."""

SMOOTH_TOLERANCE = 0.25
BATCH = 200_000
LEAST_AREA, SPECK_SIDES = 4, 12


class Rings(NamedTuple):
    """Closed chains of the sides of pixels, which run clockwise around their regions."""

    inside: np.ndarray
    outside: np.ndarray
    """The pixels on either hand, as indices into the flattened plane."""
    middle: np.ndarray
    outward: np.ndarray
    chains: Chains

    @property
    def areas(self) -> np.ndarray:
        """That of a hole is negative."""
        return self.chains.sums(self.middle.real * self.outward.real)

    def only(self, wanted: np.ndarray) -> Rings:
        kept, chains = self.chains.only(wanted)
        return Rings(
            self.inside[kept], self.outside[kept], self.middle[kept], self.outward[kept], chains
        )

    def placed(self, inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
        """Points on the true border, given the region's share of the pixels on either hand."""
        chains, shift = self.chains, (inner + outer - 1).clip(-0.8, 0.8)
        smooth = chains.smoothed(self.middle + self.outward * shift)
        # Smoothing shrinks bends, and most of all a speck. Both steps undo that.
        points = 2 * smooth - chains.smoothed(smooth)
        area = chains.sums((points.conj() * points[chains.after]).imag) / 2
        lost = (self.areas + chains.sums(shift) - area) / chains.sizes
        return (
            points + self.outward * (lost * (chains.sizes < SPECK_SIDES)).clip(0, 0.2)[chains.owner]
        )


def rings(labels: np.ndarray) -> Iterator[Rings]:
    """Those of some regions at a time. Label 0 is no region, and must frame the plane."""
    flat, width = labels.ravel(), labels.shape[1]
    across = np.array([-width, 1, width, -1])
    sides = []
    for side in 1, 2:
        before = np.flatnonzero(flat[: -across[side]] != flat[across[side] :])
        sides += [4 * before + side, 4 * (before + across[side]) + (side + 2) % 4]
    found = np.sort(np.concatenate([own[flat[own // 4] > 0] for own in sides]), kind="stable")
    region = flat[found // 4]
    batch = (np.cumsum(np.bincount(region)) // BATCH).astype(np.uint16)[region]
    for number in np.flatnonzero(np.bincount(batch)):
        own = found[batch == number]
        pixel, side = own // 4, own % 4
        ahead = pixel + across[(side + 1) % 4]
        beyond = ahead + across[side]
        following = np.select(
            [flat[ahead] != flat[pixel], flat[beyond] == flat[pixel]],
            [4 * pixel + (side + 1) % 4, 4 * beyond + (side - 1) % 4],
            4 * ahead + side,
        )
        order, chains = in_chains(len(own), np.arange(len(own)), np.searchsorted(own, following))
        pixel, side = pixel[order], side[order]
        middle = pixel % width - 0.5 + 1j * (pixel // width - 0.5) + OUTWARD[side] / 2
        yield Rings(pixel, pixel + across[side], middle, OUTWARD[side], chains)


def contours(cover: Pixels) -> Iterator[tuple[np.ndarray, Chains]]:
    """The points of the rings along which a plane of bytes passes its middle value."""
    # Repeated outwards, so that what is cut by the picture's edge is cut beyond it.
    padded = np.pad(np.pad(cover, 3, "edge"), 1)
    for found in rings((padded > 127).view(np.uint8)):
        found = found.only(np.abs(found.areas) >= LEAST_AREA)
        inner, outer = (padded.ravel()[pixels].astype(np.float32) for pixels in found[:2])
        crossing = (inner - 127.5) / (inner - outer)
        yield (
            found.chains.smoothed(found.middle + found.outward * (crossing - 0.5) - (3 + 3j)),
            found.chains,
        )


def stacked(
    labels: np.ndarray,
    colours: np.ndarray,
    picture: Pixels,
    fineness: int = 1,
    each: Callable[..., Iterable] = map,
) -> tuple[np.ndarray, np.ndarray]:
    """A path for each region, and its number, in the order in which to paint them.

    The largest come first, so none needs holes: all that it surrounds is painted over it.
    Labels count from 1. The paths are reduced by `fineness`. `each` shares out the work.
    """
    labels, picture = np.pad(labels, 1), np.pad(picture, ((1, 1), (1, 1), (0, 0)), "edge")
    flat, pixels = labels.ravel(), picture.reshape(-1, 3)
    shells = [found.only(found.areas > 0) for found in rings(labels)]
    regions = np.concatenate([flat[shell.inside[shell.chains.starts]] for shell in shells])
    order = np.argsort(-np.concatenate([shell.areas for shell in shells]), kind="stable")
    rank = np.full(len(colours) + 1, len(order))
    rank[regions[order]] = np.arange(len(order))
    colours = np.concatenate([np.zeros((1, 3)), colours]).astype(np.float32)

    def trace(shell: Rings) -> np.ndarray:
        own, other, chains = flat[shell.inside], flat[shell.outside], shell.chains
        base = colours[other]
        step = colours[own] - base
        size = np.einsum("ij,ij->i", step, step) + 1
        shares = (np.einsum("ij,ij->i", pixels[p] - base, step) / size for p in shell[:2])
        points = shell.placed(*(share.clip(0, 1) for share in shares))
        hidden = (2 * chains.smoothed((rank[other] > rank[own]).astype(float), 2) - 1).clip(0)
        outward = unit(chains.smoothed(shell.outward, 3))
        # It must not come out on the far side of a narrow neighbour.
        far = points + (1 + 1j) + outward * (UNDERLAP[1] + HIDDEN_TOLERANCE[1])
        row, column = (
            axis.astype(int).clip(0, side - 1)
            for axis, side in zip((far.imag, far.real), labels.shape)
        )
        room = (
            2 * chains.smoothed((rank[labels[row, column]] >= rank[own]).astype(float), 2) - 1
        ).clip(0)
        hidden[other == 0] = room[other == 0] = 1
        points += outward * hidden * np.interp(room, (0, 1), UNDERLAP)
        tolerance = TOLERANCE * fineness**0.5 * (1 + FAINT_STEP / np.sqrt(size)).clip(1, 2.7)
        tolerance += (np.interp(room, (0, 1), HIDDEN_TOLERANCE) - tolerance) * hidden
        return fit_curves(points, chains, tolerance, np.arange(len(chains)), 1 / fineness)

    return np.concatenate([*each(trace, shells)])[order], regions[order] - 1


def outline_of(cover: Pixels) -> np.ndarray:
    """One path, with holes, around all that a plane of bytes covers; or none."""
    paths = [
        path
        for points, chains in contours(cover)
        for path in fit_curves(points, chains, SMOOTH_TOLERANCE, np.zeros(len(chains), np.intp))
    ]
    whole = np.empty(min(len(paths), 1), object)
    whole[:] = [Path.make_compound_path(*paths)] * len(whole)
    return whole
