"""Recolours ink's picture by what the ground is. What stands out from its class keeps its ink."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ...analysis.cover import CLASSES, CLEARED, STREET, Cover
from ...raster.planes import Floats, blur, clamp, double, halve, in_strips, mix, norm, ramp
from ..ink.colour import greenness
from .paints import Paints, working
from .paving import narrow_detail, off_kerb
from .straightening import straightened

WOOD, SOIL, SAND = "#4a9a55", "#c99868", "#f0dc9c"

# Each pair is the value at which something is surely not so, and that at which it surely is.
MAY_BE_ROOF, SHADOW_DOUBT = (0.14, 0.24), 0.55
"""The odds of a building where none is drawn. Ink's roof then stays."""

STANDS_OUT = 0.15, 0.2
"""The difference from the paving around, for a car or a marking. It then keeps its colour."""

DARKER, COLOURLESS, NOT_RED = (0, -0.06), (0.3, 0.2), (0.08, 0.03)
"""The three signs of a shadow."""

SKY_BLUE = 0.45, 0.35
"""The sky colours a shadow, up to this chroma."""

VIVID, DAZZLING = (0.04, 0.1), (0.82, 0.9)
SUNLIT, DIM, PALE_SHADE = (0.15, 0.5), (0.6, 0.45), (0.75, 0.68)

DETAIL, DARK_DETAIL, PAINTED = (0.07, 0.1), 0.7, (0.1, 0.16)
"""The contrast at which a narrow thing shows, how much a dark one's counts, and a car's chroma."""

DETAIL_GAIN, DETAIL_RANGE = 1.2, (-0.15, 0.35)
SHADED_PAVING = -0.03, -0.08
"""Where the paving around is this blue, a white car is blue too."""

DARKEST, SHADOW_LIFT = 0.34, 0.2
"""What keeps its ink is lifted to this lightness at least."""

UNSTAMPED = 0.65
"""The share of its ink that all paving keeps where no roof is drawn, as it may be one."""

FAR_METRES, FAR_ROOF, FAR_CONTRAST, FAR_TINT = 2.0, (0.3, 0.6), 3.0, 0.7
"""In coarser pixels, a town is tinted by its odds of roofs, and by the contrast that it has."""

BLUE_GREEN = -0.1, -0.2
"""The redness of a lush meadow, which may be too blue to count as green."""

GREEN_SAY = 0.45
"""How far a green colour outweighs the odds of paving, so that borders follow the picture's."""

PAVING_STEPS = 0.06, -0.06, -0.14
RELIEF = np.array([0.062, 0.0, 0.0], np.float32)[:, None, None]
"""Paving has a few flat tones: where they change, from the paving around, and by how much."""

STREET_METRES, SHORE_METRES = 11.0, 5.0
"""How far along their borders these are straightened, each way."""

FIELD_TONE, OWN_HUE = 0.42, 0.3
"""The share of ink's lightness, and of its hue, that open land keeps. It tells fields apart."""


class Land:
    """The odds of a tile, as planes at half its size."""

    def __init__(
        self, cover: np.ndarray, roofs: Floats, paints: Paints, stamped: bool, metres: float
    ) -> None:
        """`roofs` has two planes: where drawn ones clear the photo, and where they let it show."""
        odds = np.moveaxis(cover, 2, 0).astype(np.float32, order="C") / 255
        claimed, veiled = np.maximum(roofs[0], odds[CLEARED] * (1 - roofs[1])), roofs[1]
        odds *= 1 - veiled
        odds[Cover.BUILDING] += veiled
        self.under_roofs, self._is_far = roofs[0], not stamped and metres > FAR_METRES
        self.claimed, self._paints, self._stamped, self._metres = claimed, paints, stamped, metres
        # Under nodata all odds are 0, and what is beside it must not fade.
        self.odds = blur(odds[:CLASSES], 1, 1)
        known = self.odds.sum(0) + 1e-4
        self.odds /= known
        self.unknown = ramp(known, 0.02, 0.01)
        self.water = straightened(self.odds[Cover.WATER], SHORE_METRES / (2 * metres))
        street = blur(odds[STREET], 1, 1, 1, 1, 2) / blur(known, 1, 1, 2)
        self.street = straightened(street, STREET_METRES / (2 * metres)) if stamped else street
        self.odds[Cover.BUILDING] *= 1 - claimed
        self.odds[Cover.WATER] = 0
        self.odds += 0.15 * claimed * blur(self.odds, 2, 4) + np.float32(1e-4)
        self.odds /= self.odds.sum(0)

    @cached_property
    def off_kerb(self) -> Floats:
        return off_kerb(self.street)

    def share(self, cover: Cover) -> Floats:
        return self.odds[cover] * (1 - self.water)

    def recolour(self, ink: Floats) -> tuple[Floats, Floats]:
        """The colours of the ground, and how far each pixel has kept ink's."""
        building, paved, _, tree, grass, _, bare = self.odds
        small = halve(ink)
        weight = (paved + 1e-3) * ((1 - self.claimed) * ramp(small[0], *SUNLIT) ** 2 + 1e-3)
        around = blur(halve(np.concatenate([small * weight, weight[None]])), 1, 1, 2, 4)
        usual = double(around[:3] / around[3], small.shape)
        odds = np.stack([building, paved + building, tree, grass - bare, self.claimed])
        planes = double(np.concatenate([usual, odds]), ink.shape)
        result = in_strips(self._recolour, 0, ink, planes)
        if self._stamped:
            detail = narrow_detail(ink[0], planes[0], self._metres)
            streets = double(np.stack([ramp(self.street, 0.45, 0.55), self.off_kerb]), ink.shape)
            result = in_strips(self._with_detail, 0, result, detail, streets)
        if self.unknown.any():
            as_ink = np.concatenate([ink, np.ones_like(ink[:1])])
            result = mix(result[:4], as_ink, double(self.unknown[None], ink.shape))
        return result[:3], result[3]

    def _with_detail(self, ground: Floats, detail: Floats, streets: Floats) -> Floats:
        """Lay the narrow things on the paving's new colour, with the contrast that they had."""
        (kept, room), (street, away_from_kerb) = ground[3:], streets
        # On a street, what is dark and narrow is mostly the shadow of a pole or a hedge.
        shown = ramp(np.maximum(detail, -DARK_DETAIL * (1 - street) * detail), *DETAIL)
        shown *= room * away_from_kerb
        yard, asphalt = (working(self._paints.colour(role=role)) for role in ("ground", "roads"))
        own = mix(yard, asphalt, street)
        own[0] += clamp(DETAIL_GAIN * detail, *DETAIL_RANGE)
        own[1:] *= ramp(detail, 0.2, 0)
        return np.concatenate([mix(ground[:3], own, shown), np.maximum(kept, shown)[None]])

    def _recolour(self, ink: Floats, planes: Floats) -> Floats:
        """Five planes: the colours, how far they are ink's, and where detail may be laid."""
        usual, (building, paved, tree, grassy, claimed) = planes[:3], planes[3:]
        free, chroma, apart = 1 - claimed, norm(ink[1:]), ink - usual
        green = greenness(ink, 0.3) * ramp(chroma, *VIVID)
        dim, cool = ramp(ink[0], *DIM), ramp(ink[2], 0, -0.04)
        skylit, bluish = dim * cool, cool * ramp(chroma, *SKY_BLUE)
        shadow = np.maximum(ramp(chroma, *COLOURLESS), bluish * dim)
        shadow *= ramp(apart[0], *DARKER) * ramp(ink[1], *NOT_RED)
        is_paved = ramp(paved - GREEN_SAY * green * free, 0.37, 0.41)

        land = self._open_land(ink, green, grassy, tree, free)
        relief = sum(
            ramp(apart[0], step, 1.2 * step) * (1 if step > 0 else -1) for step in PAVING_STEPS
        )
        relief = relief * free * ("ground" not in self._paints.given)
        paving = working(self._paints.colour(role="ground")) + RELIEF * relief

        stands_out = ramp(norm(apart), *STANDS_OUT) * (1 - shadow) * (1 - green) * is_paved * free
        dazzles = ramp(ink[0], *DAZZLING) * ramp(chroma, 0.14, 0.1) * (1 - is_paved) * free
        # A shadow beside a house has some odds of being a roof, so more is asked of it.
        may_be_roof = ramp(building * (1 - SHADOW_DOUBT * shadow), *MAY_BE_ROOF)
        may_be_roof *= np.maximum(is_paved, ramp(building, 0.38, 0.42))
        kept = ramp(np.maximum(np.maximum(stands_out, dazzles), may_be_roof), 0.35, 0.65)
        if not self._stamped:
            kept = np.maximum(kept, UNSTAMPED * is_paved)
        floor = DARKEST + SHADOW_LIFT * shadow * self._stamped + 0.4 * ink[0]
        if self._stamped:
            # On white gravel or concrete, a shadow is light and still blue.
            pale = bluish * ramp(ink[0], *PALE_SHADE)
            skylit = np.maximum(skylit, pale * ramp(building, 0.8, 0.6))
        lifted = np.concatenate([np.maximum(ink[0], floor)[None], ink[1:] * (1 - 0.8 * skylit)])
        if self._is_far:
            lifted = self._town_from_afar(ink, lifted, apart, building, paved)
        in_shade = np.maximum(skylit, ramp(np.maximum(ink[2], usual[2]), *SHADED_PAVING))
        painted = stands_out * ramp(norm(apart[1:]), *PAINTED) * (1 - in_shade)
        room = is_paved * free * (1 - green) * (1 - may_be_roof) * (1 - painted)
        return np.concatenate([mix(mix(land, paving, is_paved), lifted, kept), [kept, room]])

    def _town_from_afar(
        self, ink: Floats, lifted: Floats, apart: Floats, building: Floats, paved: Floats
    ) -> Floats:
        """Houses too small to draw would be a grey smear. They get the colour of roofs instead."""
        ground, roof = (working(self._paints.colour(role=role)) for role in ("ground", "roofs"))
        roofed = ramp(building + FAR_CONTRAST * np.abs(apart[0]), *FAR_ROOF)
        town = mix(ground, roof, FAR_TINT * roofed)
        town[0] += 0.7 * apart[0]
        is_grey = ramp(norm(ink[1:]), 0.22, 0.14) * ramp(ink[0], *DAZZLING[::-1])
        return mix(lifted, town, is_grey * ramp(building, 0.02, 0.12) * ramp(paved, 0.3, 0.5))

    def _open_land(
        self, ink: Floats, green: Floats, grassy: Floats, tree: Floats, free: Floats
    ) -> Floats:
        """Grass, crop and soil are often mistaken for each other, so their colour decides most."""
        paints, light = self._paints, ink[0]
        lawn = working(paints.colour(role="grass"))
        soil, sand = working(paints.colour(SOIL)), working(paints.colour(SAND))
        sunlit = ramp(light, 0.3, 0.48) * free
        # In shadow, and beside a roof, the picture's colour is not the ground's.
        plants = grassy + tree
        unlike_soil = np.maximum(green, ramp(ink[1], *BLUE_GREEN))
        verdant = mix(ramp(plants, -0.4, 0), ramp(unlike_soil + 0.55 * plants, 0.2, 0.6), sunlit)
        earth = mix(soil, sand, ramp(0.7 + (light - 0.7) * sunlit, 0.5, 0.76))
        verdant = ramp(verdant, 0.35, 0.6)
        land = mix(earth, lawn, verdant)
        if "grass" not in paints.given:
            land[1:] = mix(land[1:], ink[1:], OWN_HUE * sunlit * np.maximum(green, 1 - verdant))
            land[0] += FIELD_TONE * clamp(light - 0.6, -0.17, 0.2) * verdant * (0.3 + 0.7 * sunlit)
        wood = working(paints.shade_of("trees", WOOD, 0))
        wood = mix(wood, lawn, 0.5 if self._stamped else ramp(light, 0.35, 0.8))
        if not self._stamped:
            wood[0] += 0.6 * clamp(light - 0.4, -0.25, 0)
        return mix(land, wood, ramp(tree, 0.42, 0.55))
