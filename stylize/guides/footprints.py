"""Makes buildings of recognised wings and of the user's footprints, with colours and heights."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..analysis.scene import Buildings, Features, Figures, Look, Roofs, chance, unpack_colours
from ..raster.planes import Floats
from ..vector.outlines import Outlines
from .roles import Role
from .tags import Kind

USUAL_HEIGHT = (15, 60, 160, 400, 1200), (2.6, 3.6, 6.0, 9.0, 14.0)
"""By the area of a footprint, in square metres."""

LEAST_HEIGHT, LOWEST_ROOF, LOW_SHED = 2.0, 4.0, 8.0
"""In metres: any building has the first, some in any town no more than the second, and one that
is large and flat is taken to have the third."""

LARGEST_POOL = 220
"""In square metres."""

SAMPLES = 9
"""Along each side of a footprint, for its colour and its height."""

ALIKE = 45
"""Pixels of a roof that differ by more levels from its mean count for little: shade, or a yard."""

WIDEST_THING = 60
"""In metres. In a raster of elevations, what is wider than this is taken for the ground."""

ON_EARTH = -450, 8900
"""Any other height is a nodata value that its raster does not declare."""


class Plane(NamedTuple):
    """Values, of which the first has its corner at `corner`, and each spans `step` pixels."""

    values: np.ndarray
    corner: tuple[float, float]
    step: int

    def at(self, points: np.ndarray) -> np.ndarray:
        column, row = np.moveaxis(((points - self.corner) // self.step).astype(np.intp), -1, 0)
        height, width = self.values.shape[:2]
        return self.values[row.clip(0, height - 1), column.clip(0, width - 1)]


def of_wings(table: np.ndarray, metres: float) -> Figures:
    """From a table of `Roofs`."""
    roofs = Roofs(*table[~_is_pool(Roofs(*table.T), metres)].T)
    _, building = np.unique(roofs.building, return_inverse=True)
    area = np.bincount(building, 4 * roofs.half_length * roofs.half_width)[building] * metres**2
    # What is large in a photo is more often a shed than a block of flats.
    height = np.minimum(_usual_height(area, roofs.building), LOW_SHED)
    nothing = np.zeros(len(area))
    buildings = Buildings(*roofs[5:8], nothing + Look.SEEN, height, nothing, roofs.building)
    return Figures(np.column_stack(buildings), Outlines.regular(np.round(roofs.corners(), 3)))


def of_features(figures: Figures) -> Figures:
    """The buildings among the user's features. Those of unknown height have 0."""
    figures = figures.only(Features(*figures.table.T).role == Role.BUILDINGS)
    features = Features(*figures.table.T)
    look = np.select(
        [features.colour < 0, features.correction > 0], [Look.FREE, Look.GIVEN], Look.NOTED
    )
    red, green, blue = unpack_colours(features.colour).T
    buildings = Buildings(red, green, blue, look, features.height, features.kind, features.seed)
    return Figures(np.column_stack(buildings), figures.outlines)


def middles(outlines: Outlines) -> np.ndarray:
    """The middle of each figure's bounds, which decides the cell that it belongs to."""
    low, high = outlines.bounds()
    return (low + high) / 2


def take_colours(figures: Figures, photo: Plane, odds: Plane) -> None:
    """Give footprints the colours of their roofs, in place.

    A footprint may lie a few metres off its roof, so pixels count by their `odds` of being one.
    """
    points, inside = _samples(figures.outlines)
    seen = photo.at(points).astype(np.float64)
    is_roof, is_sunlit = (odds.at(points) + 20.0) ** 2, (seen.sum(2) - 200).clip(1)
    weight = (inside + 1e-4) * is_roof * seen[..., 3] * is_sunlit
    weight, colours = weight[..., None] + 1e-9, seen[..., :3]
    mean = (colours * weight).sum(1) / weight.sum(1)
    for _ in range(2):
        apart = ((colours - mean[:, None]) ** 2).sum(2, keepdims=True) / ALIKE**2
        alike = weight / (1 + apart) ** 2
        mean = (colours * alike).sum(1) / alike.sum(1)
    free = (Buildings(*figures.table.T).look == Look.FREE) & seen[..., 3].any(1)
    figures.table[free, :4] = np.column_stack([mean.round(1), np.full(len(mean), Look.SEEN)])[free]


def above_ground(heights: Floats, metres: float) -> Floats:
    """Heights as they are if the ground is at 0, and otherwise elevations less the ground's.

    What is not known is NaN.
    """
    known = (heights > ON_EARTH[0]) & (heights < ON_EARTH[1])
    heights = np.where(known, heights, np.nan)
    lowest = np.percentile(heights[known], 2) if known.any() else 0
    # Some rasters have no data on the ground, so their lowest values are those of sheds.
    if -1 < lowest < (1 if known.mean() > 0.5 else LOWEST_ROOF):
        return heights
    side = 2 * round(WIDEST_THING / metres / 2) + 1
    filled = np.where(known, heights, heights[known].max())
    return heights - ndimage.grey_opening(filled, (side, side))


def take_heights(figures: Figures, heights: Plane, wanted: np.ndarray) -> None:
    """Give some buildings the median of a raster of heights, in place, if that is a building's."""
    points, inside = _samples(figures.outlines)
    values = np.sort(np.where(inside, heights.at(points), np.nan), 1)
    median = values[np.arange(len(values)), np.isfinite(values).sum(1) // 2]
    wanted = wanted & (median >= LEAST_HEIGHT)
    Buildings(*figures.table.T).height[wanted] = median[wanted].round(1)


def guess_heights(figures: Figures, metres: float) -> None:
    """Fill in the heights that are still unknown, in place."""
    buildings = Buildings(*figures.table.T)
    usual = _usual_height(figures.outlines.areas() * metres**2, buildings.seed)
    usual = np.where(buildings.kind == Kind.FLAT_ROOF, np.minimum(usual, LOW_SHED), usual)
    buildings.height[:] = np.where(buildings.height > 0, buildings.height, usual)


def _is_pool(roofs: Roofs, metres: float) -> np.ndarray:
    """A recogniser takes pools for roofs. Blue roofs are bluer, and green ones darker."""
    is_small = 4 * roofs.half_length * roofs.half_width * metres**2 < LARGEST_POOL
    is_cyan = (roofs.green > roofs.red + 12) & (np.abs(roofs.blue - roofs.green - 6) < 16)
    return is_small & is_cyan & (roofs.green > 160)


def _usual_height(area: np.ndarray, seed: np.ndarray) -> np.ndarray:
    return np.round(np.interp(area, *USUAL_HEIGHT) * (0.8 + 0.4 * chance(seed, 11)), 1)


def _samples(outlines: Outlines) -> tuple[np.ndarray, np.ndarray]:
    """A lattice over each figure, and which of its points lie inside."""
    low, high = outlines.bounds()
    shares = (np.indices((SAMPLES, SAMPLES)).reshape(2, -1).T + 0.5) / SAMPLES
    points = low[:, None] + (high - low)[:, None] * shares
    inside = [outlines.holds(figure, own) for figure, own in enumerate(points)]
    return points, np.array(inside, bool).reshape(-1, SAMPLES**2)
