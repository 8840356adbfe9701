"""A vector file as a source: a blank sheet that is just large enough for its features."""

from __future__ import annotations

import math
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
from .guide_files import GuideFiles, layer_bounds

SIDE, FINEST = 2400, 0.2
"""Unless a pixel size is given, the longer side has about so many pixels, of no fewer metres."""

ROUND_SIZES = np.outer(10.0 ** np.arange(-2, 6), (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 8)).ravel()
BORDER, LEAST_SIDE = 8.0, 100.0
"""In metres."""

MOST_ZONE_DEGREES = 20
OSM = "© OpenStreetMap contributors"


class VectorSource(PlacedSource):
    """It is in the file's CRS. One in degrees is drawn in its UTM zone, or if wider in Mercator."""

    has_imagery = False

    def __init__(self, path: str, guides: GuideFiles, pixel_size: float = 0.0) -> None:
        own = [
            layer
            for layer in guides.layers
            if Path(layer.path).resolve() == Path(path).resolve() and layer.role != CORRECTIONS
        ]
        boxes = [(layer.info["crs"], box) for layer in own if (box := layer_bounds(layer))]
        if not boxes:
            raise SourceError(f"There is nothing to draw: {path} has no features.")
        crs = rasterio.CRS.from_user_input(boxes[0][0])
        if crs.is_geographic:
            crs = _projection(_joint_bounds(boxes, rasterio.CRS.from_epsg(4326)), path)
        left, bottom, right, top = _joint_bounds(boxes, crs)
        unit = ground_in(
            crs, rasterio.Affine(1, 0, (left + right) / 2, 0, -1, (bottom + top) / 2), 0, 0
        ).metres
        if not unit:
            raise SourceError(f"The coordinates of {path} do not fit its CRS.")
        across, down = (
            max(BORDER / unit, (LEAST_SIDE / unit - side) / 2)
            for side in (right - left, top - bottom)
        )
        usual = max(max(right - left, top - bottom) / SIDE, FINEST / unit)
        size = pixel_size or float(ROUND_SIZES[np.abs(np.log(ROUND_SIZES / usual)).argmin()])
        column, row = math.floor((left - across) / size), math.ceil((top + down) / size)
        self.width = math.ceil((right + across) / size) - column
        self.height = row - math.floor((bottom - down) / size)
        check_size(self.width, self.height, size, crs.linear_units)
        transform = rasterio.Affine(size, 0, column * size, 0, -size, row * size)
        self.georeference = {"crs": crs, "transform": transform}
        self.ground = ground_in(crs, transform, self.width, self.height)
        is_osm = any({"osm_id", "highway", "other_tags"} & {*layer.info["fields"]} for layer in own)
        self.attribution = OSM if is_osm else ""

    def read(self, window: Window) -> Pixels:
        return np.full((window.height, window.width, 4), 255, np.uint8)


def _joint_bounds(boxes: list[tuple[str, tuple[float, ...]]], crs: rasterio.CRS) -> list[float]:
    bounds = np.array([rasterio.warp.transform_bounds(own, crs, *box) for own, box in boxes])
    return [*bounds[:, :2].min(0).tolist(), *bounds[:, 2:].max(0).tolist()]


def _projection(bounds: list[float], path: str) -> rasterio.CRS:
    west, south, east, north = bounds
    if not (-360 <= west <= east <= 360 and -90 <= south <= north <= 90):
        raise SourceError(f"The coordinates of {path} are not degrees, though its CRS says so.")
    if east - west > MOST_ZONE_DEGREES:
        return rasterio.CRS.from_epsg(3857)
    zone = int(((west + east) / 2 + 180) // 6) % 60 + 1
    return rasterio.CRS.from_epsg((32600 if south + north >= 0 else 32700) + zone)
