"""A web map from start to finish: one drawing for each zoom, in one tone and from one scene."""

from __future__ import annotations

import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Callable

from ..engines.contract import EngineOpener
from ..errors import OutputError
from ..pipeline.destination import Destination, check_output, renaming_notices, saving
from ..pipeline.job import Job, Result, Watcher, unwatched
from ..pipeline.loop import Drawing, Recognised
from ..pipeline.picture_formats import PICTURE_FORMATS
from ..pipeline.provenance import provenance
from ..pipeline.shares import Shares
from ..pipeline.source import Source
from ..pipeline.store import TileStore
from ..progress import Report, quiet
from .cutting import check_encoding
from .mercator import Bounds, Level
from .site import ORIGINAL_ENCODING, SiteDestination, check_site, site_entries
from .tile_set import Description
from .tile_writer import TileWriter, is_archive

NOT_FOLDERS = (".tif", ".tiff", ".svg", ".pdf", ".gpkg", ".webp", ".html", *PICTURE_FORMATS)
DENSITIES = (1, 2, 3, 4)

BYTES_PER_PIXEL = {"png": 3.0, "webp": 1.0}
"""About the most that tiles take, with those of the original."""

ONE_ZOOM_TAGS = ("GEOTOON_BORDERS", "GEOTOON_BOLDNESS")

Sources = Callable[[Path], AbstractContextManager[Callable[[Level], Source]]]
"""Given a folder for scratch files, lends the picture on the pixels of any level."""


@dataclass(frozen=True)
class WebMap:
    """What a web map has that other jobs have not."""

    name: str
    bounds: Bounds
    levels: Sequence[Level]
    """Coarsest first."""
    native: int
    """The zoom beyond which the source has nothing more to show."""
    encoding: str = "png"
    original: bool = True
    """Whether a folder also gets tiles of the source, to show behind a curtain."""
    credit: str = ""
    """Shown after the source's own."""
    shown: Mapping[Level, Source] = field(default_factory=dict)
    """The original of the levels whose source leaves out what its guides show."""

    @property
    def zooms(self) -> range:
        return range(self.levels[0].zoom, self.levels[-1].zoom + 1)

    @property
    def understood(self) -> Level:
        """The level that is measured and recognised for all."""
        return min(self.levels, key=lambda level: abs(level.zoom - self.native))


@dataclass(frozen=True)
class WebMapResult(Result):
    """A finished web map."""

    tiles: int
    zooms: range

    def summary(self) -> str:
        zooms = f"{self.zooms[0]} to {self.zooms[-1]}" if self.zooms[1:] else self.zooms[0]
        return f"{super().summary()}; {self.tiles:,} web tiles at zoom {zooms}"


def check_web_output(job: Job, plan: WebMap, inputs: Sequence[Path] = ()) -> None:
    """Refuse what cannot be written, or would replace what it must not."""
    check_encoding(plan.encoding)
    if job.enlarge not in DENSITIES:
        raise OutputError(f"Web tiles are enlarged 2, 3 or 4 times, and not {job.enlarge:g}.")
    inputs = [*inputs, *job.request.style.local_files(), *job.inputs]
    if is_archive(job.output):
        check_output(job.output, job.overwrite, inputs)
        return
    if job.output.suffix.lower() in NOT_FOLDERS:
        raise OutputError(f"A web map is a folder, a .pmtiles or a .mbtiles, unlike {job.output}.")
    if plan.original:
        check_encoding(ORIGINAL_ENCODING)
    check_site(job.output, site_entries(plan.zooms, plan.original), job.overwrite, inputs)


def draw_web_map(
    job: Job,
    plan: WebMap,
    sources: Sources,
    open_engine: EngineOpener,
    report: Report = quiet,
    watch: Watcher = unwatched,
) -> WebMapResult:
    """Draw every level into `job.output`. After any failure, the same call continues."""
    started = time.perf_counter()
    if job.output.name in ("", ".."):
        # The work folder is named after the output.
        job = replace(job, output=job.output.resolve())
    with saving(job.output), ExitStack() as stack:
        check_web_output(job, plan)
        kind = Destination if is_archive(job.output) else SiteDestination
        destination = stack.enter_context(closing(kind(job.output, job.overwrite)))
        read = sum(level.pixels for level in plan.levels)
        painted = round(read * job.enlarge**2)
        destination.reserve(painted + read, round(painted * BYTES_PER_PIXEL[plan.encoding]))
        with (
            sources(destination.scratch) as source_on,
            closing(TileWriter(destination.draft, plan.encoding, plan.original)) as writer,
        ):
            check_web_output(job, plan, source_on(plan.understood).files)
            notices, reused = [], 0
            drawings = _drawings(job, plan, source_on, open_engine, destination.store, report)
            for level, drawing in stack.enter_context(closing(drawings)):
                with closing(drawing):
                    writer.write(drawing, plan.shown.get(level, drawing.source), level, watch)
                notices += [*drawing.source.notices(), *drawing.notices]
                reused += len(drawing.reused)
                if level == plan.understood:
                    description = _describe(plan, drawing)
            report("Saving", 0.0)
            writer.finish(description)
        path = destination.publish()
    notices += renaming_notices(job.output, path)
    seconds = time.perf_counter() - started
    return WebMapResult(
        path=path,
        style=drawing.style,
        device=drawing.info.device,
        seconds=seconds,
        drawing_seconds=seconds,
        reused_tiles=reused,
        notices=tuple(dict.fromkeys(notices)),
        tiles=writer.count,
        zooms=plan.zooms,
    )


def _drawings(
    job: Job,
    plan: WebMap,
    source_on: Callable[[Level], Source],
    open_engine: EngineOpener,
    store: TileStore,
    report: Report,
) -> Generator[tuple[Level, Drawing]]:
    """The level that is understood, then the others with its measurements and its scene."""
    first, like, scene = plan.understood, job.like, None
    shares = Shares(report, sum(level.pixels for level in plan.levels))
    for level in [first, *(level for level in reversed(plan.levels) if level != first)]:
        drawing = Drawing(
            source_on(level),
            job.request,
            open_engine,
            shares.next(level.pixels),
            like,
            job.enlarge,
            store=store.layer(f"zoom {level.zoom} "),
            recognised=Recognised(scene, 2.0 ** (level.zoom - first.zoom)) if scene else None,
        )
        if level == first:
            like, scene = drawing.measured, drawing.scene
        yield level, drawing


def _describe(plan: WebMap, drawing: Drawing) -> Description:
    tags = provenance(drawing)
    return Description(
        plan.name,
        "; ".join(filter(None, (drawing.source.attribution, plan.credit))),
        tags["TIFFTAG_IMAGEDESCRIPTION"],
        plan.bounds,
        plan.zooms,
        plan.encoding,
        {k: v for k, v in tags.items() if k.startswith("GEOTOON_") and k not in ONE_ZOOM_TAGS},
    )
