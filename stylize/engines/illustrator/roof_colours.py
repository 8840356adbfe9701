"""Chooses the colour of each roof: the user's, one that recalls the photo's, or any that suits."""

from __future__ import annotations

import numpy as np

from ...analysis.scene import Buildings, Look, chance
from ...guides.tags import Kind
from ...raster.planes import norm, ramp, unit
from ...styles.role_colours import USUAL
from ..ink.colour import from_rgb, to_rgb
from .paints import Paints, rgb

GREY_ROOFS = rgb(
    *("#6479b0", "#7497cc", "#559aa6", "#8a7ca8", "#b0775c", "#b8665c"),
    *("#8fb2de", "#7fbcb0", "#c795a6", "#d9a672", "#a3aec6", "#db9078"),
    *("#f4d392", "#d5e2ee", "#f0b9a0", "#f8f6f2"),
)
"""A grey roof takes the one that is nearest to its own faint tint."""

TINT_GAIN, TINT_CHANCE = 2.4, 0.17
COLOURED, LEAST_CHROMA = 0.085, 0.24
"""The chroma from which a roof keeps its own hue, and how strong that then is at least."""

WARMTH = np.array([[0.03], [0.06]])
"""Most roofs look blue from the air, as they mirror the sky."""

TERRACOTTA = 0.3
"""How far browns are turned towards red."""

TILES = rgb(*USUAL["roofs"])
SHEDS = rgb("#b9c4d6", "#cfc6bb", "#a9c4c2")
LANDMARKS = rgb("#6fb7a2", "#62a8a8")

FIRST_FAVOURED = 1.7
"""A town is mostly of the first colours in its list."""


def roof_colours(buildings: Buildings, paints: Paints) -> tuple[np.ndarray, np.ndarray]:
    """Rows of RGB, and whether each is one that the user gave."""
    whim = chance(buildings.seed, 1) ** FIRST_FAVOURED
    seen, given = np.isin(buildings.look, (Look.SEEN, Look.NOTED)), buildings.look == Look.GIVEN

    def any_of(colours: np.ndarray) -> np.ndarray:
        return colours[(whim * len(colours)).astype(int)]

    kinds = [seen, buildings.kind == Kind.LANDMARK, buildings.kind == Kind.FLAT_ROOF]
    choices = [_recalled(buildings, paints), any_of(LANDMARKS), any_of(SHEDS)]
    colours = np.select([kind[:, None] for kind in kinds], choices, any_of(TILES))
    if (own := paints.given.get("roofs")) is None:
        colours = paints.in_style(colours)
    else:
        colours = np.where(seen[:, None], _nearest(own, from_rgb(colours.T)), any_of(own))
    colours[given] = np.column_stack(buildings[:3])[given] / 255
    return colours, given | (own is not None)


def _nearest(choices: np.ndarray, colours: np.ndarray) -> np.ndarray:
    apart = from_rgb(choices.T)[:, None] - colours[..., None]
    return choices[(2.5 * apart[0] ** 2 + apart[1] ** 2 + apart[2] ** 2).argmin(1)]


def _recalled(buildings: Buildings, paints: Paints) -> np.ndarray:
    """Real colours are made stronger and lighter, and greys are given one."""
    seen = paints.as_seen(*buildings[:3])
    light, hue, chroma = 0.33 + 0.62 * seen[0], seen[1:], norm(seen[1:])
    whim = np.stack([chance(buildings.seed, salt) - 0.5 for salt in (1, 2)])
    tint = TINT_GAIN * hue + 2 * TINT_CHANCE * whim * ((0.7,), (1,)) + WARMTH
    grey = _nearest(GREY_ROOFS, np.vstack([light, tint]))
    # Pale tiles would be lost against the yards, so warm colours have a lower ceiling.
    light = light - 0.55 * ramp(hue[0], 0.03, 0.12) * (light - 0.54).clip(0)
    hue = hue + np.array([[TERRACOTTA], [0]]) * np.minimum(hue[0], hue[1]).clip(0)
    own = to_rgb(np.vstack([light, unit(hue) * (LEAST_CHROMA + 0.8 * chroma.clip(0, 0.4))])).T
    return np.where((chroma > COLOURED)[:, None], own, grey)
