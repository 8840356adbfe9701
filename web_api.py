"""The Python API's web maps. `docs/web-map.md` has an example."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .execution.opener import open_engine
from .files import open_guided, read_measurements
from .files.warping import Warp
from .files.zoom_sources import zoom_sources
from .stylize.analysis.measurements import Measurements
from .stylize.analysis.value_range import matched_range
from .stylize.engines.contract import EngineRequest
from .stylize.errors import SourceError
from .stylize.pipeline.job import Job
from .stylize.progress import Report, quiet
from .stylize.styles import DEFAULT_STYLE, Style, load_style
from .stylize.webmap.mercator import parse_zooms, plan_levels
from .stylize.webmap.pyramid import WebMap, WebMapResult, draw_web_map

if TYPE_CHECKING:
    from .files.guide_files import GuideName


def tile_file(
    source: str | PathLike[str],
    output: str | PathLike[str],
    style: str | Path | Style = DEFAULT_STYLE,
    *,
    zooms: str = "",
    format: str = "png",
    title: str = "",
    credit: str = "",
    original: bool = True,
    guides: Sequence[GuideName] = (),
    like: str | PathLike[str] | Measurements | None = None,
    enlarge: float = 1.0,
    pixel_size: float = 0.0,
    bands: tuple[int, ...] = (),
    nodata: float | str | None = None,
    device: str = "auto",
    scheduler: str = "",
    overwrite: bool = False,
    also_read: Sequence[str | PathLike[str]] = (),
    progress: Report = quiet,
    **settings: Any,
) -> WebMapResult:
    """Draw a raster or a vector file into a folder with a page, a .pmtiles or a .mbtiles.

    `zooms` is as in "14-19". `credit` is added to the source's own. A folder also gets tiles of
    the source, to show behind a curtain, unless `original` is false. The rest is as in
    `stylize_file`.
    """
    request = EngineRequest(load_style(style).but(**settings), device, scheduler)
    wanted, inputs = parse_zooms(str(zooms)), [*map(Path, also_read)]
    if pixel_size:
        raise SourceError("The zooms decide a web map's pixel sizes, so give those instead.")
    if like is not None and not isinstance(like, Measurements):
        like, files = read_measurements(like)
        inputs += files
    with open_guided(source, guides, 0.0, bands, nodata, progress) as file:
        warp = Warp(file, source)
        if like:
            file.value_range = matched_range(file.value_range, like.value_range)
        layers = None
        if file.guides:
            from .files.guide_files import GuideFiles

            layers = GuideFiles(guides) if file.has_imagery else GuideFiles.of_input(source, guides)
        levels = plan_levels(warp.bounds, warp.native, wanted)
        native = warp.native if file.has_imagery else levels[-1].zoom
        name = title or Path(source).stem
        plan = WebMap(name, warp.bounds, levels, native, format, original, credit)
        job = Job(request, Path(output), overwrite, (*inputs, *file.files), like, enlarge)
        sources = partial(zoom_sources, warp, plan, layers, progress)
        return draw_web_map(job, plan, sources, open_engine, progress)
