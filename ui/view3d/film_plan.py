"""What the user asks of a film. The project keeps it, so that its path and its job outlast QGIS."""

from __future__ import annotations

import json
import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from qgis.core import QgsProject

from ...mapping.i18n import tr
from ...stylize.errors import SourceError
from ...stylize.film.flight import Flight, Pose, orbit, path

FORMAT = 1
ENTRY = "geotoon", "film"


@dataclass(frozen=True)
class FilmPlan:
    """Poses are in `crs`."""

    crs: str = ""
    orbit: Pose | None = None
    """Where an orbit starts. With none, the film follows the stops."""
    stops: tuple[Pose, ...] = ()
    seconds: float = 12.0
    rate: int = 25
    size: tuple[int, int] = (1280, 720)
    output: str = ""
    style: dict[str, Any] = field(default_factory=dict)
    """With none, the scene is filmed as it is."""

    def flight(self) -> Flight:
        frames = max(round(self.seconds * self.rate), 2)
        return orbit(self.orbit, frames) if self.orbit else path(self.stops, frames)

    def keep_in(self, project: QgsProject) -> None:
        project.writeEntry(*ENTRY, json.dumps({"format": FORMAT, **asdict(self)}))

    @classmethod
    def of(cls, project: QgsProject) -> FilmPlan:
        text, found = project.readEntry(*ENTRY)
        return cls.from_json(text) if found else cls()

    @classmethod
    def from_json(cls, text: str) -> FilmPlan:
        try:
            data = json.loads(text)
            if data.pop("format") != FORMAT:
                raise SourceError(tr("This project's film is from a newer GeoToon; upgrade it."))
            plan = cls(**data)
            width, height = map(int, data["size"])
            return replace(
                plan,
                orbit=_pose(data["orbit"]) if data["orbit"] else None,
                stops=tuple(map(_pose, data["stops"])),
                seconds=float(plan.seconds),
                rate=int(plan.rate),
                size=(width, height),
                output=str(plan.output),
            )
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise SourceError(tr("The film settings in this project are damaged.")) from error


def _pose(data: dict[str, Any]) -> Pose:
    x, y, z, distance, pitch, yaw = numbers = [
        *map(float, (*data["target"], data["distance"], data["pitch"], data["yaw"]))
    ]
    if not all(map(math.isfinite, numbers)) or distance <= 0:
        raise ValueError("a number is out of range")
    return Pose((x, y, z), distance, pitch, yaw)
