"""The cartoon of one shot."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..analysis.measurements import Measurements
from ..analysis.tone import measure_tone
from ..array_types import NDArray
from ..engines.contract import EngineOpener, EngineRequest
from ..engines.registry import abilities, recogniser_of
from ..errors import SourceError
from ..pipeline.loop import Drawing, draw_in_memory
from ..pipeline.provenance import provenance
from ..pipeline.source import ArraySource
from ..progress import Report
from ..raster.pixels import Pixels, with_alpha
from ..raster.planes import TINY, Floats, blur, extreme, mix, ramp
from ..styles import InkStyle, Style
from .shot import Shot
from .sky import HAZE, before_tone, haze, under_sky

LEAST_IMAGERY, MOST_BLACK = 0.05, 0.25
"""The share of a scene from which a tone is taken, and the most haze that it removes."""

LEAST_LAND = 0.01
"""With less of a shot than this on land, there is nothing to recognise."""

SILHOUETTE, STEP = 0.6, (0.01, 0.025)
"""How much a silhouette is darkened, so that ink finds it between two things of one colour, and
the shares of its distance at which a step begins to be one, and surely is."""

WALL = 0.2, 0.45
"""How far a surface faces up, at the most for a wall and at the least for a slope."""

FAR = 0.4, 0.65
"""The haze in which recognition begins to fail, and that in which it is of no use."""


def measure_shots(shots: Sequence[Shot]) -> Measurements:
    """One tone for the imagery in some shots. Stretching flat paint would turn its shade black."""
    if not (scene := sum(np.count_nonzero(shot.pixels[..., 3]) for shot in shots)):
        raise SourceError(
            "The 3D view shows nothing; tilt the camera from GeoToon's menu, or zoom out."
        )
    imagery = [pixels for shot in shots if (pixels := _imagery(shot.pixels))[..., 3].any()]
    if sum(np.count_nonzero(pixels[..., 3]) for pixels in imagery) < LEAST_IMAGERY * scene:
        return Measurements()
    # A street map on the terrain is no flat artwork here, nor a near wall a magnified picture.
    tone = measure_tone(imagery)
    return Measurements(replace(tone, artwork=False, block=1.0, black=min(tone.black, MOST_BLACK)))


def _imagery(pixels: Pixels) -> Pixels:
    """Transparent in and around all that has one flat colour."""
    packed = np.ascontiguousarray(pixels).view(np.uint32)[..., 0]
    flat = extreme(packed, 1) == extreme(packed, 1, np.minimum)
    return with_alpha(pixels, pixels[..., 3] * ~extreme(flat, 3))


@dataclass(frozen=True)
class ShotArtist:
    """Draws shots under a sky, all in one tone."""

    request: EngineRequest
    open_engine: EngineOpener
    measured: Measurements
    density: float = 1.0
    """Lines are this many times bolder, as they are on a dense screen."""
    credit: str = ""

    def draw(self, shot: Shot, report: Report) -> tuple[Pixels, dict[str, str]]:
        """The cartoon as RGBA, and its provenance."""
        style, air = self.request.style, np.array(HAZE, np.float32)
        if isinstance(style, InkStyle):
            ink = style.but(recogniser="none")
            cartoon, tags = self._in_ink(shot, ink, report)
            patch = with_alpha(np.full((16, 16, 3), before_tone(self.measured.tone, HAZE)))
            air = self._draw(patch, ink, report)[0][..., :3].mean((0, 1), np.float32)
        else:
            cartoon, tags = self._draw(under_sky(shot), style, report)
        # A palette's fills hold exactly its colours.
        if not getattr(style, "palette", ()):
            _mix(cartoon, air, haze(shot))
        return cartoon, tags

    def _in_ink(self, shot: Shot, ink: Style, report: Report) -> tuple[Pixels, dict[str, str]]:
        """A recogniser sees only the land: it takes a sky for the sea, and a wall for a field."""
        style, picture = self.request.style, under_sky(shot, self.measured.tone).copy()
        _mix(picture, np.zeros(3, np.float32), SILHOUETTE * _silhouettes(shot, self.density))
        cartoon, tags = self._draw(picture, ink, report)
        if recogniser_of(style) and (land := _land(shot)).mean() >= LEAST_LAND:
            alone = with_alpha(picture, (land > 0) * np.uint8(255))
            recoloured, tags = self._draw(alone, style, report)
            _mix(
                cartoon, recoloured, blur(extreme(land, round(2 * self.density), np.minimum), 1, 1)
            )
        return cartoon, tags

    def _draw(self, pixels: Pixels, style: Style, report: Report) -> tuple[Pixels, dict[str, str]]:
        if hasattr(style, "view"):
            style = style.but(view="oblique")
        if abilities(style).scalable and self.density > 1:
            boldness = 1 if style.boldness == "auto" else float(style.boldness)
            style = style.but(boldness=boldness * self.density)
        source = ArraySource(pixels)
        source.attribution = self.credit
        request = replace(self.request, style=style)
        drawing = Drawing(source, request, self.open_engine, report, self.measured)
        return draw_in_memory(drawing), provenance(drawing)


def with_sky_and_haze(shot: Shot) -> Pixels:
    """RGB with only a sky and haze added, for a scene that is a cartoon already."""
    picture = under_sky(shot)[..., :3].copy()
    _mix(picture, np.array(HAZE, np.float32), haze(shot))
    return picture


def _mix(pixels: Pixels, other: NDArray[Any], share: Floats) -> None:
    for band in range(3):
        plane = pixels[..., band].astype(np.float32)
        pixels[..., band] = mix(plane, other[..., band], share) + 0.5


def _silhouettes(shot: Shot, density: float) -> Floats:
    """The rim of whatever stands clear of what is behind it."""
    nearness, reach = shot.depth.nearness, round(density)
    nearest, farthest = (extreme(nearness, reach, pick) for pick in (np.maximum, np.minimum))
    # A plane falls as far to one side of a pixel as it rises to the other.
    drop = (nearness - farthest) - 2 * (nearest - nearness)
    return blur(ramp(drop / np.maximum(nearness, np.float32(TINY)), *STEP), 1, 1)


def _land(shot: Shot) -> Floats:
    """How far each pixel shows imagery that lies about level, and is near enough to make out."""
    level = ramp(blur(shot.facing_up(), 1, 1, 2, 2), *WALL)
    imagery = (shot.pixels[..., 3] == 255) & (shot.depth.nearness > 0) & ~shot.is_bare
    return level * ramp(haze(shot), *FAR[::-1]) * imagery
