"""Reads the layers of a vector file: what they are, their bounds, and their features."""

from __future__ import annotations

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import Any, NamedTuple

import numpy as np
import pyogrio
import pyogrio.raw
import rasterio
import rasterio.warp
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError

from ..stylize.errors import SourceError
from ..stylize.guides.guide_layers import Record
from ..stylize.guides.roles import LINES, POINTS, POLYGONS
from .faces import as_polygons

Bounds = tuple[float, ...]

BATCH = 10_000
"""The features that are read at once, from formats that can start at any one."""

SHAPEFILE = "ESRI Shapefile"
SEEKABLE = "GPKG", SHAPEFILE, "FlatGeobuf", "OpenFileGDB", "SQLite"
SUFFIXES = ".shp", ".geojson", ".fgb", ".gml", ".osm", ".pbf", ".csv"
"""Files that are meant as vectors, so that what is wrong with them is told in those terms."""

SIDECARS = ".dbf", ".shx", ".prj", ".cpg", ".DBF", ".SHX", ".PRJ", ".CPG"
DIMENSIONS = {
    "Polygon": POLYGONS,
    "Surface": POLYGONS,
    "Point": POINTS,
    "String": LINES,
    "Curve": LINES,
}
"""By a word in the name of a geometry's type. The first counts, as in CurvePolygon."""

STRAIGHT_METRES, FAR_METRES = 1000, 100_000
"""A longer edge bends in another CRS; and this far from a picture, its CRS may not reach."""

DEGREE_METRES = 111_000


class VectorLayer(NamedTuple):
    """One layer of a file. GDAL opens it by `dataset`, which may lie inside the file."""

    path: str
    dataset: str
    name: str
    dimension: int | None

    def info(self) -> dict[str, Any]:
        with reading(self.path):
            return pyogrio.read_info(self.dataset, layer=self.name)

    def boxes(self) -> np.ndarray:
        """The bounds of each feature that has a place, as rows, in the layer's own CRS."""
        with reading(self.path):
            boxes = pyogrio.read_bounds(self.dataset, layer=self.name)[1].T
        # GDAL puts an empty geometry at (0, 0).
        return boxes[np.isfinite(boxes).all(1) & boxes.any(1)]

    def records(self, info: dict[str, Any], crs: rasterio.CRS, bounds: Bounds) -> Iterator[Record]:
        """The features within some bounds, in the CRS of those."""
        own = rasterio.CRS.from_user_input(info["crs"])
        box = _box_in(own, crs, bounds, info)
        for batch in self._batches(info, box):
            with reading(self.path):
                meta, _, data, columns = self._read(info, batch)
                data = np.array([*map(as_polygons, data)], object)
                if own != crs:
                    data = _reprojected(data, own, box, crs, bounds)
            names = meta["fields"].tolist()
            for geometry, *values in zip(data, *(column.tolist() for column in columns)):
                if geometry is not None:
                    yield geometry, dict(zip(names, values))

    def _read(self, info: dict[str, Any], batch: dict[str, Any]) -> tuple[Any, ...]:
        read = partial(pyogrio.raw.read, self.dataset, layer=self.name, force_2d=True, **batch)
        if info["driver"] == SHAPEFILE and not self._has_cpg():
            # GDAL takes most of these for Latin-1. Text that is not UTF-8 seldom passes for it.
            with suppress(UnicodeDecodeError):
                return read(encoding="UTF-8")
        return read()

    def _has_cpg(self) -> bool:
        """Whether a Shapefile comes with the file that names its encoding."""
        file = Path(self.path)
        names = _zipped(self.path) or [*(file if file.is_dir() else file.parent).glob("*")]
        return f"{self.name}.cpg".lower() in (name.name.lower() for name in names)

    def _batches(self, info: dict[str, Any], box: Bounds | None) -> list[dict[str, Any]]:
        if info["driver"] not in SEEKABLE or info["features"] <= BATCH:
            return [{"bbox": box}]
        with reading(self.path):
            ids = np.sort(pyogrio.read_bounds(self.dataset, layer=self.name, bbox=box)[0])
        return [{"fids": ids[first : first + BATCH]} for first in range(0, len(ids), BATCH)]


def layers_in(path: str) -> list[VectorLayer]:
    """The layers that have geometries."""
    with reading(path):
        return [
            VectorLayer(path, dataset, name, _dimension(kind))
            for dataset in _datasets(path)
            for name, kind in pyogrio.list_layers(dataset)
            if kind
        ]


def is_vector(path: str) -> bool:
    """Whether a file is named as vectors, or has a layer of them, be it unreadable."""
    try:
        return Path(path).suffix.lower() in SUFFIXES or bool(layers_in(path))
    except SourceError as error:
        return isinstance(error.__cause__, DataLayerError)


def files_of(path: str) -> list[Path]:
    """A file, and those that go with it."""
    file = Path(path)
    names = [file, *(file.parent / (file.stem + suffix) for suffix in SIDECARS)]
    return [name for name in names if name.exists()]


def metres_in_unit(crs: rasterio.CRS) -> float:
    """Roughly, whatever the place."""
    return DEGREE_METRES if crs.is_geographic else crs.units_factor[1]


@contextmanager
def reading(path: str) -> Iterator[None]:
    """Turn what GDAL raises into a fault that names the file."""
    faults = DataSourceError, DataLayerError, CPLE_BaseError, RasterioError
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except UnicodeDecodeError as error:
        raise SourceError(
            f"Cannot read {path}: its text is not in the encoding that it should have. Save it as "
            f"UTF-8. ({error})"
        ) from error
    except (*faults, zipfile.BadZipFile, UnicodeEncodeError) as error:
        raise SourceError(f"Cannot read {path}: {error}") from error


def _datasets(path: str) -> list[str]:
    """GDAL does not look into the folders of a ZIP, where people keep their Shapefiles."""
    shapes = [member for member in _zipped(path) if member.suffix.lower() == ".shp"]
    return [f"/vsizip/{{{Path(path).resolve()}}}/{shape}" for shape in shapes] or [path]


def _zipped(path: str) -> list[PurePath]:
    """The files in a ZIP, without the hidden twins that macOS adds. Any other file has none."""
    if Path(path).suffix.lower() != ".zip" or not Path(path).is_file():
        return []
    with zipfile.ZipFile(path) as archive:
        members = map(PurePosixPath, archive.namelist())
    return [member for member in members if not member.name.startswith("._")]


def _dimension(kind: str) -> int | None:
    return next((dimension for word, dimension in DIMENSIONS.items() if word in kind), None)


def _box_in(
    own: rasterio.CRS, crs: rasterio.CRS, bounds: Bounds, info: dict[str, Any]
) -> Bounds | None:
    """Some bounds in a layer's own CRS, unless no one box holds them, as at the antimeridian."""
    box = rasterio.warp.transform_bounds(crs, own, *bounds)
    runs_to_360 = own.is_geographic and (info.get("total_bounds") or box)[2] > 180.001
    return box if np.isfinite(box).all() and box[0] < box[2] and not runs_to_360 else None


def _reprojected(
    data: np.ndarray, own: rasterio.CRS, box: Bounds | None, crs: rasterio.CRS, bounds: Bounds
) -> np.ndarray:
    """WKB in another CRS. `box` and `bounds` are what is wanted, in each of the two."""

    def moved(points: np.ndarray) -> np.ndarray:
        if not len(points):
            return points
        x, y = np.array(rasterio.warp.transform(own, crs, *points.T))
        if crs.is_geographic and bounds[2] - bounds[0] < 180:
            # A picture may run on past the antimeridian.
            x += 360 * np.round((bounds[0] - x) / 360)
        return np.column_stack([x, y])

    shapes = shapely.from_wkb(data, on_invalid="ignore")
    near = _near(shapes, box, metres_in_unit(own)) if box else shapes
    # What cannot be read is passed on, to be counted.
    return np.where(
        shapely.is_missing(shapes), data, shapely.to_wkb(shapely.transform(near, moved))
    )


def _near(shapes: np.ndarray, box: Bounds, unit: float) -> np.ndarray:
    """Large shapes, without what is far from a box, and with their long edges in short steps."""
    side = max(box[2] - box[0], box[3] - box[1])
    far, step = max(FAR_METRES / unit, side), max(STRAIGHT_METRES / unit, side / 100)
    boxes, shapes = shapely.bounds(shapes), shapes.copy()
    sides = np.nan_to_num(boxes[:, 2:] - boxes[:, :2], posinf=0).max(1)
    around = shapely.box(*np.add(box, (-far, -far, far, far)))
    shapes[sides > far] = shapely.intersection(shapely.make_valid(shapes[sides > far]), around)
    # Dividing an invalid polygon would mend it, and lose half of a bow tie.
    shapes[sides > step] = shapely.segmentize(shapely.make_valid(shapes[sides > step]), step)
    return shapes
