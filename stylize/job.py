"""A job from start to finish: claim the output, draw, write, publish."""

from __future__ import annotations

import sqlite3
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Protocol

from .destination import Destination, check_output
from .engine import EngineOpener, EngineRequest, Pixels, Report, quiet
from .errors import OutputError
from .geotiff import provenance
from .grid import Window
from .loop import Drawing
from .source import Source, check_size
from .styles import Style


class Sink(Protocol):
    """A result file being written. Its methods raise `OSError` when the disk refuses."""

    def write(self, window: Window, pixels: Pixels) -> None:
        """Take one tile of RGBA."""

    def finish(self, report: Report) -> None:
        """Complete the file, and close it."""

    def close(self) -> None:
        """Let go of the file, complete or not."""


SinkOpener = Callable[[Path, dict[str, str]], Sink]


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
    reused_tiles: int
    """Tiles taken from an earlier, broken run."""
    notices: tuple[str, ...]
    """Sentences on anything that went otherwise than asked."""


def run_job(
    job: Job,
    source: Source,
    open_sink: SinkOpener,
    open_engine: EngineOpener,
    report: Report = quiet,
) -> Result:
    """Draw a source into a file. After any failure, the same call continues where it stopped."""
    started = time.perf_counter()
    check_size(source.width, source.height)
    try:
        check_output(job.output, job.overwrite, source.files)
        with ExitStack() as stack:
            destination = stack.enter_context(closing(Destination(job.output, job.overwrite)))
            destination.reserve(source.width * source.height)
            with closing(Drawing(source, job.request, open_engine, report)) as drawing:
                sink = stack.enter_context(
                    closing(open_sink(destination.draft, provenance(drawing)))
                )
                with closing(drawing.tiles(destination.store)) as tiles:
                    for window, pixels in tiles:
                        sink.write(window, pixels)
            sink.finish(report)
            path = destination.publish()
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise OutputError(
            f"Cannot save {job.output} ({cause}); check that the folder is writable and has room, "
            "then run the job again to continue."
        ) from error
    notices = [*source.notices(), *filter(None, [drawing.notice])]
    if path != job.output:
        notices.append(f"{job.output.name} is in use, so the result was saved as {path.name}.")
    seconds = time.perf_counter() - started
    device = drawing.engine.info.device
    return Result(path, drawing.style, device, seconds, len(drawing.reused), tuple(notices))
