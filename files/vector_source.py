"""A vector file as a source: a blank sheet that is just large enough for its features."""

from __future__ import annotations

import math
from collections import defaultdict
from pathlib import Path

import numpy as np
import rasterio
import rasterio.warp

from ..stylize.errors import SourceError
from ..stylize.guides.roles import CORRECTIONS
from ..stylize.pipeline.source import check_size
from ..stylize.raster.grid import Window
from ..stylize.raster.pixels import Pixels
from .dataset import ground_in
from .file_source import PlacedSource
from .guide_files import GuideFiles, RoleLayer
from .vector_layers import Bounds, metres_in_unit

SIDE, FINEST = 2400, 0.2
"""Unless a pixel size is given, the longer side has about so many pixels, of no fewer metres."""

ROUND_SIZES = np.outer(10.0 ** np.arange(-2, 6), (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 8)).ravel()
BORDER, LEAST_SIDE = 8.0, 100.0
"""In metres."""

STRAY_GAP, MOST_STRAYS, LEAST_STRAY_METRES = 50, 0.25, 10_000
"""Strays lie so many times further out than all the rest, and are at most this share of all."""

MOST_ZONE_DEGREES, MERCATOR_LATITUDE = 20, 85.05
DEGREES, MERCATOR = rasterio.CRS.from_epsg(4326), rasterio.CRS.from_epsg(3857)
OSM, OSM_FIELDS = "© OpenStreetMap contributors", {"osm_id", "highway", "other_tags"}


class VectorSource(PlacedSource):
    """It is in the file's CRS. One in degrees is drawn in its UTM zone, or if wider in Mercator."""

    has_imagery = False

    def __init__(self, path: str, guides: GuideFiles, pixel_size: float = 0.0) -> None:
        layers = [
            found
            for found in guides.layers
            if Path(found.layer.path).resolve() == Path(path).resolve()
            and found.role != CORRECTIONS
        ]
        extents, self._strays = _extents(layers, path)
        crs, (left, bottom, right, top) = _frame(extents)
        middle = rasterio.Affine(1, 0, (left + right) / 2, 0, -1, (bottom + top) / 2)
        if not (unit := ground_in(crs, middle, 0, 0).metres):
            raise SourceError(f"The CRS of {path} does not put its coordinates on the Earth.")
        sides = right - left, top - bottom
        across, down = (max(BORDER / unit, (LEAST_SIDE / unit - side) / 2) for side in sides)
        usual = max(max(sides) / SIDE, FINEST / unit)
        size = pixel_size or float(ROUND_SIZES[np.abs(np.log(ROUND_SIZES / usual)).argmin()])
        column, row = math.floor((left - across) / size), math.ceil((top + down) / size)
        self.width = math.ceil((right + across) / size) - column
        self.height = row - math.floor((bottom - down) / size)
        check_size(self.width, self.height, size, crs.linear_units)
        transform = rasterio.Affine(size, 0, column * size, 0, -size, row * size)
        self.georeference = {"crs": crs, "transform": transform}
        self.ground = ground_in(crs, transform, self.width, self.height)
        is_osm = any(OSM_FIELDS.intersection(layer.info["fields"]) for layer in layers)
        self.attribution = OSM if is_osm else ""

    def read(self, window: Window) -> Pixels:
        return np.full((window.height, window.width, 4), 255, np.uint8)

    def notices(self) -> list[str]:
        notice = f"The map does not reach features that lie far from the rest: {self._strays:,}."
        return [notice] if self._strays else []


def _extents(layers: list[RoleLayer], path: str) -> tuple[dict[rasterio.CRS, Bounds], int]:
    """The bounds of the features in each CRS, and how many strays were passed over."""
    by_crs: dict[str, list[np.ndarray]] = defaultdict(list)
    for found in layers:
        if len(boxes := found.layer.boxes()):
            by_crs[found.info["crs"]].append(boxes)
    if not by_crs:
        raise SourceError(f"There is nothing to draw: {path} has no features.")
    extents, strays = {}, 0
    for name, parts in by_crs.items():
        crs, boxes = rasterio.CRS.from_user_input(name), np.concatenate(parts)
        kept = _without_strays(_unwrapped(boxes) if crs.is_geographic else boxes, crs)
        if crs.is_geographic and (np.abs(kept) > (360, 90.001, 360, 90.001)).any():
            raise SourceError(f"The coordinates of {path} are not degrees, though its CRS says so.")
        extents[crs], strays = _joined(kept), strays + len(boxes) - len(kept)
    return extents, strays


def _unwrapped(boxes: np.ndarray) -> np.ndarray:
    """The boxes of a place that lies across the antimeridian, with longitudes past 180."""
    ends = boxes[:, ::2]
    if (np.abs(np.abs(ends) - 180) > MOST_ZONE_DEGREES / 2).any() or np.ptp(ends, 1).max() >= 360:
        return boxes
    west, east = np.sort(ends % 360).T
    return np.column_stack([west, boxes[:, 1], east, boxes[:, 3]])


def _without_strays(boxes: np.ndarray, crs: rasterio.CRS) -> np.ndarray:
    """One feature at (0, 0) would shrink a town to a dot."""
    middle = np.median(boxes[:, :2] + boxes[:, 2:], 0) / 2
    reach = np.abs(boxes - np.tile(middle, 2)).max(1)
    ranked = np.sort(reach)[math.ceil((1 - MOST_STRAYS) * len(reach)) - 1 :]
    limits = np.maximum(STRAY_GAP * ranked[:-1], LEAST_STRAY_METRES / metres_in_unit(crs))
    return boxes[reach <= limits[ranked[1:] > limits].min(initial=np.inf)]


def _frame(extents: dict[rasterio.CRS, Bounds]) -> tuple[rasterio.CRS, Bounds]:
    """The map's CRS, and its bounds in that."""
    if not (crs := next(iter(extents))).is_geographic:
        return crs, _bounds_in(crs, extents)
    west, south, east, north = _bounds_in(DEGREES, extents)
    if (width := east - west + 360 * (east < west)) <= MOST_ZONE_DEGREES:
        zone = int((west + width / 2 + 180) // 6) % 60 + 1
        crs = rasterio.CRS.from_epsg((32600 if south + north >= 0 else 32700) + zone)
        return crs, _bounds_in(crs, extents)
    south, north = np.clip([south, north], -MERCATOR_LATITUDE, MERCATOR_LATITUDE).tolist()
    # Mercator ends at the antimeridian, so what lies across that needs the whole world.
    west, east = (west, east) if -180 <= west < east <= 180 else (-180, 180)
    return MERCATOR, _bounds_in(MERCATOR, {DEGREES: (west, south, east, north)})


def _bounds_in(crs: rasterio.CRS, extents: dict[rasterio.CRS, Bounds]) -> Bounds:
    boxes = [rasterio.warp.transform_bounds(own, crs, *box) for own, box in extents.items()]
    return _joined(np.array(boxes))


def _joined(boxes: np.ndarray) -> Bounds:
    return (*boxes[:, :2].min(0).tolist(), *boxes[:, 2:].max(0).tolist())
