"""Warps the RGBA of a placed source into Web Mercator."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
import rasterio
import rasterio.warp
from PIL import Image
from rasterio._err import CPLE_BaseError
from rasterio.errors import CRSError
from rasterio.transform import get_transformer

from ..stylize.errors import SourceError
from ..stylize.raster.grid import Window
from ..stylize.raster.pixels import Pixels
from ..stylize.webmap.mercator import HALF_WORLD, LAST_LATITUDE, RADIUS, Bounds, Level, native_zoom
from .file_source import PlacedSource

MERCATOR, DEGREES = rasterio.CRS.from_epsg(3857), rasterio.CRS.from_epsg(4326)

PROBES = 33
"""The points along each side of the source at which its place and its pixel size are taken."""

CELL = 64
"""Within a cell of this many pixels, the projection is taken for a straight stretch."""

TORN = 8 * CELL
"""A cell that spans more of the source lies across a cut in its projection."""

KERNEL = 3
ON_GRID = 2e-3
"""In pixels."""


class Warp:
    """A source, with its place on a web map."""

    def __init__(self, source: PlacedSource, name: object) -> None:
        place, self.source = source.georeference, source
        model = place.get("transform") if "crs" in place else None
        if (model := model or place.get("gcps") or place.get("rpcs")) is None:
            raise SourceError(f"A web map needs a CRS and a place, which {name} lacks.")
        self._crs = DEGREES if model is place.get("rpcs") else place["crs"]
        if not (self._crs.is_projected or self._crs.is_geographic):
            raise SourceError(f"A web map needs a CRS on the Earth, which {name} lacks.")
        self._model = get_transformer(model)
        steps = np.linspace(0, 1, PROBES)
        points = self._to_map(*np.meshgrid(steps * source.width, steps * source.height))
        if not np.isfinite(points).any():
            raise SourceError(f"The coordinates of {name} do not fit its CRS.")
        self.bounds = self._bounds(points).on_the_map()
        sides = [
            np.hypot(*np.diff(points, axis=axis)) * (PROBES - 1) / length
            for axis, length in ((2, source.width), (1, source.height))
        ]
        # Near a pole, where the points are held to the map's edge, they say nothing.
        self.native = native_zoom(min(np.nanpercentile(np.where(s, s, np.nan), 25) for s in sides))

    def read(self, level: Level, window: Window, smooth: bool = True) -> Pixels:
        """A window of the native level, or of a finer one."""
        across, down = (np.append(np.arange(0, size, CELL), size) for size in window[2:])
        left, size, _, top, _, _ = level.geotransform
        nodes = np.meshgrid(left + (window.x + across) * size, top - (window.y + down) * size)
        points = self._to_source(*nodes)
        whole = Window(0, 0, self.source.width, self.source.height)
        shift = np.round(points[:, 0, 0])
        if (np.abs(points - np.meshgrid(across, down) - shift[:, None, None]) < ON_GRID).all():
            return self._padded(window._replace(x=int(shift[0]), y=int(shift[1])), whole)

        # Each cell's corners, in the order that Pillow takes: rows × columns × 4 × 2.
        corners = points[:, :-1, :-1], points[:, 1:, :-1], points[:, 1:, 1:], points[:, :-1, 1:]
        quads = np.transpose(corners, (2, 3, 0, 1))
        least, most = quads.min(2), quads.max(2)
        used = ((most > 0) & (least < whole[2:]) & (most - least < TORN)).all(2)
        if not used.any():
            return np.zeros((window.height, window.width, 4), np.uint8)
        start = np.floor(least[used].min(0)).astype(int) - KERNEL
        stop = np.ceil(most[used].max(0)).astype(int) + KERNEL
        seen = Window(*start.tolist(), *(stop - start).tolist()).intersect(whole)
        mesh = [
            ((across[x], down[y], across[x + 1], down[y + 1]), (quads[y, x] - seen[:2]).ravel())
            for y, x in np.argwhere(used)
        ]
        kernel = Image.Resampling.BICUBIC if smooth else Image.Resampling.BILINEAR
        picture = Image.fromarray(self.source.read(seen))
        return np.asarray(picture.transform(window[2:], Image.Transform.MESH, mesh, kernel))

    def _padded(self, window: Window, whole: Window) -> Pixels:
        pixels, held = np.zeros((window.height, window.width, 4), np.uint8), window.intersect(whole)
        if held.width and held.height:
            pixels[held.within(window)] = self.source.read(held)
        return pixels

    def _to_map(self, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Rows of pixel corners in EPSG:3857, with no jump at the antimeridian."""
        with self._model() as model:
            own = np.reshape(model.xy(rows.ravel(), columns.ravel(), offset="ul"), (2, *rows.shape))
        longitude, latitude = self._projected(own, self._crs, DEGREES)
        if not self._crs.is_geographic and np.isfinite(longitude).all():
            longitude[:, 0] = np.unwrap(longitude[:, 0], period=360)
            longitude = np.unwrap(longitude, period=360)
        latitude = np.radians(latitude.clip(-LAST_LATITUDE, LAST_LATITUDE))
        return RADIUS * np.array([np.radians(longitude), np.arcsinh(np.tan(latitude))])

    def _to_source(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        degrees = np.degrees([x / RADIUS, np.arctan(np.sinh(y / RADIUS))])
        own = self._projected(degrees, DEGREES, self._crs)
        with self._model() as model:
            rows, columns = model.rowcol(own[0].ravel(), own[1].ravel(), op=float)
        return np.reshape([columns, rows], own.shape)

    def _projected(self, points: np.ndarray, start: rasterio.CRS, end: rasterio.CRS) -> np.ndarray:
        """Two planes of coordinates in another CRS, with NaN for those that it cannot show."""
        flat, found = points.reshape(2, -1), np.full((2, points[0].size), np.nan)
        try:
            found[:] = rasterio.warp.transform(start, end, *flat)
        except (CPLE_BaseError, CRSError):
            # One point outside the projection fails them all.
            for index, (x, y) in enumerate(flat.T):
                with suppress(CPLE_BaseError, CRSError):
                    found[:, index] = np.ravel(rasterio.warp.transform(start, end, [x], [y]))
        found[:, ~np.isfinite(found).all(0)] = np.nan
        if self._crs.is_geographic:
            # A raster's longitudes may go on past 180°.
            found[0] += 360 * np.round((flat[0] - found[0]) / 360)
        return found.reshape(points.shape)

    def _bounds(self, points: np.ndarray) -> Bounds:
        (left, bottom), (right, top) = np.nanmin(points, (1, 2)), np.nanmax(points, (1, 2))
        # The points miss some longitudes of an area that goes all round, as about a pole.
        if right - left > 1.9 * HALF_WORLD and not self._crs.is_geographic:
            left, right = -HALF_WORLD, HALF_WORLD
        return Bounds(*map(float, (left, bottom, min(right, left + 2 * HALF_WORLD), top)))
