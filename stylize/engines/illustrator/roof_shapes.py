"""Draws buildings: walls, a lit and a shaded slope, ridges, tiles and chimneys."""

from __future__ import annotations

import numpy as np

from ...analysis.scene import Roofs, chance
from ...raster.planes import norm, ramp, unit
from ..ink.colour import from_rgb, to_rgb
from .paints import Paints, lit, rgb
from .shapes import LINE, SQUARE, SUN, Sheet, faded, lines, polygon, turned

GREY_ROOFS = rgb(
    *("#55699f", "#6b8cc2", "#4a8a99", "#86669a", "#a06c55", "#626a88"),
    *("#86aad8", "#79b5ad", "#b392b6", "#cf9f76", "#9aa6c0"),
    *("#f6efdc", "#dfe8ee", "#ecd9c0", "#ffffff"),
)
"""A grey roof takes the one that is nearest to its own faint tint."""

TINT_GAIN, TINT_CHANCE = 2.6, 0.13
COLOURED, LEAST_CHROMA = 0.085, 0.24
"""The chroma from which a roof keeps its own hue, and how strong that then is at least."""

TERRACOTTA = 0.35
"""How far browns are turned towards red."""

WALL, WINDOW = rgb("#f7e7c6", "#55688c")

WALL_METRES, WALL_PIXELS = 1.5, (1.2, 9.0)
SHADOW = 1.9
"""The length of a building's shadow, in the heights of its wall."""

FLAT_METRES = 9.5
"""A wing with more than this half width has a flat roof."""

DETAIL_PIXELS = 7.0
"""A wing with less than this half width has no room for tiles or a chimney."""

WINDOW_PIXELS, COURSE_PIXELS = 3.2, 4.2
SKYLIGHT, SKYLIGHT_SPACING = (1.1, 2.2), 7
"""In metres, and all halved."""

CHIMNEY_SHADOW = np.array([0.1, 0.08, 0.25, 0.3])
HIPPED, CHIMNEYS = 0.5, 0.6
SLOPE = polygon([(-1, 0), (1, 0), (1, 1), (-1, 1)])
HIP = polygon([(0, 0), (1, -1), (1, 1)])
HIP_RIDGES = lines([(1, -1), (0, 0), (1, 1)])
COURSES = np.array(
    [lines(*([(-1, y), (1, y)] for y in np.arange(1, rows) / rows)) for rows in range(2, 8)], object
)


class Buildings:
    """The shapes of some roofs. Each wing lies above the narrower ones."""

    def __init__(self, roofs: Roofs, paints: Paints, metres: float, depth: float) -> None:
        self._roofs, self._paints, self._metres, self._wall_depth = roofs, paints, metres, depth
        self._depth = depth + 1 + roofs.half_width + roofs.half_length / 100
        self._height = np.minimum(
            np.clip(WALL_METRES / metres, *WALL_PIXELS), 0.6 * roofs.half_width
        )
        self._down = self._height[:, None] * (0, 1)
        # Roof and walls together are centred where the building stands.
        self._middle = np.column_stack([roofs.x, roofs.y]) - self._down / 2
        self._axes = self._inset(0)
        self._colour = paints.in_style(_colours(roofs, paints))
        self._ink, self._line = (
            paints.ink(self._colour),
            paints.line * ramp(roofs.half_width, -6, 7),
        )
        self._flat = roofs.half_width * metres > FLAT_METRES
        self._detailed = ~self._flat & (roofs.half_width > DETAIL_PIXELS)

    def add_to(self, things: Sheet, shadows: Sheet) -> None:
        reach = -SUN * SHADOW * self._height[:, None]
        _sweep(shadows, self._middle + self._down, self._axes, reach, np.zeros(3))
        self._add_walls(things)
        self._add_slopes(things)
        self._add_decks(things)
        things.add(SQUARE, self._middle, self._axes, None, self._ink, self._line, self._depth)
        self._add_chimneys(things)

    def _inset(self, margin: float) -> np.ndarray:
        roofs = self._roofs
        return turned(roofs.angle, roofs.half_length - margin, roofs.half_width - margin)

    def _add_walls(self, things: Sheet) -> None:
        """The two walls that face the reader, with a row of windows where there is room."""
        wall, window = self._paints.in_style(np.stack([WALL, WINDOW]))
        axes, down, height, depth = self._axes, self._down, self._height, self._wall_depth
        for side in (0, 1):
            out = axes[:, side] * np.copysign(1, axes[:, side, 1:])
            along, place = axes[:, 1 - side], self._middle + out + down / 2
            facing, length = out / np.hypot(*out.T)[:, None], np.hypot(*along.T)
            fill = lit(wall, 0.6 * facing @ SUN + 0.25)
            things.add(
                SQUARE,
                place,
                np.stack([along, down / 2], 1),
                fill,
                self._ink,
                0.7 * self._line,
                depth,
            )
            count = (length / (1.1 * height)).astype(int) * (height * facing[:, 1] > WINDOW_PIXELS)
            wing, share = _in_a_row(count)
            pane = np.stack([along * (0.24 * height / length)[:, None], down / 5], 1)[wing]
            things.add(
                SQUARE, (place + down / 16)[wing] + along[wing] * share, pane, window, depth=depth
            )

    def _add_slopes(self, things: Sheet) -> None:
        """Two slopes with courses of tiles, a ridge and, on some, hipped ends."""
        roofs, middle, axes, colour = self._roofs, self._middle, self._axes, self._colour
        depth, line, pitched = self._depth, self._line, ~self._flat
        along, across = (
            axes[:, 0] / roofs.half_length[:, None],
            axes[:, 1] / roofs.half_width[:, None],
        )
        courses = COURSES[
            (roofs.half_width / COURSE_PIXELS - 2).astype(int).clip(0, len(COURSES) - 1)
        ]
        things.add(SQUARE, middle, axes, colour, depth=depth, where=pitched)
        for sign in (1, -1):
            slope, fill = axes * ((1,), (sign,)), _slope(colour, sign * across)
            things.add(SLOPE, middle, slope, fill, depth=depth, where=pitched)
            things.add(
                courses,
                middle,
                slope,
                None,
                faded(lit(fill, -0.9), 0.55),
                0.7,
                depth,
                self._detailed,
            )
        hipped = pitched & (chance(roofs.building, 3) < HIPPED) & (roofs.half_width > 2.5)
        hip = np.minimum(0.9 * roofs.half_width, 0.85 * roofs.half_length) * hipped
        ridge, ink = along * (roofs.half_length - hip)[:, None], self._ink * (1, 1, 1, 0.75)
        for sign in (1, -1):
            end = middle + sign * ridge, np.stack([sign * along * hip[:, None], axes[:, 1]], 1)
            things.add(HIP, *end, _slope(colour, sign * along), depth=depth, where=hipped)
            things.add(HIP_RIDGES, *end, None, ink, 0.5 * line, depth, hipped)
        things.add(
            LINE, middle, np.stack([ridge, across], 1), None, ink, 0.6 * line, depth, pitched
        )

    def _add_decks(self, things: Sheet) -> None:
        """Flat roofs: a parapet that shades the deck, and two rows of skylights."""
        roofs, middle, colour, depth, flat = (
            self._roofs,
            self._middle,
            self._colour,
            self._depth,
            self._flat,
        )
        rim, ink, line = (
            min(max(1 / self._metres, 1), 5),
            self._ink * (1, 1, 1, 0.6),
            0.5 * self._line,
        )
        deck = self._inset(1.5 * rim)
        things.add(SQUARE, middle, self._axes, lit(colour, 0.3), depth=depth, where=flat)
        things.add(SQUARE, middle, self._inset(rim), lit(colour, -0.7), ink, line, depth, flat)
        things.add(SQUARE, middle - SUN * rim / 2, deck, colour, depth=depth, where=flat)
        count = (roofs.half_length * self._metres // SKYLIGHT_SPACING).astype(int)
        wing, share = _in_a_row(count * flat * (SKYLIGHT[0] > self._metres))
        pane = turned(roofs.angle[wing], *np.divide(SKYLIGHT, self._metres))
        for row in (-0.42, 0.42):
            place = middle[wing] + deck[wing, 0] * 0.85 * share + deck[wing, 1] * row
            things.add(
                SQUARE, place, pane, lit(colour[wing], 0.45), ink[wing], line[wing], depth[wing]
            )

    def _add_chimneys(self, things: Sheet) -> None:
        roofs, axes, ink, depth = self._roofs, self._axes, self._ink, self._depth
        seed = roofs.building + np.floor(roofs.half_length)
        where = self._detailed & (chance(seed, 4) < CHIMNEYS)
        along, across = chance(seed, 5) - 0.5, np.copysign(0.42, chance(seed, 6) - 0.5)
        place = self._middle + axes[:, 0] * 0.9 * along[:, None] + axes[:, 1] * across[:, None]
        size = 1.1 + 0.075 * roofs.half_width
        stack, bricks = turned(roofs.angle, size, size), self._paints.in_style(WALL[None])
        things.add(
            SQUARE,
            place - SUN * size[:, None] * 1.3,
            stack,
            CHIMNEY_SHADOW,
            depth=depth,
            where=where,
        )
        things.add(SQUARE, place, stack, bricks, ink, 0.5 * self._paints.line, depth, where)
        things.add(SQUARE, place, stack * 0.38, ink, depth=depth, where=where)


def add_footprints(sheet: Sheet, roofs: Roofs, margin: float) -> None:
    """List the ground that the buildings claim, with a margin for a real roof's ragged edge."""
    axes = turned(roofs.angle, roofs.half_length + margin, roofs.half_width + margin)
    sheet.add(SQUARE, np.column_stack([roofs.x, roofs.y]), axes, np.zeros(3))


def _colours(roofs: Roofs, paints: Paints) -> np.ndarray:
    """Real colours are made stronger and lighter, and greys are given one."""
    seen = paints.as_seen(roofs.red, roofs.green, roofs.blue)
    light, hue, chroma = 0.24 + 0.72 * seen[0], seen[1:], norm(seen[1:])
    whim = np.stack([chance(roofs.building, salt) - 0.5 for salt in (1, 2)])
    tinted = np.vstack([light, TINT_GAIN * hue + 2 * TINT_CHANCE * whim * ((0.5,), (1,))])
    apart = from_rgb(GREY_ROOFS.T)[:, None] - tinted[..., None]
    grey = GREY_ROOFS[(2.5 * apart[0] ** 2 + apart[1] ** 2 + apart[2] ** 2).argmin(1)]
    # Pale tiles would be lost against the yards, so warm colours have a lower ceiling.
    light = light - 0.55 * ramp(hue[0], 0.03, 0.12) * (light - 0.52).clip(0)
    hue = hue + np.array([[TERRACOTTA], [0]]) * np.minimum(hue[0], hue[1]).clip(0)
    own = to_rgb(np.vstack([light, unit(hue) * (LEAST_CHROMA + 0.8 * chroma.clip(0, 0.4))])).T
    return np.where((chroma > COLOURED)[:, None], own, grey)


def _sweep(
    sheet: Sheet, middle: np.ndarray, axes: np.ndarray, by: np.ndarray, fill: np.ndarray
) -> None:
    """All that a rectangle passes over as it moves: where it ends, and its diagonals' tracks."""
    sheet.add(SQUARE, middle + by, axes, fill)
    for diagonal in (axes[:, 0] + axes[:, 1], axes[:, 0] - axes[:, 1]):
        sheet.add(SQUARE, middle + by / 2, np.stack([diagonal, by / 2], 1), fill)


def _slope(colour: np.ndarray, facing: np.ndarray) -> np.ndarray:
    sun = facing @ SUN
    # Even a ridge that points at the sun has a lit and a shaded side.
    sun = np.copysign(0.35 + 0.65 * np.abs(sun), sun)
    return lit(colour, np.where(sun > 0, 0.2, 0.75) * sun)


def _in_a_row(count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For so many things on each wing: the wing of each, and its place from −1 to 1."""
    wing = np.repeat(np.arange(len(count)), count)
    index = np.arange(len(wing)) - (np.cumsum(count) - count)[wing]
    return wing, ((2 * index + 1) / count[wing] - 1)[:, None]
