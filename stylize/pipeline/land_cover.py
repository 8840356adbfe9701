"""Recognises a source without drawing it, for `geotoon recognise` and its like."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Callable

import numpy as np

from ..analysis.cover import CLASSES, Cover
from ..analysis.recognisers.models import MODELS
from ..engines.contract import EngineOpener, EngineRequest
from ..engines.registry import recogniser_of
from ..errors import OutputError, SourceError, StyleError
from ..progress import Report, quiet
from ..raster.grid import Window
from ..raster.pixels import Pixels
from ..styles import IllustratorStyle, Style
from ..version import VERSION
from .destination import Destination, check_output, renaming_notices, saving
from .job import Job
from .scene_cells import BLIND
from .scene_opening import open_scene
from .source import Mosaic, Source, check_size, grid_of
from .store import TileStore
from .survey import survey

RASTER_SUFFIXES, VECTOR_SUFFIX = (".tif", ".tiff"), ".gpkg"
CREATION_OPTIONS = {"TILED": "YES", "COMPRESS": "DEFLATE", "BIGTIFF": "IF_SAFER"}

LEGEND = {
    0: (0, 0, 0, 0),
    Cover.BUILDING + 1: (214, 92, 72, 255),
    Cover.PAVED + 1: (172, 167, 174, 255),
    Cover.WATER + 1: (85, 180, 228, 255),
    Cover.TREE + 1: (52, 130, 78, 255),
    Cover.GRASS + 1: (162, 211, 102, 255),
    Cover.CROP + 1: (236, 208, 113, 255),
    Cover.BARE + 1: (201, 152, 104, 255),
}


def recognition_style(recogniser: str) -> Style:
    """A request names its recogniser by way of a style."""
    if recogniser not in MODELS:
        raise StyleError(f'There is no recogniser "{recogniser}"; choose {" or ".join(MODELS)}.')
    return IllustratorStyle(name=f"The {recogniser} recogniser", recogniser=recogniser)


def classes_of(odds: Pixels) -> Pixels:
    """0 for nodata, and otherwise 1 more than the likeliest `Cover`."""
    odds = odds[..., :CLASSES]
    return (odds.argmax(2).astype(np.uint8) + np.uint8(1)) * (odds.max(2) > 0)


class LandCover:
    """The scene of a source, by the recogniser of the request's style."""

    def __init__(
        self,
        source: Source,
        request: EngineRequest,
        open_engine: EngineOpener,
        store: TileStore,
        report: Report = quiet,
    ) -> None:
        check_size(source.width, source.height)
        self.source, self._mosaic, self._report = source, Mosaic.of(source), report
        measured = survey(source, self._mosaic, report)
        self.recogniser = recogniser_of(request.style) if source.has_imagery else ""
        self.understanding = open_scene(
            source, self._mosaic, measured, request, open_engine, store, report
        )
        if self.understanding.is_blind and not source.guides:
            raise SourceError(f"{BLIND} Use imagery in colour, or with pixels of 3 m or finer.")

    def tags(self) -> dict[str, str]:
        """What a raster of classes says of itself."""
        names = ", ".join(f"{cover + 1} {cover.name.lower()}" for cover in Cover)
        origin = "as a model recognised it" if self.recogniser else "from vector layers"
        tags = {
            "GEOTOON_RECOGNISER": self.recogniser,
            "TIFFTAG_SOFTWARE": f"GeoToon {VERSION}",
            "TIFFTAG_IMAGEDESCRIPTION": f"Land cover, {origin}: 0 nodata, {names}.",
            "TIFFTAG_COPYRIGHT": self.source.attribution,
        }
        return {name: value for name, value in tags.items() if value}

    def classes(self) -> Iterator[tuple[Window, Pixels]]:
        """Tiles of `classes_of`, on the source's grid."""
        for done, tile in enumerate(self._mosaic.tiles):
            self._report("Saving", done / len(self._mosaic.tiles))
            odds = self.understanding.cover(grid_of(self.source), tile)
            yield tile, classes_of(odds) * (self._mosaic.tile(tile)[..., 3] > 0)


CoverWriter = Callable[[LandCover, Path, Report], None]
"""Writes a whole file, and raises `OSError` when the disk refuses."""


def run_recognition(
    job: Job,
    source: Source,
    open_engine: EngineOpener,
    write_classes: CoverWriter,
    write_layers: CoverWriter,
    report: Report = quiet,
    notify: Callable[[str], object] | None = None,
) -> Path:
    """Save a source's classes or its layers, whichever the output's name asks for.

    `notify` hears a sentence on anything that went otherwise than asked.
    """
    suffix = job.output.suffix.lower()
    if suffix not in (*RASTER_SUFFIXES, VECTOR_SUFFIX):
        raise OutputError(
            f"The name {job.output} must end in .tif for classes, or .gpkg for layers."
        )
    if suffix == VECTOR_SUFFIX and not source.ground.metres:
        raise SourceError("Roofs and trees are sized in metres, so give this picture's pixel size.")
    with saving(job.output):
        check_output(job.output, job.overwrite, [*source.files, *job.inputs])
        with closing(Destination(job.output, job.overwrite)) as destination:
            destination.reserve(source.width * source.height * 2)
            land = LandCover(source, job.request, open_engine, destination.store, report)
            write = write_layers if suffix == VECTOR_SUFFIX else write_classes
            write(land, destination.draft, report)
            path = destination.publish(source.placed)
    if notify:
        of_guides = index.notices if (index := land.understanding.index) else []
        for notice in (*source.notices(), *of_guides, *renaming_notices(job.output, path)):
            notify(notice)
    return path
