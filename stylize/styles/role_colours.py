"""The colours of water, trees and the other roles: the user's, or a palette's that suit them."""

from __future__ import annotations

import colorsys
from typing import NamedTuple

from .ink import InkStyle

USUAL = {
    "water": ("#55b4e4",),
    "trees": ("#58a94c",),
    "grass": ("#a2d366",),
    "ground": ("#e9dcc2",),
    "roads": ("#a8a3af",),
    "roofs": ("#de7454", "#e9976a", "#cb6659", "#7f9cc6", "#e8bb6c", "#b98a6e", "#a48bb0"),
}
"""In the order in which the roles choose from a palette."""

PLAIN_STREET = "#fffdf6"
"""On a flat map with no imagery, streets are not asphalt."""

GREENS, BLUES = (62, 172), (172, 255)
"""In degrees of hue."""

COLOURED = 0.07


class _Colour(NamedTuple):
    hue: float
    light: float
    chroma: float

    @classmethod
    def of(cls, code: str) -> _Colour:
        bands = [band / 255 for band in bytes.fromhex(code[1:])]
        light = colorsys.rgb_to_yiq(*bands)[0]
        return cls(360 * colorsys.rgb_to_hsv(*bands)[0], light, max(bands) - min(bands))

    def has_hue(self, hues: tuple[float, float]) -> bool:
        return self.chroma > COLOURED and hues[0] <= self.hue < hues[1]

    def suits(self, role: str) -> bool:
        green, blue = self.has_hue(GREENS), self.has_hue(BLUES)
        return {
            "water": blue,
            "trees": green and self.light < 0.72,
            "grass": green,
            "ground": self.light > 0.7 and (self.chroma < 0.15 or not (green or blue)),
            "roads": self.light > 0.4 and (self.chroma < 0.2 or not (green or blue)),
            "roofs": not green and 0.2 < self.light < 0.82,
        }[role]

    def apart(self, other: _Colour) -> float:
        turn = abs((self.hue - other.hue + 180) % 360 - 180) / 180
        light, chroma = abs(self.light - other.light), abs(self.chroma - other.chroma)
        return light + 0.5 * chroma + turn * self.chroma


def given_colours(style: InkStyle) -> dict[str, tuple[str, ...]]:
    """The roles whose colours are fixed. A palette with no green leaves the trees out."""
    keys = {role: getattr(style, role) for role in USUAL}
    given = {role: (key,) if isinstance(key, str) else key for role, key in keys.items() if key}
    for role in (role for role in USUAL if role not in given):
        taken = {code for codes in given.values() for code in codes}
        suited = (code for code in style.palette if _Colour.of(code).suits(role))
        free, usual = [code for code in suited if code not in taken], _Colour.of(USUAL[role][0])
        if role == "roofs":
            free = sorted(free, key=lambda code: -_Colour.of(code).chroma)[: len(USUAL[role])]
        elif free:
            free = [min(free, key=lambda code: _Colour.of(code).apart(usual))]
        if free:
            given[role] = tuple(free)
    return given


def role_colours(style: InkStyle, imagery: bool = True) -> dict[str, tuple[str, ...]]:
    """The colours in force, for swatches. Only roofs have more than one."""
    roads = USUAL["roads"] if imagery or style.rise or style.palette else (PLAIN_STREET,)
    return {**USUAL, "roads": roads, **given_colours(style)}
