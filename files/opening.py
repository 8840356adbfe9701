"""Opens a file as a source."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioIOError

from ..stylize.analysis.measurements import TAG, Measurements
from ..stylize.analysis.reading import Reading
from ..stylize.errors import SourceError
from ..stylize.pipeline.source import check_size
from ..stylize.progress import Report, quiet
from ..stylize.raster.grid import Tiling, Window
from ..stylize.raster.pixels import Pixels
from .dataset import DECODER_MEGABYTES, RasterioFile
from .file_source import FileSource, PlacedSource
from .random_access import CACHE_BYTES, random_access

if TYPE_CHECKING:
    from .guide_files import GuideName

MOST_WHOLE_PIXELS = 250_000_000

# A progressive JPEG is decoded whole, and libjpeg takes its limit from the environment alone.
os.environ.setdefault("JPEGMEM", f"{DECODER_MEGABYTES}M")


class NoRasterError(SourceError):
    """GDAL does not know a file as a raster."""


@contextmanager
def open_source(
    path: str | os.PathLike[str],
    bands: tuple[int, ...] = (),
    nodata: float | str | None = None,
    report: Report = quiet,
) -> Iterator[FileSource]:
    """Open anything that GDAL reads. `Reading` says what `bands` and `nodata` mean."""
    with _open_dataset(path) as dataset, random_access(dataset, report) as pixels:
        yield FileSource(dataset, Reading(RasterioFile(dataset, pixels), bands, nodata, report))


@contextmanager
def open_guided(
    path: str | os.PathLike[str],
    guides: Sequence[GuideName] = (),
    pixel_size: float = 0.0,
    bands: tuple[int, ...] = (),
    nodata: float | str | None = None,
    report: Report = quiet,
) -> Iterator[PlacedSource]:
    """Open a raster with its guides, or a vector file, whose map has pixels of `pixel_size`."""
    with ExitStack() as stack:
        source: PlacedSource
        try:
            source = stack.enter_context(open_source(path, bands, nodata, report))
        except NoRasterError:
            # Late, as most jobs have no vectors, and their library is slow to load.
            from .guide_files import GuideFiles
            from .vector_layers import is_vector
            from .vector_source import VectorSource

            if not is_vector(os.fspath(path)):
                raise
            # Opening a raster sets this limit, which also holds for the blocks that are written.
            stack.enter_context(rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES))
            files = GuideFiles.of_input(path, guides)
            files.attach(source := VectorSource(os.fspath(path), files, pixel_size))
        else:
            if guides:
                from .guide_files import GuideFiles

                GuideFiles(guides).attach(source)
        yield source


def read_measurements(path: str | os.PathLike[str]) -> tuple[Measurements, list[Path]]:
    """What was measured for a result, and the files that it is made of."""
    with _open_dataset(path) as dataset:
        return Measurements.from_json(dataset.tags().get(TAG), path), [*map(Path, dataset.files)]


def read_picture(path: str | os.PathLike[str]) -> Pixels:
    """A whole file as RGBA, as an engine would see it."""
    with _open_dataset(path) as dataset:
        if dataset.width * dataset.height > MOST_WHOLE_PIXELS:
            raise SourceError(
                f"{path} is {dataset.width:,} × {dataset.height:,} pixels, past the limit of "
                f"{MOST_WHOLE_PIXELS // 10**6} megapixels for a picture that is held whole; "
                "use a part of it."
            )
    with open_source(path) as source:
        whole = Window(0, 0, source.width, source.height)
        picture = np.empty((whole.height, whole.width, 4), np.uint8)
        for tile in Tiling(whole.width, whole.height):
            picture[tile.within(whole)] = source.read(tile)
    return picture


@contextmanager
def _open_dataset(path: str | os.PathLike[str]) -> Iterator[rasterio.DatasetReader]:
    # GDAL's shortcut for a whole PNG overlooks a file that is cut short.
    with warnings.catch_warnings(), rasterio.Env(GDAL_PNG_WHOLE_IMAGE_OPTIM="NO"):
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        try:
            dataset = rasterio.open(path)
        except RasterioIOError as error:
            raise NoRasterError(f"Cannot open {path} as a raster: {error}") from error
        except UnicodeEncodeError as error:
            raise SourceError(f"The path {str(path)!a} is not valid UTF-8; rename it.") from error
        with dataset:
            if not dataset.count:
                parts = ", ".join(dataset.subdatasets)
                raise SourceError(f"{path} holds several rasters; name one of: {parts}")
            check_size(dataset.width, dataset.height)
            yield dataset
