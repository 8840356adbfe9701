"""The Python API. `docs/command-line.md` has examples."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from .execution.opener import open_engine
from .files import FileSink, check_format, open_source, read_picture
from .stylize.engines.contract import EngineRequest
from .stylize.engines.ink import palette_from
from .stylize.errors import Cancelled, GeoToonError, SourceError
from .stylize.pipeline.destination import check_output, saving
from .stylize.pipeline.job import Job, Result, run_job
from .stylize.pipeline.loop import Drawing, draw_in_memory
from .stylize.pipeline.source import ArraySource
from .stylize.progress import Report, quiet
from .stylize.raster.pixels import Pixels, with_alpha
from .stylize.styles import DEFAULT_STYLE, Style, builtin_styles, load_style, save_style

__all__ = [
    "Cancelled",
    "GeoToonError",
    "Result",
    "Style",
    "builtin_styles",
    "load_style",
    "palette_from",
    "read_picture",
    "save_style",
    "stylize_array",
    "stylize_file",
]


def stylize_file(
    source: str | PathLike[str],
    output: str | PathLike[str],
    style: str | Path | Style = DEFAULT_STYLE,
    *,
    bands: tuple[int, ...] = (),
    nodata: float | str | None = None,
    device: str = "auto",
    scheduler: str = "",
    overwrite: bool = False,
    also_read: Sequence[str | PathLike[str]] = (),
    progress: Report = quiet,
    **settings: Any,
) -> Result:
    """Draw a raster or a photo into a GeoTIFF, PNG or JPEG file.

    `nodata` is a value, or "none". `also_read` names files that must not be replaced, besides
    those of the source and the style. `settings` override keys of the style. `progress` may raise
    `Cancelled`; the same call then continues from the tiles that were finished.
    """
    request = EngineRequest(load_style(style).but(**settings), device, scheduler)
    job = Job(request, Path(output), overwrite, tuple(map(Path, also_read)))
    check_format(job.output)
    # A large PNG takes a while to open, so a name that is taken is refused first.
    with saving(job.output):
        check_output(job.output, overwrite, [Path(source)])
    with open_source(source, bands, nodata, progress) as picture:
        return run_job(job, picture, partial(FileSink, picture), open_engine, progress)


def stylize_array(
    pixels: Pixels,
    style: str | Path | Style = DEFAULT_STYLE,
    *,
    device: str = "auto",
    progress: Report = quiet,
    **settings: Any,
) -> Pixels:
    """Draw a uint8 array of rows × columns × RGB or RGBA into a new one of the same shape."""
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] not in (3, 4):
        raise SourceError(
            f"Expected uint8 rows × columns × 3 or 4, not {pixels.dtype} of shape {pixels.shape}."
        )
    source = ArraySource(pixels if pixels.shape[2] == 4 else with_alpha(pixels))
    request = EngineRequest(load_style(style).but(**settings), device)
    return draw_in_memory(Drawing(source, request, open_engine, progress))[..., : pixels.shape[2]]
