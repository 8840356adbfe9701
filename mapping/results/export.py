"""Copies a result into other formats, through GDAL."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable

import numpy as np
from osgeo import gdal

from ...stylize.pipeline.destination import Destination, check_output, saving, world_file
from ...stylize.pipeline.geotiff import COPY_OPTIONS, as_exif, overview_factors
from ...stylize.progress import Report, quiet
from ...stylize.raster.grid import Window
from ...stylize.raster.pixels import on_white, with_alpha
from ..i18n import tr
from ..render.frame import Frame
from ..render.images import to_image
from ..render.map_source import MapSource
from .gdal_io import as_options, file_tags, gdal_faults, reporting

COMPARISON_SIDE = 2048


@dataclass(frozen=True)
class Format:
    """A GDAL driver, as a user knows it."""

    label: str
    suffix: str
    driver: str
    options: dict[str, str]
    tiled: bool = False
    """It holds north-up tiles, and zoom levels that must be built."""


COG_OPTIONS = {
    "COMPRESS": "DEFLATE",
    "PREDICTOR": "YES",
    "BIGTIFF": "IF_SAFER",
    "NUM_THREADS": "ALL_CPUS",
}
WORLD_FILE = {"WORLDFILE": "YES"}

FORMATS = (
    Format(tr("Cloud-optimized GeoTIFF"), ".tif", "COG", COG_OPTIONS),
    Format(tr("PNG with a world file"), ".png", "PNG", COPY_OPTIONS["PNG"] | WORLD_FILE),
    Format(tr("JPEG with a world file"), ".jpg", "JPEG", COPY_OPTIONS["JPEG"] | WORLD_FILE),
    Format(tr("GeoPackage"), ".gpkg", "GPKG", COPY_OPTIONS["JPEG"], tiled=True),
    Format(tr("MBTiles"), ".mbtiles", "MBTiles", {"ZOOM_LEVEL_STRATEGY": "UPPER"}, tiled=True),
)


def export(
    result: Path, output: Path, kind: Format, in_use: Iterable[Path] = (), report: Report = quiet
) -> Path:
    """Write a copy of a result. `output` is replaced, unless it is the result or is `in_use`."""
    jpeg = kind.driver == "JPEG"
    exif = as_options(as_exif(file_tags(str(result))))
    with _draft_for(output, [result, *in_use]) as destination:
        with gdal_faults(), reporting(report) as tell:
            copy = gdal.Translate(
                str(destination.draft),
                _fit_for(kind, gdal.Open(str(result))),
                format=kind.driver,
                creationOptions=as_options(kind.options),
                bandList=[1, 2, 3] if jpeg else None,
                metadataOptions=exif if jpeg else None,
                callback=tell,
            )
            # Closing the copy is what writes the last of it.
            written, copy = copy is not None, None
            if written and kind.tiled:
                _add_zoom_levels(destination.draft, tell)
        if (world := destination.draft.with_suffix(".wld")).exists():
            world.rename(world_file(destination.draft))
        return destination.publish()


def _add_zoom_levels(path: Path, tell: Callable[..., int]) -> None:
    if (tiles := gdal.Open(str(path), gdal.GA_Update)) is not None:
        tiles.BuildOverviews(
            "AVERAGE", overview_factors(tiles.RasterXSize, tiles.RasterYSize), tell
        )


def _fit_for(kind: Format, dataset: gdal.Dataset | None) -> gdal.Dataset:
    if dataset is None:
        raise OSError(gdal.GetLastErrorMsg())
    rotated = bool(dataset.GetGeoTransform()[2])
    if kind.driver != "JPEG" and not (kind.tiled and rotated):
        return dataset
    # Warping turns the picture north-up, and puts white where JPEG has no transparency.
    return gdal.Warp(
        "",
        dataset.GetDescription(),
        format="VRT",
        resampleAlg="cubic" if rotated else "near",
        dstAlpha=True,
        warpOptions=["INIT_DEST=255,255,255,0"],
    )


def comparison_frame(frame: Frame) -> Frame:
    """The same ground, at a size for a picture."""
    shrink = max(max(frame.width, frame.height) / COMPARISON_SIDE, 1)
    width, height = (max(round(side / shrink), 1) for side in (frame.width, frame.height))
    return replace(frame, pixel_size=frame.pixel_size * shrink, width=width, height=height)


def export_comparison(
    before: MapSource, after: MapSource, output: Path, report: Report = quiet
) -> Path:
    """Write a picture with the original on the left and the cartoon on the right."""
    with _draft_for(output, [*before.files, *after.files]) as destination:
        whole, halves = Window(0, 0, before.width, before.height), []
        for done, source in enumerate((before, after)):
            report(tr("Rendering"), done / 2)
            halves.append(on_white(source.overlay(whole, source.read(whole))))
        gap = np.full((whole.height, 8, 3), 255, np.uint8)
        image = to_image(with_alpha(np.hstack([halves[0], gap, halves[1]])))
        image.setText("Copyright", before.attribution)
        if not image.save(str(destination.draft), "PNG"):
            raise OSError(tr("the picture could not be written"))
        return destination.publish()


@contextmanager
def _draft_for(output: Path, inputs: Iterable[Path]) -> Iterator[Destination]:
    with saving(output):
        check_output(output, True, inputs)
        with closing(Destination(output, overwrite=True)) as destination:
            destination.reserve(0)
            yield destination
