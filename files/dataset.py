"""An open rasterio dataset: what it says of itself, and its raw values."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from xml.etree import ElementTree  # nosec B405 # It reads only what GDAL has just written.

import numpy as np
import rasterio
import rasterio.shutil
import rasterio.warp
from rasterio._err import CPLE_BaseError
from rasterio.control import GroundControlPoint
from rasterio.enums import MaskFlags
from rasterio.errors import CRSError, RasterioIOError
from rasterio.rpc import RPC

from ..stylize.analysis.raster_file import BAND_DOMAINS, Band, credit_in
from ..stylize.errors import SourceError
from ..stylize.raster.grid import Window
from ..stylize.raster.ground import Ground, Point, ground_of

DECODER_MEGABYTES = 2000
"""The most that a file which can only be decoded whole may take."""

TOO_LARGE = (
    "{} can only be decoded whole, which would take more than the limit of "
    f"{DECODER_MEGABYTES:,} MB; convert it to a tiled GeoTIFF."
)


class RasterioFile:
    """A `RasterFile`. Its values come from `pixels`, which may be a quicker copy of the dataset."""

    def __init__(self, dataset: rasterio.DatasetReader, pixels: rasterio.DatasetReader) -> None:
        self._dataset, self._pixels = dataset, pixels
        self.name, self.width, self.height = dataset.name, dataset.width, dataset.height
        self.placed = bool(georeference(dataset))
        self.bands = [_describe_band(dataset, number) for number in dataset.indexes]
        self._masked = dataset.mask_flag_enums[0] == [MaskFlags.per_dataset]

    def values(
        self, bands: Sequence[int], window: Window, shape: tuple[int, int] | None = None
    ) -> np.ndarray:
        with decoding(self.name):
            area = rasterio.windows.Window(*window)
            return self._pixels.read(list(bands), window=area, out_shape=shape)

    def mask(self, window: Window) -> np.ndarray | None:
        with decoding(self.name):
            area = rasterio.windows.Window(*window)
            return self._dataset.read_masks(1, window=area) if self._masked else None


@contextmanager
def decoding(name: str) -> Iterator[None]:
    """Say why a file's pixels cannot be read."""
    try:
        yield
    except RasterioIOError as error:
        cause = root = error.__cause__ or error
        while root.__cause__:
            root = root.__cause__
        said = f"{cause} {root}".lower()
        if "libjpeg to allocate" in said or "backing store" in said:
            raise SourceError(TOO_LARGE.format(name)) from error
        if any(words in said for words in ("out of memory", "insufficient memory", "allocate")):
            raise SourceError(f"There is not enough free memory to decode {name}.") from error
        raise SourceError(f"{name} is damaged or cut short: {cause}") from error


def georeference(dataset: rasterio.DatasetReader) -> dict[str, Any]:
    """The keywords that put a new dataset of the same size in the same place."""
    points, points_crs = dataset.gcps
    placed = {"crs": dataset.crs, "rpcs": dataset.rpcs}
    if not dataset.transform.is_identity:
        placed["transform"] = dataset.transform
    elif points:
        placed.update(gcps=points, crs=points_crs or rasterio.CRS())
    return {name: value for name, value in placed.items() if value is not None}


def enlarged_georeference(place: dict[str, Any], across: float, down: float) -> dict[str, Any]:
    """The same place, for more pixels."""
    place = dict(place)
    if "transform" in place:
        place["transform"] *= rasterio.Affine.scale(1 / across, 1 / down)
    if "gcps" in place:
        place["gcps"] = [
            GroundControlPoint(p.row * down, p.col * across, p.x, p.y, p.z, p.id, p.info)
            for p in place["gcps"]
        ]
    if "rpcs" in place:
        terms = place["rpcs"].to_dict()
        for axis, times in (("samp", across), ("line", down)):
            # These count from the middle of the first pixel, and not from its corner.
            terms[f"{axis}_off"] = (terms[f"{axis}_off"] + 0.5) * times - 0.5
            terms[f"{axis}_scale"] *= times
        place["rpcs"] = RPC(**terms)
    return place


def ground(dataset: rasterio.DatasetReader) -> Ground:
    """Where a dataset lies. The size of its pixels is known only if it has a CRS."""
    if dataset.transform.is_identity:
        return Ground()
    return ground_in(dataset.crs, dataset.transform, dataset.width, dataset.height)


def ground_in(crs: rasterio.CRS, transform: rasterio.Affine, width: int, height: int) -> Ground:
    """Where a picture of some size lies."""

    def to_degrees(point: Point) -> Point:
        with suppress(CPLE_BaseError, CRSError):
            if crs:
                (longitude,), (latitude,) = rasterio.warp.transform(crs, "EPSG:4326", *zip(point))
                return longitude, latitude
        return math.nan, math.nan

    return ground_of(transform.to_gdal(), width, height, to_degrees)


def credit(dataset: rasterio.DatasetReader) -> str:
    """rasterio drops a tag that is not UTF-8, so the bytes are taken from a VRT of the dataset."""
    with rasterio.MemoryFile(ext="vrt") as vrt:
        rasterio.shutil.copy(dataset, vrt.name, "VRT")
        root = ElementTree.fromstring(vrt.read().decode("latin-1"))  # nosec B314
    items = root.iterfind("Metadata/MDI")
    return credit_in({item.get("key", ""): (item.text or "").encode("latin-1") for item in items})


def list_files(name: str) -> list[str]:
    """The files of a dataset, or none if it does not open."""
    with suppress(RasterioIOError, CPLE_BaseError, UnicodeError), rasterio.open(name) as dataset:
        return dataset.files
    return []


def _describe_band(dataset: rasterio.DatasetReader, number: int) -> Band:
    tags = dataset.tags(ns="IMAGE_STRUCTURE")
    for domain in BAND_DOMAINS:
        tags.update(dataset.tags(number, domain))
    name, index = "", number - 1
    with suppress(UnicodeDecodeError):
        name = dataset.descriptions[index] or ""
    role = dataset.colorinterp[index].name
    return Band(name, role, dataset.dtypes[index], dataset.nodatavals[index], tags)
