"""Reads vector files and rasters of heights as guides."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any, NamedTuple, Union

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
from ..stylize.guides.guide_layers import MARGIN_METRES, GuideLayer, Guides, Record
from ..stylize.guides.roles import (
    HEIGHT,
    LAYER_ROLES,
    LINES,
    POINTS,
    POLYGONS,
    Role,
    can_draw,
    checked_role,
    guess_role,
    role_in_name,
)
from ..stylize.pipeline.input_files import files_behind
from ..stylize.raster.canvas import Canvas
from ..stylize.raster.planes import Floats
from .file_source import PlacedSource

GuideName = Union[str, PathLike[str], tuple[str, Union[str, PathLike[str]]]]
"""A file, "ROLE=FILE", or a role and a file."""

BATCH = 10_000
"""The features that are read at once, from formats that can start at any one."""

SEEKABLE = "GPKG", "ESRI Shapefile", "FlatGeobuf", "OpenFileGDB", "SQLite"
SIDECARS = ".dbf", ".shx", ".prj", ".cpg"


class VectorLayer(NamedTuple):
    """One layer of a file, which has a role."""

    path: str
    name: str
    role: str
    guessed: bool
    info: dict[str, Any]


class GuideFiles:
    """The layers of some files, with their roles. Opening them reads no features."""

    def __init__(self, names: Sequence[GuideName]) -> None:
        self.layers: list[VectorLayer] = []
        self.files: list[Path] = []
        self.notices: list[str] = []
        self._heights = ""
        for role, path in map(_role_and_path, names):
            self.files += [Path(path), *map(Path(path).with_suffix, SIDECARS)]
            if role == HEIGHT or (not role and not is_vector(path)):
                self._add_heights(path, role)
            else:
                self._add_vectors(path, role)
        self.files = [file for file in self.files if file.exists()]

    @classmethod
    def of_input(cls, path: str | PathLike[str], guides: Sequence[GuideName]) -> GuideFiles:
        """A vector input is its own first guide, unless it is among the guides already."""
        is_listed = Path(path).resolve() in (Path(_role_and_path(n)[1]).resolve() for n in guides)
        return cls(guides if is_listed else [Path(path), *guides])

    def attach(self, source: PlacedSource) -> None:
        """Make these the guides of a source."""
        place, size = source.georeference, (source.width, source.height)
        if not ("transform" in place and source.ground.metres):
            raise SourceError("Guides need a picture that has a CRS and a geotransform.")
        source.guides = self.on(place["crs"], place["transform"], size, source.ground.metres)
        source.files += tuple(self.files)

    def on(
        self, crs: rasterio.CRS, transform: rasterio.Affine, size: tuple[int, int], metres: float
    ) -> Guides:
        """The guides of a picture of a size, whose pixels span `metres`."""
        margin = MARGIN_METRES / metres
        corners = [
            transform * (x, y)
            for x in (-margin, size[0] + margin)
            for y in (-margin, size[1] + margin)
        ]
        bounds = (*np.min(corners, 0), *np.max(corners, 0))
        layers = [
            GuideLayer(layer.name, layer.role, partial(_records, layer, crs, bounds), layer.guessed)
            for layer in self.layers
        ]
        heights = partial(_heights, self._heights, crs, transform) if self._heights else None
        return Guides(transform.to_gdal(), layers, heights, self.notices)

    def _add_heights(self, path: str, role: str) -> None:
        try:
            with rasterio.open(path) as dataset:
                is_heights = dataset.count == 1 and dataset.crs
                self.files += files_behind(dataset.files, lambda name: [])
        except RasterioError as error:
            kind = "a raster" if role else "a vector file or a raster"
            raise SourceError(f"Cannot open the guide {path} as {kind}: {error}") from error
        if not is_heights:
            raise SourceError(f"{path} is no raster of heights, which has one band and a CRS.")
        if self._heights:
            raise SourceError(
                f"Give one raster of heights, and not both {self._heights} and {path}."
            )
        self._heights = path

    def _add_vectors(self, path: str, role: str) -> None:
        with _reading(path):
            kinds = {name: _dimension(kind) for name, kind in pyogrio.list_layers(path) if kind}
            # Of a file with many layers, a role picks those that are named for it.
            named = [name for name in kinds if _role(role) is role_in_name(name) is not None]
            infos = {name: pyogrio.read_info(path, layer=name) for name in named or kinds}
        found = []
        for name, info in infos.items():
            own = role or guess_role(name, kinds[name], info["fields"])
            if not own and len(kinds) == 1:
                own = guess_role(Path(path).stem, kinds[name], ())
            if not own:
                self.notices.append(f'The layer "{name}" of {path} has no role, and is left out.')
            elif not info["crs"]:
                raise SourceError(f'The layer "{name}" of {path} has no CRS; give it one.')
            elif can_draw(_role(own), kinds[name]):
                found.append(VectorLayer(path, name, own, not role, info))
        if not found and role:
            raise SourceError(f"{path} has no layer whose geometry can be drawn as {role}.")
        if not found:
            raise SourceError(
                f"Nothing in {path} tells what it shows. Give it a role, as in "
                f"--guide buildings={path}. The roles are {', '.join(LAYER_ROLES[:-2])}."
            )
        self.layers += found


def is_vector(path: str | PathLike[str]) -> bool:
    """Whether a file has a layer of geometries."""
    try:
        with _reading(path):
            return any(kind for _, kind in pyogrio.list_layers(fspath(path)))
    except SourceError:
        return False


def layer_bounds(layer: VectorLayer) -> tuple[float, ...] | None:
    """In the layer's own CRS, or None if it is empty."""
    with _reading(layer.path):
        _, bounds = pyogrio.read_bounds(layer.path, layer=layer.name)
    bounds = bounds[:, np.isfinite(bounds).all(0)]
    return (*bounds[:2].min(1), *bounds[2:].max(1)) if bounds.size else None


@contextmanager
def _reading(path: str | PathLike[str]) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except (DataSourceError, DataLayerError, CPLE_BaseError, RasterioError, UnicodeError) as error:
        raise SourceError(f"Cannot read the guide {path}: {error}") from error


def _role_and_path(name: GuideName) -> tuple[str, str]:
    if isinstance(name, tuple):
        return checked_role(name[0]), fspath(name[1])
    role, equals, path = fspath(name).partition("=")
    has_role = isinstance(name, str) and equals and role.isalpha() and not Path(name).exists()
    return (checked_role(role), path) if has_role else ("", fspath(name))


def _role(word: str) -> Role | None:
    return Role.__members__.get(word.upper())


def _dimension(kind: str) -> int | None:
    words = {
        "Polygon": POLYGONS,
        "Surface": POLYGONS,
        "Point": POINTS,
        "String": LINES,
        "Curve": LINES,
    }
    return next((dimension for word, dimension in words.items() if word in kind), None)


def _records(layer: VectorLayer, crs: rasterio.CRS, bounds: tuple[float, ...]) -> Iterator[Record]:
    own = rasterio.CRS.from_user_input(layer.info["crs"])

    def projected(points: np.ndarray) -> np.ndarray:
        return (
            np.column_stack(rasterio.warp.transform(own, crs, *points.T)) if len(points) else points
        )

    with _reading(layer.path):
        box = rasterio.warp.transform_bounds(crs, own, *bounds)
    is_box = np.isfinite(box).all() and box[0] < box[2]
    read = partial(pyogrio.raw.read, layer.path, layer=layer.name, force_2d=True)
    with _reading(layer.path):
        batches: list[dict[str, Any]] = [{"bbox": box if is_box else None}]
        if layer.info["driver"] in SEEKABLE and layer.info["features"] > BATCH:
            ids = np.sort(pyogrio.read_bounds(layer.path, layer=layer.name, **batches[0])[0])
            batches = [{"fids": ids[first : first + BATCH]} for first in range(0, len(ids), BATCH)]
    for batch in batches:
        with _reading(layer.path):
            meta, _, data, columns = read(**batch)
            if own != crs:
                shapes = shapely.from_wkb(data, on_invalid="ignore")
                data = np.where(shapes, shapely.to_wkb(shapely.transform(shapes, projected)), data)
        names = meta["fields"].tolist()
        for geometry, *values in zip(data, *(column.tolist() for column in columns)):
            if geometry is not None:
                yield geometry, dict(zip(names, values))


def _heights(path: str, crs: rasterio.CRS, transform: rasterio.Affine, canvas: Canvas) -> Floats:
    place = transform * rasterio.Affine(
        1 / canvas.zoom_x, 0, canvas.left, 0, 1 / canvas.zoom_y, canvas.top
    )
    heights = np.full((canvas.height, canvas.width), np.nan, np.float32)
    with _reading(path), rasterio.open(path) as dataset:
        band = rasterio.band(dataset, 1)
        rasterio.warp.reproject(band, heights, dst_transform=place, dst_crs=crs, dst_nodata=np.nan)
        return heights * dataset.scales[0] + dataset.offsets[0]
