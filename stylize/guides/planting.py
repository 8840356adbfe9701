"""Plants trees: where a layer has them, and on a map with no photo, in woods, parks and avenues."""

from __future__ import annotations

from typing import cast

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from ..analysis.cover import BANDS, CLASSES
from ..analysis.scene import Features, Figures, Look, Trees, chance, seed_at
from ..raster.canvas import Canvas
from ..raster.grid import Window
from ..raster.pixels import Pixels
from ..vector.agg import rasterise
from ..vector.shapes import SQUARE, Sheet, turned
from .footprints import Plane
from .marking import CROWN_METRES, add_features, by_key, depths, drawn_widths
from .roles import LINES, POINTS, POLYGONS, Role
from .tags import Kind

LEAST_RADIUS = 5.0
"""In pixels. From far away, one crown stands for several trees."""

MOST_ENLARGEMENT = 3.0
"""A single tree is left out if it would be drawn more times its size than this."""

SPACING, ROW_SPACING, AVENUE_SPACING = 1.3, 1.7, 2.5
"""In radii."""

PARK, SCRUB, WOOD, NEEDLES = 100, 170, 230, 255
"""What a site plan's green holds."""

PARK_SHARE, SCRUB_SHARE, CLUMP = (0.04, 0.75), 0.55, 3
"""Of the places in a park, from a lawn to a clump; and the side of those, in places."""

AVENUE_METRES = 2.2
"""In coarser pixels, no trees are added along streets."""

THIN_PATH = 2.0
"""In pixels."""

CLASS_STEP = 32
"""Between the classes in a site plan's red."""

_ODDS = np.zeros((256, BANDS), np.uint8)
_ODDS[CLASS_STEP::CLASS_STEP, :CLASSES] = 255 * np.eye(CLASSES)


def usual_radius(metres: float) -> float:
    """Of a crown, in pixels."""
    return max(CROWN_METRES / metres, LEAST_RADIUS)


def mapped_trees(figures: Figures, metres: float, least: float) -> np.ndarray:
    """The `Trees` that are points or rows of a layer. No radius is under `least` pixels."""
    features, usual = Features(*figures.table.T), max(CROWN_METRES / metres, least)
    is_tree = (features.role == Role.TREES) & (least * metres < MOST_ENLARGEMENT * CROWN_METRES)
    single, rows = (is_tree & (features.dimension == size) for size in (POINTS, LINES))
    row, in_rows, _ = figures.outlines.only(rows).along(ROW_SPACING * usual)
    points = np.concatenate([figures.outlines.only(single).points, in_rows])
    own = Features(*np.concatenate([figures.table[single], figures.table[rows][row]]).T)
    seed = own.seed + np.where(own.dimension == LINES, seed_at(*points.T), 0)
    radius = np.where(own.width > 0, own.width / metres / 2, usual * (0.75 + 0.4 * chance(seed)))
    look = np.where(own.kind == Kind.CONIFER, Look.CONIFER, Look.FREE)
    return _thinned(_table(points, radius.clip(0.8 * least), seed, look, own.height), least)


class SitePlan:
    """A small picture of what is where. Red is the class, green the trees, and blue free ground."""

    def __init__(self, figures: Figures, place: Window, metres: float) -> None:
        self._figures, self._place, self._metres = figures, place, metres
        features, self._radius = Features(*figures.table.T), usual_radius(metres)
        role, kind = features.role, features.kind
        # Lawns lie in parks, whose trees they share.
        is_lawn = (role == Role.GRASS) & (kind == Kind.PLAIN) & (features.correction == 0)
        is_thing = (role == Role.TREES) & (features.dimension != POLYGONS)
        # Pavements leave room for the trees of an avenue, and paths for those of a park.
        is_thin_path = (kind == Kind.PATH) & (features.width / metres < THIN_PATH)
        own = (role != Role.LABELS) & ~is_thing & ~is_thin_path
        sheet, half, free = Sheet(), np.array(place[2:]) / 2, np.array([0, 0, 1])
        sheet.add(SQUARE, (place[:2] + half)[None], turned(0, *2 * half), free, depth=-2)
        depth, widths = depths(features) - is_lawn, drawn_widths(features, metres)
        colours = _plan_colours(features)
        add_features(sheet, figures.only(own), colours[own], widths[own], depth[own])
        canvas = Canvas(*place[:2], place.width // 2, place.height // 2, 0.5, 0.5)
        self._plan = plan = cast(Pixels, rasterise(sheet, canvas))
        clearance = 2 * round(0.25 * self._radius) + 1
        self._free = Plane(ndimage.minimum_filter(plan[..., 2], clearance) > 200, place[:2], 2)

    def cover(self, part: Window) -> Pixels:
        """As odds, in a part of the plan."""
        halved = part.moved(-self._place.x, -self._place.y).halved()
        return _ODDS[self._plan[halved.slices][..., 0]]

    def trees(self) -> np.ndarray:
        """The mapped trees, and those that are added where no mapped one is near."""
        mapped = mapped_trees(self._figures, self._metres, LEAST_RADIUS)
        added, in_wood = self._scattered()
        avenues = self._avenues()
        added, in_wood = np.concatenate([added, avenues]), np.pad(in_wood, (0, len(avenues)))
        if len(mapped):
            gap = cKDTree(mapped[:, :2]).query(added[:, :2])[0] / self._radius
            added = added[gap > np.where(in_wood, SPACING, 5)]
        return np.concatenate([mapped, added[self._free.at(added[:, :2])]])

    def _scattered(self) -> tuple[np.ndarray, np.ndarray]:
        step, (x, y, width, height) = SPACING * self._radius, self._place
        columns = np.arange(x // step + 1, (x + width) // step - 1)
        rows = np.arange(y // step + 1, (y + height) // step - 1)
        column, row = (index.ravel() for index in np.meshgrid(columns, rows))
        seed = seed_at(column, row)
        jitter = 0.55 * np.column_stack([chance(seed, 1), chance(seed, 2)])
        points = (np.column_stack([column + row % 2 / 2, row]) + jitter) * step
        trees = Plane(self._plan[..., 1], self._place[:2], 2).at(points)
        clump = chance(seed_at((column + row // 2) // CLUMP, row // CLUMP), 3) ** 2
        shares = np.interp(clump, (0, 1), PARK_SHARE), SCRUB_SHARE
        share = np.select([trees == PARK, trees == SCRUB], shares, trees >= WOOD - 20)
        radius = self._radius * (0.75 + 0.4 * chance(seed)) * np.where(trees == SCRUB, 0.7, 1)
        look = np.where(trees == NEEDLES, Look.CONIFER, Look.FREE)
        kept = chance(seed, 4) < share
        return _table(points, radius, seed, look)[kept], trees[kept] > PARK

    def _avenues(self) -> np.ndarray:
        features = Features(*self._figures.table.T)
        lined = np.isin(features.kind, (Kind.AVENUE, Kind.MAIN_ROAD)) & (features.level == 0)
        lined &= (features.dimension == LINES) & (self._metres < AVENUE_METRES)
        radius = 0.8 * self._radius
        road, points, along = self._figures.outlines.only(lined).along(AVENUE_SPACING * radius)
        away = (drawn_widths(features, self._metres)[lined][road] / 2 + 0.75 * radius + 1)[:, None]
        aside = away * along[:, ::-1] * (1, -1)
        points = np.concatenate([points + aside, points - aside])
        seed = seed_at(*points.T)
        table = _table(points, radius * (0.9 + 0.2 * chance(seed)), seed, Look.AVENUE)
        return _thinned(table, 2 * radius)


def _plan_colours(features: Features) -> np.ndarray:
    role, kind = features.role, features.kind
    # Nothing is planted or marked on a pitch.
    is_open = kind != Kind.PITCH
    red = (np.where(role < CLASSES, role, Role.PAVED) + 1) * CLASS_STEP * is_open
    wood = by_key({Kind.SCRUB: SCRUB, Kind.CONIFER: NEEDLES}, kind, WOOD)
    green = np.where(role == Role.TREES, wood, PARK * (kind == Kind.PARK))
    blue = 255 * (np.isin(role, (Role.TREES, Role.GRASS, Role.CROP, Role.BARE)) & is_open)
    return np.column_stack([red, green, blue]) / 255


def _table(
    points: np.ndarray,
    radius: np.ndarray,
    seed: np.ndarray,
    look: np.ndarray | int,
    height: np.ndarray | float = 0.0,
) -> np.ndarray:
    x, y = np.round(points, 3).T
    columns = np.broadcast_arrays(x, y, np.round(radius, 3), 0, 0, 0, seed, look, height)
    return np.column_stack(Trees(*columns))


def _thinned(table: np.ndarray, side: float) -> np.ndarray:
    """One tree for each square of the ground."""
    if not side:
        return table
    return table[np.sort(np.unique(seed_at(*(table[:, :2] / side).T), return_index=True)[1])]
