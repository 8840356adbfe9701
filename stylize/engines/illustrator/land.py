"""Recolours ink's picture by what the ground is. What stands out from its class keeps its ink."""

from __future__ import annotations

import numpy as np

from ...analysis.cover import CLASSES, CLEARED, STREET, Cover
from ...raster.planes import Floats, blur, double, halve, in_strips, mix, norm, ramp
from ..ink.colour import greenness
from .paints import Paints, working

WOOD, SOIL, SAND = "#4a9a55", "#c99868", "#f0dc9c"

# Each pair is the value at which something is surely not so, and that at which it surely is.
MAY_BE_ROOF = 0.06, 0.3
"""The odds of a building where none is drawn. Ink's roof then stays."""

STANDS_OUT = 0.15, 0.2
"""The difference from the paving around, for a car or a marking. It then keeps its colour."""

DARKER, COLOURLESS, NOT_RED = (0, -0.06), (0.3, 0.2), (0.08, 0.03)
"""The three signs of a shadow."""

VIVID, DAZZLING = (0.04, 0.1), (0.82, 0.9)
SUNLIT, DIM = (0.15, 0.5), (0.6, 0.45)

DARKEST = 0.34
"""What keeps its ink is lifted to this lightness at least."""

UNSTAMPED = 0.65
"""The share of its ink that all paving keeps where no roof is drawn, as it may be one."""

GREEN_SAY = 0.45
"""How far a green colour outweighs the odds of paving, so that borders follow the picture's."""

RELIEF, SHADOW_RELIEF = 0.6, 0.12
"""The share that paving keeps of ink's light and dark, and the darkest that it then gets."""

FIELD_TONE, OWN_HUE = 0.42, 0.3
"""The share of ink's lightness, and of its hue, that open land keeps. It tells fields apart."""


class Land:
    """The odds of a tile, as planes at half its size."""

    def __init__(self, cover: np.ndarray, claimed: Floats, paints: Paints, stamped: bool) -> None:
        """`claimed` is 1 under and around the roofs that are drawn."""
        odds = np.moveaxis(cover, 2, 0).astype(np.float32, order="C") / 255
        claimed = np.maximum(claimed, odds[CLEARED])
        self.claimed, self._paints, self._stamped = claimed, paints, stamped
        # Under nodata all odds are 0, and what is beside it must not fade.
        self.odds = blur(odds[:CLASSES], 1, 1)
        known = self.odds.sum(0) + 1e-4
        self.odds /= known
        self.water = self.odds[Cover.WATER].copy()
        self.street = blur(odds[STREET], 1, 1, 1, 1, 2) / blur(known, 1, 1, 2)
        self.odds[Cover.BUILDING] *= 1 - claimed
        self.odds[Cover.WATER] = 0
        self.odds += 0.15 * claimed * blur(self.odds, 2, 4) + np.float32(1e-4)
        self.odds /= self.odds.sum(0)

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
        result = in_strips(self._recolour, 0, ink, double(np.concatenate([odds, usual]), ink.shape))
        return result[:3], result[3]

    def _recolour(self, ink: Floats, planes: Floats) -> Floats:
        (building, paved, tree, grassy, claimed), usual = planes[:5], planes[5:]
        free, chroma, apart = 1 - claimed, norm(ink[1:]), ink - usual
        green = greenness(ink, 0.3) * ramp(chroma, *VIVID)
        shadow = ramp(apart[0], *DARKER) * ramp(chroma, *COLOURLESS) * ramp(ink[1], *NOT_RED)
        is_paved = ramp(paved - GREEN_SAY * green * free, 0.36, 0.42)

        land = self._open_land(ink, green, grassy, tree, free)
        varies = 0.0 if "ground" in self._paints.given else 1.0
        paving = working(self._paints.colour(role="ground")) + apart * (0.2 * varies * free)
        paving[0] += varies * (RELIEF - 0.2) * apart[0].clip(-SHADOW_RELIEF / RELIEF, 0.1) * free
        paving[0] += varies * 0.2 * (usual[0] - 0.65).clip(-0.3, 0.3)

        stands_out = ramp(norm(apart), *STANDS_OUT) * (1 - shadow) * (1 - green) * is_paved
        dazzles = ramp(ink[0], *DAZZLING) * ramp(chroma, 0.14, 0.1) * (1 - is_paved)
        kept = np.maximum(
            np.maximum(stands_out, dazzles) * free,
            ramp(building, *MAY_BE_ROOF) * np.maximum(is_paved, ramp(building, 0.3, 0.5)),
        )
        if not self._stamped:
            kept = np.maximum(kept, UNSTAMPED * is_paved)
        skylit = ramp(ink[0], *DIM) * ramp(ink[2], 0, -0.04)
        lifted = np.concatenate(
            [np.maximum(ink[:1], DARKEST + 0.4 * ink[:1]), ink[1:] * (1 - 0.8 * skylit)]
        )
        return np.concatenate([mix(mix(land, paving, is_paved), lifted, kept), kept[None]])

    def _open_land(
        self, ink: Floats, green: Floats, grassy: Floats, tree: Floats, free: Floats
    ) -> Floats:
        """Grass, crop and soil are often mistaken for each other, so their colour decides most."""
        paints, light = self._paints, ink[0]
        lawn, soil, sand = map(
            working, (paints.colour(role="grass"), *map(paints.colour, (SOIL, SAND)))
        )
        sunlit = ramp(light, 0.3, 0.48) * free
        # In shadow, and beside a roof, the picture's colour is not the ground's.
        verdant = mix(
            ramp(grassy + tree, -0.4, 0), ramp(green + 0.55 * (grassy + tree), 0.2, 0.6), sunlit
        )
        earth = mix(soil, sand, ramp(0.7 + (light - 0.7) * sunlit, 0.5, 0.76))
        land = mix(earth, lawn, verdant)
        if "grass" not in paints.given:
            land[1:] = mix(land[1:], ink[1:], OWN_HUE * sunlit * np.maximum(green, 1 - verdant))
            land[0] += FIELD_TONE * (light - 0.6).clip(-0.17, 0.2) * verdant * (0.3 + 0.7 * sunlit)
        wood = working(paints.shade_of("trees", WOOD, 0))
        wood = mix(wood, lawn, 0.5 if self._stamped else ramp(light, 0.35, 0.8))
        if not self._stamped:
            wood[0] += 0.6 * (light - 0.4).clip(-0.25, 0)
        return mix(land, wood, ramp(tree, 0.42, 0.55))
