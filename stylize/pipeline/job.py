"""A job from start to finish: claim the output, draw, write, publish."""

from __future__ import annotations

import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Protocol

from ..engines.contract import EngineOpener, EngineRequest
from ..progress import Report, quiet
from ..raster.grid import Window
from ..raster.pixels import Pixels
from ..styles import Style
from .destination import Destination, check_output, saving
from .loop import Drawing
from .provenance import provenance
from .source import Source, check_size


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


@dataclass(frozen=True)
class Result:
    """A finished job."""

    path: Path
    style: Style
    """The style that ran."""
    device: str
    seconds: float
    drawing_seconds: float
    """The part of `seconds` after the engine was ready."""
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
    started = time.perf_counter()
    check_size(source.width, source.height)
    with saving(job.output), ExitStack() as stack:
        check_output(job.output, job.overwrite, source.files)
        destination = stack.enter_context(closing(Destination(job.output, job.overwrite)))
        destination.reserve(source.width * source.height)
        with closing(Drawing(source, job.request, open_engine, report)) as drawing:
            ready = time.perf_counter()
            sink = stack.enter_context(closing(open_sink(destination.draft, provenance(drawing))))
            with closing(drawing.tiles(destination.store)) as tiles:
                for window, pixels in tiles:
                    sink.write(window, pixels)
                    watch(window, pixels)
        sink.finish(report)
        path = destination.publish()
    notices = [*source.notices(), *filter(None, [drawing.notice])]
    if path != job.output:
        notices.append(f"{job.output.name} is in use, so the result was saved as {path.name}.")
    ended = time.perf_counter()
    return Result(
        path=path,
        style=drawing.style,
        device=drawing.engine.info.device,
        seconds=ended - started,
        drawing_seconds=ended - ready,
        reused_tiles=len(drawing.reused),
        notices=tuple(notices),
    )
