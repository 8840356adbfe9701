"""Which of a job's layers are guides, as plain data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...stylize.engines.registry import recogniser_of, underpainting
from ...stylize.guides.roles import CORRECTIONS, checked_role
from ...stylize.styles import InkStyle, Style


@dataclass(frozen=True)
class LayerRole:
    """A layer, by its id, and one of `LAYER_ROLES`."""

    layer: str
    role: str
    guessed: bool = False


@dataclass(frozen=True)
class Guidance:
    """The same for every style, so that a recipe's style can be changed."""

    roles: tuple[LayerRole, ...] = ()
    on_top: tuple[str, ...] = ()
    """Layers with no role that the guides' things would hide. They are drawn crisp instead."""
    has_imagery: bool = True
    """Whether any layer is a picture to draw the guides on: a photo, a basemap or a choropleth."""
    required: bool = False
    """Whether even a style that draws only what the pixels show must take the guides, as
    they were asked for by name."""

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Guidance:
        roles = (LayerRole(**{**r, "role": checked_role(r["role"])}) for r in data["roles"])
        return cls(**{**data, "roles": tuple(roles), "on_top": tuple(data["on_top"])})

    def applies_to(self, style: Style) -> bool:
        """If not, the style gets every layer in its own symbology."""
        if not self.roles or style.treatment == "map":
            return False
        if self.required or not self.has_imagery or recogniser_of(style):
            return True
        # Touch-ups last through a change of style, as far as a style can draw them.
        touched_up = any(role.role == CORRECTIONS for role in self.roles)
        return touched_up and isinstance(underpainting(style) or style, InkStyle)

    def role_of(self, layer: str) -> LayerRole | None:
        return next((role for role in self.roles if role.layer == layer), None)
