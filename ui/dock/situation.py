"""Which keys of a style make a difference to the job in hand."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...mapping.render.guidance import Guidance
from ...stylize.engines.registry import is_drawn_as_map, recogniser_of
from ...stylize.styles import DiffusionStyle, Style
from ...stylize.styles.role_colours import USUAL


@dataclass(frozen=True)
class Situation:
    """What is known of the layers that a style would draw."""

    guidance: Guidance = field(default_factory=Guidance)
    artwork: bool = False
    in_3d: bool = False

    def has_imagery_for(self, style: Style) -> bool:
        return self.guidance.has_imagery or not self.guidance.applies_to(style)

    def is_affected_by(self, key: str, style: Style) -> bool:
        guided, imagery = self.guidance.applies_to(style), self.has_imagery_for(style)
        artwork = is_drawn_as_map(style, self.artwork)
        photo = imagery and not artwork
        if isinstance(style, DiffusionStyle) and key not in ("boldness", "treatment"):
            # The ink engine draws flat artwork in its place.
            return (photo or not imagery) and _affects_diffusion(key, style)
        scene = guided or (photo and bool(recogniser_of(style)))
        oblique = self.in_3d or getattr(style, "view", "") == "oblique"
        things = scene and not (photo and oblique)
        # Over a basemap, a recogniser is what turns the roles on.
        has_roles = bool(self.guidance.roles) and style.treatment != "map"
        return {
            **dict.fromkeys(USUAL, scene),
            "detail": imagery,
            "shading": photo,
            "foliage": photo and not things,
            "hatching": guided or not artwork,
            "shadow": things or artwork,
            "recogniser": photo or (imagery and has_roles),
            "view": photo and scene and not self.in_3d,
            "rise": things,
            "labels": guided,
            "highlight": guided,
        }.get(key, True)


def _affects_diffusion(key: str, style: DiffusionStyle) -> bool:
    takes_few_steps = style.preset == "fast" and style.few_step_lora is not None
    is_guided = not takes_few_steps or style.few_step_guidance > 1
    strength = bool(style.loras) or (is_guided and style.guidance > 1)
    return {"guidance": is_guided, "strength": strength}.get(key, True)
