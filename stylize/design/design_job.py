"""A designer's file from start to finish."""

from __future__ import annotations

import math
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Callable

from ..engines.contract import EngineOpener
from ..engines.registry import abilities, check_libraries
from ..errors import OutputError, SourceError, StyleError
from ..pipeline.destination import DESIGN_SUFFIXES
from ..pipeline.job import Job, Result, run_to_file
from ..pipeline.loop import Drawing
from ..pipeline.provenance import provenance
from ..pipeline.source import Mosaic, Source, output_grid
from ..pipeline.survey import survey
from ..progress import Report, quiet
from ..raster.canvas import Canvas
from ..raster.resampling import squaring
from ..styles import DEFAULT_STYLE, Style

if TYPE_CHECKING:
    from .document import Group

MOST_PIXELS = 25_000_000
"""Of the drawing. Past this, a file holds more paths than drawing programs can move about."""

Overlays = Callable[[Canvas], Iterable["Group"]]
"""Gives more layers, in the pixels of the drawing, given where the output's lie among those."""


def check_has_shapes(style: Style) -> None:
    """Refuse a style that draws pixels."""
    if not abilities(style).scalable:
        raise StyleError(
            f"{style.name} is drawn by the {style.engine} engine, whose results are pixels, not "
            f"shapes. Save it as a .tif or a .png, or choose a style such as {DEFAULT_STYLE}."
        )


def run_design(
    job: Job,
    source: Source,
    open_engine: EngineOpener,
    report: Report = quiet,
    overlays: Overlays = lambda output: (),
) -> Result:
    """Draw a source into an SVG or a PDF file."""
    check_has_shapes(job.request.style)
    if job.output.suffix.lower() not in DESIGN_SUFFIXES:
        raise OutputError(f"The name {job.output} must end in {' or '.join(DESIGN_SUFFIXES)}.")
    _check_size(job, source, report)
    # Late, so that a QGIS without SciPy is told what to install.
    check_libraries("illustrator")
    from .design_layers import Designer
    from .pdf import write_pdf
    from .svg import font_notices, write_svg

    def write(drawing: Drawing, draft: Path) -> None:
        designer, tags = Designer(drawing, report), provenance(drawing)
        del tags["GEOTOON_BORDERS"]
        design = designer.design(overlays(designer.output), tags)
        report("Saving", 0.0)
        if draft.suffix.lower() == ".pdf":
            write_pdf(design, draft)
        else:
            write_svg(design, draft)
            drawing.notices += font_notices(design)
        report("Saving", 1.0)

    return run_to_file(job, source, write, open_engine, report)


def _check_size(job: Job, source: Source, report: Report) -> None:
    """Refuse a picture that is too large, before it is recognised or drawn."""
    output_grid(source, job.enlarge)
    style, (across, down) = job.request.style, squaring(source.aspect)
    needed = (source.width * across * source.height * down / MOST_PIXELS) ** 0.5
    is_auto = style.boldness == "auto"
    boldness = max(1, 1 / job.enlarge) if is_auto else float(style.boldness)
    if is_auto and boldness < needed:
        measured = job.like or survey(source, Mosaic.of(source), report)
        if not (measured.tone.artwork or style.treatment == "map"):
            wanted = measured.on(source.ground.metres, source.aspect).boldness
            boldness = max(boldness, wanted, source.least_boldness)
    if boldness < needed:
        raise SourceError(
            f"A designer's file holds at most {MOST_PIXELS / 1e6:g} million drawn pixels, and "
            f"this would have {MOST_PIXELS * (needed / boldness) ** 2 / 1e6:,.1f} million. Choose "
            f"a smaller area or larger pixels, or a boldness of {math.ceil(10 * needed) / 10:g}."
        )
