"""The cartoon of one shot."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..analysis.measurements import Measurements, measure
from ..engines.contract import EngineOpener, EngineRequest
from ..engines.registry import abilities
from ..errors import SourceError
from ..pipeline.loop import Drawing
from ..pipeline.source import ArraySource
from ..progress import Report
from ..raster.pixels import Pixels
from .shot import Shot


def measure_shots(shots: Sequence[Shot]) -> Measurements:
    """One tone for some shots, in which the sky has no say."""
    seen = [shot.pixels for shot in shots if shot.pixels[..., 3].any()]
    if not seen:
        raise SourceError(
            "The 3D view shows nothing; tilt the camera from GeoToon's menu, or zoom out."
        )
    tone = measure(seen, 0.0, 1.0, max(seen[0].shape)).tone
    # Untextured walls would pass for flat artwork, and a near wall for a magnified picture.
    return Measurements(replace(tone, artwork=False, block=1.0))


def drawing_of(
    pixels: Pixels,
    measured: Measurements,
    request: EngineRequest,
    open_engine: EngineOpener,
    report: Report,
    density: float = 1.0,
    credit: str = "",
) -> Drawing:
    """Draws part or all of a shot under its sky. `density` makes lines that many times bolder."""
    style = request.style
    if hasattr(style, "view"):
        style = style.but(view="oblique")
    if abilities(style).scalable and density > 1:
        style = style.but(boldness=density * (1 if style.boldness == "auto" else style.boldness))
    source = ArraySource(pixels)
    source.attribution = credit
    return Drawing(source, replace(request, style=style), open_engine, report, measured)
