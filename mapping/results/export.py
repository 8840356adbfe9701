"""Copies a result into other formats, through GDAL."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable

import numpy as np
from osgeo import gdal

from ...stylize.errors import OutputError
from ...stylize.pipeline.destination import Destination, check_output, saving
from ...stylize.pipeline.geotiff import overview_factors
from ...stylize.pipeline.picture_formats import JPEG, PICTURE_FORMATS, PNG, write_world_file
from ...stylize.progress import Report, quiet
from ...stylize.raster.grid import Window
from ...stylize.raster.pixels import on_white, with_alpha
from ..gdal_io import as_options, file_tags, gdal_faults, reporting
from ..i18n import tr
from ..render.frame import Frame
from ..render.images import to_image
from ..render.map_source import MapSource

COMPARISON_SIDE = 2048
FINEST_WEB_PIXEL = 40_075_016.686 / 256 / 2**22
"""In metres. GDAL writes no zoom level beyond 22."""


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

FORMATS = (
    Format(tr("Cloud-optimized GeoTIFF"), ".tif", "COG", COG_OPTIONS),
    Format(tr("PNG with a world file"), ".png", PNG.driver, PNG.options),
    Format(tr("JPEG with a world file"), ".jpg", JPEG.driver, JPEG.options),
    Format(tr("GeoPackage"), ".gpkg", "GPKG", JPEG.options, tiled=True),
    Format(tr("MBTiles"), ".mbtiles", "MBTiles", {"ZOOM_LEVEL_STRATEGY": "UPPER"}, tiled=True),
)


def export(
    result: Path, output: Path, kind: Format, in_use: Iterable[Path] = (), report: Report = quiet
) -> Path:
    """Write a copy of a result. `output` is replaced, unless it is the result or is `in_use`."""
    picture = PICTURE_FORMATS.get(kind.suffix)
    # A tile set would be named after the draft.
    title = {
        "GPKG": {"RASTER_TABLE": output.stem},
        "MBTiles": {"NAME": output.stem, "DESCRIPTION": output.stem},
    }
    with _draft_for(output, [result, *in_use]) as destination:
        with gdal_faults(), reporting(report) as tell:
            dataset = _fit_for(kind, gdal.Open(str(result)))
            if picture:
                picture.check_size(dataset.RasterXSize, dataset.RasterYSize)
                write_world_file(destination.draft, dataset.GetGeoTransform())
            copy = gdal.Translate(
                str(destination.draft),
                dataset,
                format=kind.driver,
                creationOptions=as_options(kind.options | title.get(kind.driver, {})),
                bandList=list(range(1, picture.bands + 1)) if picture else None,
                metadataOptions=as_options(picture.tags(file_tags(str(result))))
                if picture
                else None,
                callback=tell,
            )
            # Closing the copy is what writes the last of it.
            written, copy = copy is not None, None
            if written and kind.tiled:
                _add_zoom_levels(destination.draft, tell)
        return destination.publish()


def _check_for_web_tiles(dataset: gdal.Dataset) -> None:
    """GDAL fails obscurely on small pixels, and places a raster with no CRS anywhere."""
    crs = dataset.GetSpatialRef()
    if crs is None or not (crs.IsProjected() or crs.IsGeographic()):
        raise OutputError(
            tr("MBTiles needs a CRS, and this cartoon has none; export a GeoPackage.")
        )
    warped = gdal.Warp("", dataset, format="VRT", dstSRS="EPSG:3857")
    if warped is not None and warped.GetGeoTransform()[1] < FINEST_WEB_PIXEL:
        raise OutputError(
            tr(
                "This cartoon's pixels are finer than the last zoom level of MBTiles, "
                "3.7 cm at the equator; export a GeoPackage."
            )
        )


def _add_zoom_levels(path: Path, tell: Callable[..., int]) -> None:
    if (tiles := gdal.Open(str(path), gdal.GA_Update)) is not None:
        tiles.BuildOverviews(
            "AVERAGE", overview_factors(tiles.RasterXSize, tiles.RasterYSize), tell
        )


def _fit_for(kind: Format, dataset: gdal.Dataset | None) -> gdal.Dataset:
    if dataset is None:
        raise OSError(gdal.GetLastErrorMsg())
    if kind.driver == "MBTiles":
        _check_for_web_tiles(dataset)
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
        return destination.publish(placed=False)


@contextmanager
def _draft_for(output: Path, inputs: Iterable[Path]) -> Iterator[Destination]:
    with saving(output):
        check_output(output, True, inputs)
        with closing(Destination(output, overwrite=True)) as destination:
            destination.reserve(0)
            yield destination
