"""All that is measured for a whole job. A result keeps it, so that another can match it."""

from __future__ import annotations

import json
import math
from dataclasses import asdict, dataclass, field, replace

from ..errors import SourceError
from .artwork_detection import Samples
from .magnification import magnification
from .tone import Tone, measure_tone
from .value_range import ValueRange

TAG = "GEOTOON_MEASUREMENTS"
FORMAT = 1

CARTOON_METRES = 0.2
"""Drawn on finer pixels than this, a roof is a mass of tiles and a tree a mass of leaves."""

LEAST_BOLDNESS, MOST_BOLDNESS = 1.7, 16.0
LEAST_SIDE = 192
"""The fewest pixels that the longer side of a picture is reduced to for its pixel size."""

SAME_SIZE = 0.05
"""Pixels on one grid differ on the ground by up to this share, from one latitude to the next."""


@dataclass(frozen=True)
class Measurements:
    """Plain numbers. Sizes are those of the source's pixels."""

    tone: Tone = field(default_factory=Tone)
    metres: float = 0.0
    aspect: float = 1.0
    magnification: float = 1.0
    """How many pixels span one of the imagery's own."""
    boldness: float = 1.0
    """The value of "auto"."""
    value_range: ValueRange = ()
    """Empty unless the source was stretched."""

    def on(self, metres: float, aspect: float) -> Measurements:
        """For another picture: the same if its pixels are, or else as bold on the ground."""
        ratio = self.metres / metres if self.metres and metres else 1.0
        if abs(ratio - 1) < SAME_SIZE and abs(aspect / self.aspect - 1) < SAME_SIZE:
            return self if bool(metres) == bool(self.metres) else replace(self, metres=metres)
        bold = min(max(self.boldness * ratio, 1), MOST_BOLDNESS)
        tone = replace(self.tone, block=1.0)
        return Measurements(tone, metres, aspect, boldness=bold, value_range=self.value_range)

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)})

    @classmethod
    def from_json(cls, text: str | None, name: object) -> Measurements:
        """Read the tag of the result that is called `name`."""
        if not text:
            raise SourceError(
                f"{name} does not record what was measured for it. Match a GeoTIFF or PNG that "
                "GeoToon 0.2 or later has drawn."
            )
        try:
            data = json.loads(text)
            if data.pop("format") != FORMAT:
                raise SourceError(f"{name} is from a newer GeoToon; upgrade to match it.")
            tone, value_range = Tone(**data.pop("tone")), tuple(data.pop("value_range", ()))
            found = cls(tone, value_range=value_range, **data)
            sizes = found.aspect, found.magnification, found.boldness, tone.block
            numbers = *asdict(tone).values(), found.metres, *sizes, *value_range
            least = min(*sizes, tone.gamma, tone.white - tone.black)
            if not all(map(math.isfinite, numbers)) or least <= 0 or found.metres < 0:
                raise ValueError("a number is out of range")
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise SourceError(f"The measurements in {name} are damaged.") from error
        return found


def measure(samples: Samples, metres: float, aspect: float, side: int) -> Measurements:
    """Measure RGBA tiles that are spread over a job, whose longer side has `side` pixels."""
    tone = measure_tone(samples)
    if tone.artwork:
        return Measurements(tone, metres, aspect)
    magnified = min(max(tone.block, magnification(samples)), MOST_BOLDNESS)
    for_scale = min(CARTOON_METRES / metres, side / LEAST_SIDE) if metres else 1.0
    boldness = min(max(magnified, for_scale), MOST_BOLDNESS)
    return Measurements(tone, metres, aspect, _in_steps(magnified), _in_steps(boldness))


def unmeasured(metres: float, aspect: float) -> Measurements:
    """For a map that has no imagery."""
    boldness = _in_steps(min(CARTOON_METRES / metres, MOST_BOLDNESS)) if metres else 1.0
    return Measurements(Tone(), metres, aspect, boldness=boldness)


def _in_steps(size: float) -> float:
    """A little bolder is not worth resampling for."""
    return round(size * 4) / 4 if size >= LEAST_BOLDNESS else 1.0
