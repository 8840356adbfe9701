"""Which keys of a style make a difference to the job in hand."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...mapping.render.guidance import Guidance
from ...stylize.engines.registry import recogniser_of
from ...stylize.styles import Style
from ...stylize.styles.role_colours import USUAL


@dataclass(frozen=True)
class Situation:
    """What is known of the layers that a style would draw."""

    guidance: Guidance = field(default_factory=Guidance)
    artwork: bool = False

    def has_imagery_for(self, style: Style) -> bool:
        return self.guidance.has_imagery or not self.guidance.applies_to(style)

    def is_affected_by(self, key: str, style: Style) -> bool:
        guided, imagery = self.guidance.applies_to(style), self.has_imagery_for(style)
        artwork = self.artwork if style.treatment == "auto" else style.treatment == "map"
        photo = imagery and not artwork
        scene = guided or (photo and bool(recogniser_of(style)))
        things = scene and (not photo or getattr(style, "view", "") != "oblique")
        return {
            **dict.fromkeys(USUAL, scene),
            "detail": imagery,
            "shading": photo,
            "foliage": photo and not things,
            "shadow": things or artwork,
            "recogniser": imagery,
            "view": photo and scene,
            "rise": things,
            "labels": guided,
            "highlight": guided,
        }.get(key, True)
