"""The illustrator's colours, and how a style's own manner changes them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...analysis.tone import Tone
from ...raster.planes import Floats
from ...styles import InkStyle
from ...styles.role_colours import USUAL, given_colours
from ..ink.colour import from_hex, from_rgb, to_rgb
from ..ink.finish import tinted_ink
from ..ink.grade import towards_greens, vividness
from ..ink.palette import nearest_colours

USUAL_BRIGHTNESS = 0.6
STYLE_GREENS = 0.3
"""How far plants take the style's own greens."""

SHADE = np.array([0.7, 0.71, 0.84])
"""What is left of each band out of the sun."""

SUNLIGHT = np.array([1.0, 0.99, 0.94])
LINE_WIDTH = 3.4
"""Of a thing's outline, in drawn pixels, at the most `outline`."""


def rgb(*codes: str) -> np.ndarray:
    """Colours as rows of RGB."""
    return from_hex(codes).T.astype(np.float64)


def lit(colours: np.ndarray, share: np.ndarray | float) -> np.ndarray:
    """Rows of RGB in more sun, or in shade where the share is negative."""
    share = np.asarray(share)[..., None]
    sun, shade = share.clip(0), -share.clip(None, 0)
    return colours + sun * (SUNLIGHT - colours) * (0.3 + colours) + shade * (SHADE - 1) * colours


def working(colour: np.ndarray) -> Floats:
    """One RGB colour in the working space, ready to be mixed with planes."""
    return from_rgb(colour.astype(np.float32))[:, None, None]


class Paints:
    """Mixes colours for one style, and one job's tone."""

    def __init__(self, style: InkStyle, tone: Tone) -> None:
        self._style, self._tone = style, tone
        self.line = LINE_WIDTH * style.outline
        self.given = {role: rgb(*codes) for role, codes in given_colours(style).items()}
        """The colours that the user has fixed, by role."""
        self.medium = style
        """What is applied to the finished picture. Grain or a tint would change a fixed colour."""
        self._tint = np.ones(3)
        if self.given and not style.wash:
            self.medium = replace(style, grain=0.0, paper="#ffffff")
            self._tint = rgb(style.paper)[0]

    def in_style(self, colours: np.ndarray) -> np.ndarray:
        """Rows of RGB as the style would paint them."""
        planes = self._graded(from_rgb(colours.T.astype(np.float32)))
        if self._style.palette:
            planes = nearest_colours(planes, self._style.palette, self._style.palette_snap)
        return to_rgb(planes).T * self._tint

    def colour(self, code: str = "", role: str = "") -> np.ndarray:
        """The user's colour for a role. Failing that, a code or the role's own, in the style."""
        if role in self.given:
            return self.given[role][0]
        if role and self._style.palette:
            # The palette has nothing that suits the role.
            return rgb(code or USUAL[role][0])[0]
        return self.in_style(rgb(code or USUAL[role][0]))[0]

    def fixes(self, role: str) -> bool:
        """Whether a role's colour comes from the user or a palette, and so is not to be varied."""
        return role in self.given or bool(self._style.palette)

    def shade_of(self, role: str, code: str, light: float) -> np.ndarray:
        """A code in the style or, if the role's colour is not the style's, that in other light."""
        return lit(self.colour(role=role), light) if self.fixes(role) else self.colour(code)

    def ink(self, under: np.ndarray) -> np.ndarray:
        """The outline of things of these colours, as RGBA."""
        line = tinted_ink(under, rgb(self._style.ink)[0], self._style)
        return np.column_stack([line, np.full(len(line), self._style.ink_opacity)])

    def as_seen(self, *bands: np.ndarray) -> Floats:
        """Colours of the photo, with the job's tone, in the working space."""
        toned = [
            curve[band.round().astype(np.intp)] for curve, band in zip(self._tone.curves(), bands)
        ]
        seen = from_rgb(np.array(toned, np.float32) / 255)
        seen[1:] *= self._tone.saturation
        return seen

    def _graded(self, colours: Floats) -> Floats:
        light = colours[0]
        light = light + 1.8 * (self._style.brightness - USUAL_BRIGHTNESS) * light * (1 - light)
        hue = towards_greens(colours, self._style, STYLE_GREENS)
        return np.concatenate([light[None], hue * vividness(self._style)])
