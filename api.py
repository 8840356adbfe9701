"""The Python API. `docs/command-line.md` has examples."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

import numpy as np

from .execution.opener import open_engine
from .files import FileSink, check_format, open_guided, open_source, read_measurements, read_picture
from .files.batch import list_inputs, measure_set, name_outputs
from .files.file_source import PlacedSource
from .files.finished_files import FinishedFiles
from .stylize.analysis.measurements import Measurements
from .stylize.design.design_job import check_has_shapes, run_design
from .stylize.engines.contract import EngineRequest
from .stylize.engines.ink import palette_from
from .stylize.errors import Cancelled, GeoToonError, OutputError, SourceError
from .stylize.pipeline.destination import DESIGN_SUFFIXES, check_output, saving
from .stylize.pipeline.job import Job, Result, run_job
from .stylize.pipeline.loop import Drawing, draw_in_memory
from .stylize.pipeline.source import ArraySource
from .stylize.progress import Report, quiet
from .stylize.raster.ground import Ground
from .stylize.raster.pixels import Pixels, with_alpha
from .stylize.styles import DEFAULT_STYLE, Style, builtin_styles, load_style, save_style
from .stylize.webmap.pyramid import WebMapResult
from .web_api import tile_file

if TYPE_CHECKING:
    from .files.guide_files import GuideName

__all__ = [
    "Cancelled",
    "GeoToonError",
    "Result",
    "Style",
    "WebMapResult",
    "builtin_styles",
    "load_style",
    "palette_from",
    "read_picture",
    "recognise_file",
    "save_style",
    "stylize_array",
    "stylize_file",
    "stylize_files",
    "tile_file",
]


Name = Union[str, PathLike[str]]


def stylize_file(
    source: Name,
    output: Name,
    style: str | Path | Style = DEFAULT_STYLE,
    *,
    guides: Sequence[GuideName] = (),
    like: Name | Measurements | None = None,
    enlarge: float = 1.0,
    pixel_size: float = 0.0,
    bands: tuple[int, ...] = (),
    nodata: float | str | None = None,
    device: str = "auto",
    scheduler: str = "",
    overwrite: bool = False,
    also_read: Sequence[Name] = (),
    progress: Report = quiet,
    **settings: Any,
) -> Result:
    """Draw a raster, a photo or a vector file into a GeoTIFF, PNG, JPEG, SVG or PDF file.

    A guide is a file, "ROLE=FILE" or (role, file).
    `like` is an earlier result to match. `pixel_size` is the result's, in the source's CRS, or the
    metres that a pixel spans if the source has no scale. `nodata` is a value, or "none".
    `also_read` names files that must not be replaced, besides those of the source and the style.
    `settings` override keys of the style. `progress` may raise `Cancelled`; the same call then
    continues from the tiles that were finished.
    """
    request = EngineRequest(load_style(style).but(**settings), device, scheduler)
    output, inputs = Path(output), [*map(Path, also_read)]
    check_format(output)
    if is_design := output.suffix.lower() in DESIGN_SUFFIXES:
        check_has_shapes(request.style)
    # A large PNG takes a while to open, so a name that is taken is refused first.
    with saving(output):
        check_output(output, overwrite, [Path(source)])
    if like is not None and not isinstance(like, Measurements):
        like, files = read_measurements(like)
        inputs += files
    with open_guided(source, guides, _checked(pixel_size), bands, nodata, progress) as picture:
        needed = _apply_pixel_size(picture, pixel_size)
        if needed != 1 and enlarge != 1:
            raise SourceError("Give an enlargement or a pixel size, and not both.")
        job = Job(request, output, overwrite, tuple(inputs), like, enlarge * needed)
        if is_design:
            return run_design(job, picture, open_engine, progress)
        return run_job(
            job, picture, partial(FileSink, picture, enlarge=job.enlarge), open_engine, progress
        )


def stylize_files(
    sources: Sequence[Name],
    folder: Name,
    style: str | Path | Style = DEFAULT_STYLE,
    *,
    progress: Report = quiet,
    **options: Any,
) -> dict[Path, Result | GeoToonError]:
    """Draw files, or folders of them, into a folder, with one measurement for them all.

    `options` are those of `stylize_file`. A file that cannot be read or saved does not stop the
    rest: its error takes the place of its result. Until every file is done, the same call keeps
    those that are, and draws the rest.
    """
    files = list_inputs(sources)
    outputs = name_outputs(files, Path(folder))
    options["also_read"] = [*options.get("also_read", ()), *files]
    finished, measured = FinishedFiles.of_set(Path(folder), load_style(style), options), None
    if options.get("like") is None:
        opener = partial(open_source, bands=options.get("bands", ()), nodata=options.get("nodata"))
        measured = None if options.get("overwrite") else finished.measurements(files, outputs)
        measured = options["like"] = measured or measure_set(files, opener, progress)
    results: dict[Path, Result | GeoToonError] = {}
    for done, (file, output) in enumerate(zip(files, outputs)):

        def report(stage: str, fraction: float, done: int = done) -> None:
            progress("Drawing", (done + fraction * (stage == "Drawing")) / len(files))

        try:
            if options.get("overwrite") or not (result := finished.find(file, output)):
                result = stylize_file(file, output, style, progress=report, **options)
                finished.add(file, result, measured)
            results[file] = result
        except (SourceError, OutputError) as error:
            results[file] = error.with_traceback(None)
    if all(isinstance(outcome, Result) for outcome in results.values()):
        finished.forget()
    return results


def stylize_array(
    pixels: Pixels,
    style: str | Path | Style = DEFAULT_STYLE,
    *,
    enlarge: float = 1.0,
    pixel_size: float = 0.0,
    device: str = "auto",
    progress: Report = quiet,
    **settings: Any,
) -> Pixels:
    """Draw a uint8 array of rows × columns × RGB or RGBA into a new one with the same bands.

    `pixel_size` is in metres. Without it, no roofs or trees are stamped.
    """
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] not in (3, 4):
        raise SourceError(
            f"Expected uint8 rows × columns × 3 or 4, not {pixels.dtype} of shape {pixels.shape}."
        )
    source = ArraySource(pixels if pixels.shape[2] == 4 else with_alpha(pixels))
    source.ground = Ground(metres=_checked(pixel_size))
    request = EngineRequest(load_style(style).but(**settings), device)
    drawing = Drawing(source, request, open_engine, progress, enlarge=enlarge)
    return draw_in_memory(drawing)[..., : pixels.shape[2]]


def recognise_file(
    source: Name,
    output: Name,
    recogniser: str = "quick",
    *,
    guides: Sequence[GuideName] = (),
    pixel_size: float = 0.0,
    bands: tuple[int, ...] = (),
    nodata: float | str | None = None,
    device: str = "auto",
    scheduler: str = "",
    overwrite: bool = False,
    progress: Report = quiet,
    notify: Callable[[str], object] | None = None,
) -> Path:
    """Save the land cover of imagery: as classes in a .tif, or as layers in a .gpkg.

    `notify` hears a sentence on each thing that was left out.
    """
    from .files.cover_files import write_classes, write_layers
    from .stylize.pipeline.land_cover import recognition_style, run_recognition

    job = Job(
        EngineRequest(recognition_style(recogniser), device, scheduler), Path(output), overwrite
    )
    with open_guided(source, guides, _checked(pixel_size), bands, nodata, progress) as picture:
        if _apply_pixel_size(picture, pixel_size) != 1:
            raise SourceError(f"{source} has a pixel size of its own, and the classes keep it.")
        writers = partial(write_classes, picture), partial(write_layers, picture)
        return run_recognition(job, picture, open_engine, *writers, progress, notify)


def _apply_pixel_size(source: PlacedSource, size: float) -> float:
    """Give a scale to a source that has none. For another, return the enlargement that is asked."""
    if not size:
        return 1.0
    if not source.ground.metres:
        source.ground = replace(source.ground, metres=size)
        return 1.0
    transform = source.georeference["transform"]
    return round(math.hypot(transform.a, transform.d) / size, 6)


def _checked(pixel_size: float) -> float:
    if not 0 <= pixel_size < math.inf:
        raise SourceError(f"The pixel size must be a positive number, not {pixel_size}.")
    return pixel_size
