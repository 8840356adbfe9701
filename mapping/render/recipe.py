"""All that decides a cartoon of a map, as plain data."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, replace
from typing import Any

from ...stylize.analysis.measurements import Measurements
from ...stylize.engines.registry import IMAGERY, Contents, style_that_runs
from ...stylize.errors import SourceError
from ...stylize.styles import InkStyle, Style, style_from_dict
from ..i18n import tr
from .frame import Frame
from .guidance import Guidance

FORMAT = 3
"""Format 2 lacks the fields from `guidance` on. Format 1 lacks those from `period_includes_end`
on, and the frame's `squeeze`."""


class NewerRecipeError(SourceError):
    """A later version of GeoToon wrote the recipe."""


@dataclass(frozen=True)
class Recipe:
    """Layers are named by their ids, topmost first."""

    title: str
    style: Style
    frame: Frame
    layers: tuple[str, ...]
    crisp: tuple[str, ...] = ()
    """Those of `layers` that are drawn over the cartoon, not through the engine."""
    labels: bool = True
    theme: str = ""
    mask: str = ""
    """A polygon in the frame's CRS, as WKT. The result is transparent outside it."""
    dpi: float = 96.0
    background: str = "#ffffff"
    period: tuple[str, ...] = ()
    """The start and end of the time that the map shows, if it is temporal."""
    period_includes_end: bool = False
    heights: tuple[float, ...] = ()
    """The lowest and highest elevation that the map shows, if it is filtered."""
    scale: float | None = 0.0
    """Where the layers' scale limits are judged: 0 for the frame's own scale, None for nowhere."""
    bands: tuple[int, ...] = ()
    """With these, or for a `bare_file`, rasters are read as the command line reads them."""
    bare_file: bool = False
    nodata: str = ""
    """A number, or "none", in place of what the rasters declare or show."""
    like: str = ""
    """What was measured for the cartoon that this one matches, as that one's tag holds it."""
    guidance: Guidance | None = None
    """None if the layers are not to be given roles, now or when this is drawn again."""
    least_boldness: float = 1.0
    """Of "auto", for pixels that are finer than a screen's."""

    @property
    def guided(self) -> bool:
        return self.guidance is not None and self.guidance.applies_to(self.style)

    @property
    def contents(self) -> Contents:
        return Contents(self.guidance.has_imagery, True) if self.guided else IMAGERY  # type: ignore[union-attr]

    @property
    def running_style(self) -> Style:
        """The style as it will run, unless the imagery turns out to be flat artwork."""
        return style_that_runs(self.style, False, self.contents)[0]

    @property
    def as_shown(self) -> Recipe:
        """For a source that reads the map in its own symbology, guides included."""
        return replace(self, style=InkStyle(treatment="map"))

    @property
    def to_match(self) -> Measurements | None:
        """The measurements in `like`."""
        return Measurements.from_json(self.like, tr("The cartoon to match")) if self.like else None

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self), "style": self.style.to_dict()})

    @classmethod
    def from_json(cls, text: str) -> Recipe:
        try:
            data: dict[str, Any] = json.loads(text)
            if data.pop("format") > FORMAT:
                raise NewerRecipeError(
                    tr("This recipe is from a newer GeoToon; upgrade the plugin.")
                )
            data.update({k: tuple(value) for k, value in data.items() if isinstance(value, list)})
            data.update(style=style_from_dict(data["style"]), frame=Frame(**data["frame"]))
            if data.get("guidance") is not None:
                data["guidance"] = Guidance.from_dict(data["guidance"])
            return cls(**data)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise SourceError(tr("This recipe is damaged.")) from error
