"""Draws the user's paths, streets, railways and bridges. All edges go down before any fill."""

from __future__ import annotations

import numpy as np
from shapely.geometry import LineString

from ...analysis.scene import Features, Figures
from ...guides.geometries import outlines_of
from ...guides.marking import add_features, by_key, drawn_widths
from ...guides.roles import LINES, Role
from ...guides.tags import Kind
from ...styles.role_colours import PLAIN_STREET
from ...vector.outlines import Outlines
from ...vector.shapes import LINE, SUN, Layer, Sheet, faded
from .area_shapes import TOUCH_UP_DEPTH
from .paints import Paints, lit
from .surfaces import KERB, KERB_PIXELS

CREAM = {Kind.AVENUE: "#fff1c2", Kind.MAIN_ROAD: "#ffd97d", Kind.MOTORWAY: "#f8ab6c"}
PATH = "#f4ebd3"
BALLAST, SLEEPER, RAIL = "#cdbfb0", "#8d7462", "#54495c"

FAINTEST = 0.9
"""A way that is narrower, in pixels, is left out."""

DASHED, DASH = 11.0, 1.5
"""The width in pixels from which asphalt has a middle line, and its dashes' spacing in widths."""

TWO_RAILS = 6.0
PATH_DEPTH, GROUND_DEPTH = -7.5, -7.0
"""Each level of bridges lies 1 higher."""

BRIDGE_SHADOW = np.array([0.1, 0.08, 0.3, 0.25])


class Streets:
    """On a photo or in a raised town they are asphalt. On a flat map, colour gives their rank."""

    def __init__(self, figures: Figures, paints: Paints, metres: float, asphalt: bool) -> None:
        features = Features(*figures.table.T)
        widths = drawn_widths(features, metres)
        wanted = np.isin(features.role, (Role.ROADS, Role.RAILWAYS)) & (features.colour < 0)
        wanted &= (widths > FAINTEST) | (features.dimension != LINES)
        self._figures, self._widths = figures.only(wanted), widths[wanted]
        self._features = features = Features(*self._figures.table.T)
        self._paints, self._asphalt = paints, asphalt
        self._is_road = (features.role == Role.ROADS) & (features.kind != Kind.PATH)
        self._is_path = (features.role == Role.ROADS) & ~self._is_road
        self._depth = np.where(self._is_path, PATH_DEPTH, GROUND_DEPTH) + features.level
        self._depth[features.correction > 0] = TOUCH_UP_DEPTH - 0.1

    def add_to(self, sheet: Sheet) -> None:
        sheet = sheet.on(Layer.ROADS)
        self._add_bridges(sheet)
        self._add(sheet, self._is_path, self._paints.shade_of("ground", PATH, 0.45), 0.2)
        self._add_roads(sheet)
        self._add_sleepers(sheet)
        self._add_rails(sheet)

    def _add(
        self,
        sheet: Sheet,
        own: np.ndarray,
        colour: np.ndarray,
        above: np.ndarray | float,
        grow: np.ndarray | float = 0.0,
    ) -> None:
        colours = np.broadcast_to(colour, (len(own), colour.shape[-1]))[own]
        depth, grow = (self._depth + above)[own], np.broadcast_to(grow, len(own))[own]
        add_features(sheet, self._figures.only(own), colours, self._widths[own], depth, grow)

    def _add_roads(self, sheet: Sheet) -> None:
        paints, features, widths = self._paints, self._features, self._widths
        fill = np.tile(paints.colour(role="roads"), (len(widths), 1))
        if not self._asphalt and not paints.fixes("roads"):
            usual = {kind: paints.colour(code) for kind, code in CREAM.items()}
            fill = by_key(usual, features.kind, paints.colour(PLAIN_STREET))
        elif not paints.fixes("roads"):
            fill = lit(fill, by_key({Kind.LANE: 0.22}, features.kind))
        # A bridge's edges are its parapets, since round ends would cross the road that it joins.
        edged = self._is_road & (features.level == 0)
        size = np.where(features.dimension == LINES, widths / 6, 1).clip(0, 1)
        kerb = KERB_PIXELS * size * self._asphalt
        ground = paints.colour(role="ground")
        edge = (paints.ink(ground[None])[0, :3] + ground) / 2
        self._add(sheet, edged & (paints.line > 0), edge, 0.0, kerb + 0.55 * paints.line * size)
        self._add(sheet, edged & (kerb > 0), paints.colour(KERB), 0.05, kerb)
        self._add(sheet, self._is_road, fill, 0.2 + features.kind / 100)
        dashed = self._is_road & (features.dimension == LINES) & (widths > DASHED)
        dashed &= (features.kind >= Kind.STREET) & self._asphalt
        widths = widths[dashed]
        road, middle, along = self._figures.outlines.only(dashed).along(DASH * widths)
        axes = np.stack([along, along], 1) * 0.3 * widths[road, None, None]
        depth = self._depth[dashed][road] + 0.3
        sheet.add(LINE, middle, axes, None, paints.colour(KERB), widths[road] / 13, depth)

    def _add_sleepers(self, sheet: Sheet) -> None:
        own = (self._features.role == Role.RAILWAYS) & (self._features.kind != Kind.TRAM)
        self._add(sheet, own, self._paints.colour(BALLAST), 0.1)
        widths = self._widths[own]
        track, middle, along = self._figures.outlines.only(own).along(np.maximum(0.6 * widths, 4))
        across = along[:, ::-1] * (1, -1) * 0.42 * widths[track, None]
        pen = self._paints.colour(SLEEPER), 0.18 * widths[track]
        depth = self._depth[own][track] + 0.15
        sheet.add(LINE, middle, np.stack([across, along], 1), None, *pen, depth)

    def _add_rails(self, sheet: Sheet) -> None:
        own = self._features.role == Role.RAILWAYS
        lines, widths = self._figures.outlines.only(own), self._widths[own]
        is_tram = self._features.kind[own] == Kind.TRAM
        gauge = np.where(is_tram, 0.3, 0.22) * widths * (widths > TWO_RAILS - 2.5 * is_tram)
        opacity = np.where(is_tram, 0.4, np.minimum(widths / 4, 1))
        colour = faded(np.tile(self._paints.colour(RAIL), (len(widths), 1)), opacity)
        width, depth = np.maximum(0.09 * widths, 0.9 - 0.3 * is_tram), self._depth[own] + 0.35
        for side, where in ((1, True), (-1, gauge > 0)):
            paths = _beside(lines, side * gauge).paths(closed=False)
            sheet.add_paths(paths, None, colour, width, depth, where)

    def _add_bridges(self, sheet: Sheet) -> None:
        features, paints = self._features, self._paints
        deck, ink = paints.colour(KERB), paints.ink(paints.colour(role="ground")[None])[0, :3]
        for index in np.flatnonzero((features.level > 0) & (features.dimension == LINES)).tolist():
            line, half = self._figures.outlines.rings(index)[0], self._widths[index] / 2
            half, depth = half + min(KERB_PIXELS, 0.6 * half), self._depth[index]
            paths = outlines_of([LineString(line).buffer(half, 4, cap_style=2)]).paths()
            shadow = np.tile(-SUN * min(half, 4), (len(paths), 1))
            sheet.add(paths, shadow, np.eye(2), BRIDGE_SHADOW, depth=depth - 0.55)
            sheet.add_paths(paths, deck, depth=depth + 0.05)
            sides = _beside(Outlines.of([[line], [line]]), np.array([half, -half]))
            sheet.add_paths(sides.paths(closed=False), None, ink, paints.line, depth)


def _beside(lines: Outlines, distance: np.ndarray) -> Outlines:
    """Lines moved to one side, by a distance for each."""
    onward = lines.edges * ~lines.closes[:, None]
    onward /= np.hypot(*onward.T)[:, None] + 1e-9
    along = onward + np.roll(onward, 1, 0)
    along /= np.hypot(*along.T)[:, None] + 1e-9
    return lines.at(lines.points + along[:, ::-1] * (1, -1) * distance[lines.owner, None])
