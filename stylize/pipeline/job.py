"""A job from start to finish: claim the output, draw, write, publish."""

from __future__ import annotations

import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Protocol

from ..analysis.measurements import Measurements
from ..engines.contract import EngineOpener, EngineRequest
from ..progress import Report, quiet
from ..raster.grid import Window
from ..raster.pixels import Pixels
from ..styles import Style
from .destination import DESIGN_SUFFIXES, Destination, check_output, renaming_notices, saving
from .geotiff import result_bytes
from .loop import Drawing
from .provenance import provenance
from .source import Source, output_grid


class Sink(Protocol):
    """A result file being written. Its methods raise `OSError` when the disk refuses."""

    def write(self, window: Window, pixels: Pixels) -> None:
        """Take one tile of RGBA."""

    def finish(self, report: Report) -> None:
        """Complete the file, and close it."""

    def close(self) -> None:
        """Let go of the file, complete or not."""


SinkOpener = Callable[[Path, dict[str, str]], Sink]
Watcher = Callable[[Window, Pixels], None]
"""Sees each tile as it is finished."""


def unwatched(window: Window, pixels: Pixels) -> None:
    """A `Watcher` for callers that show no tiles."""


@dataclass(frozen=True)
class Job:
    """What to draw with, and where to save it."""

    request: EngineRequest
    output: Path
    overwrite: bool = False
    inputs: tuple[Path, ...] = ()
    """Files that it reads besides those of the source and the style, such as a palette."""
    like: Measurements | None = None
    """What an earlier result measured, for this one to match it."""
    enlarge: float = 1.0


@dataclass(frozen=True)
class Result:
    """A finished job."""

    path: Path
    style: Style
    """The style that ran."""
    device: str
    seconds: float
    drawing_seconds: float
    """The part of `seconds` after the engine was ready, or all if it began by recognising."""
    reused_tiles: int
    """Tiles taken from an earlier, broken run."""
    notices: tuple[str, ...]
    """Sentences on anything that went otherwise than asked."""

    def summary(self) -> str:
        kept = f", with {self.reused_tiles} tiles kept from before" if self.reused_tiles else ""
        return (
            f"{self.path}: {self.style.name}, by the {self.style.engine} engine "
            f"on {self.device}, in {self.seconds:.1f} s{kept}"
        )


def run_job(
    job: Job,
    source: Source,
    open_sink: SinkOpener,
    open_engine: EngineOpener,
    report: Report = quiet,
    watch: Watcher = unwatched,
) -> Result:
    """Draw a source into a file. After any failure, the same call continues where it stopped."""

    def write(drawing: Drawing, draft: Path) -> None:
        with closing(open_sink(draft, provenance(drawing))) as sink:
            # The engine is released before the file is finished, which may take a while.
            with closing(drawing), closing(drawing.tiles()) as tiles:
                for window, pixels in tiles:
                    sink.write(window, pixels)
                    watch(window, pixels)
            sink.finish(report)

    return run_to_file(job, source, write, open_engine, report)


def run_to_file(
    job: Job,
    source: Source,
    write: Callable[[Drawing, Path], None],
    open_engine: EngineOpener,
    report: Report,
) -> Result:
    """Claim the output, have `write` make a draft of it from the drawing, and publish that."""
    started = time.perf_counter()
    size = output_grid(source, job.enlarge).whole[2:]
    is_raster = job.output.suffix.lower() not in DESIGN_SUFFIXES
    with saving(job.output), ExitStack() as stack:
        inputs = [*source.files, *job.request.style.local_files(), *job.inputs]
        check_output(job.output, job.overwrite, inputs)
        destination = stack.enter_context(closing(Destination(job.output, job.overwrite)))
        room = result_bytes(job.output.suffix, *size) * is_raster
        # Once before the engine starts, which may take minutes, and again with its overlaps.
        destination.reserve(size[0] * size[1] * is_raster, room)
        drawing = Drawing(
            source, job.request, open_engine, report, job.like, job.enlarge, store=destination.store
        )
        with closing(drawing):
            destination.reserve(drawing.stored_pixels * is_raster, room)
            ready = time.perf_counter()
            write(drawing, destination.draft)
        path = destination.publish(source.placed)
    ended = time.perf_counter()
    return Result(
        path=path,
        style=drawing.style,
        device=drawing.info.device,
        seconds=ended - started,
        drawing_seconds=ended - (started if drawing.understanding else ready),
        reused_tiles=len(drawing.reused),
        notices=(*source.notices(), *drawing.notices, *renaming_notices(job.output, path)),
    )
