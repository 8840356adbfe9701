"""Paints streets and water on the canvas, with edges as sharp as its pixels."""

from __future__ import annotations

import numpy as np

from ...raster.canvas import Canvas
from ...raster.planes import Floats, blur, clamp, double, halve, mix, norm, ramp, slopes
from ...vector.shapes import Layer
from .marks import CLEAR
from .notes import Coat, Notes
from .paints import Paints, working

KERB, SHALLOW, FOAM = "#faf3e0", "#7ccdee", "#dcf5f8"

KERB_PIXELS, FOAM_PIXELS = 1.7, 2.6
DEEP_FROM, OPEN_FROM = 0.9, 0.97
"""The share of water around a place, from which it is deep, and has room for a wave."""

OUTLINED = 0.02, 0.05
"""The contrast that an object's border needs. With less, only the odds change there."""

BOAT_LIGHT, BOAT_RARITY = (0.1, 0.17), (2.6, 4.0)
"""A boat is lighter than the water, and far more so than the glints around it."""


def signed_distance(odds: Floats, level: float, canvas: Canvas) -> Floats:
    """Pixels of the canvas from where half-size odds pass a level, positive above it."""
    steepness = np.maximum(blur(norm(np.stack(slopes(odds))), 1, 1), 0.06) / 4
    distance = (odds - level) / steepness * canvas.zoom
    return canvas.halved().smooth(distance, cubic=not canvas.is_crop)


def _step(distance: Floats) -> Floats:
    return clamp(distance + 0.5, 0, 1)


def _line(distance: Floats, half_width: float) -> Floats:
    return _step(half_width - np.abs(distance)) * (half_width > 0)


def paint_streets(
    colours: Floats, odds: Floats, kept: Floats, paints: Paints, canvas: Canvas, notes: Notes
) -> Floats:
    """Lay asphalt between kerbs, in place, under all that kept its ink. Returns their lines."""
    distance, free = signed_distance(odds, 0.5, canvas), 1 - kept
    kerb = KERB_PIXELS * canvas.zoom
    for name, colour, inside in (
        ("Kerbs", paints.colour(KERB), distance + kerb),
        ("Asphalt", paints.colour(role="roads"), distance),
    ):
        colours += (working(colour) - colours) * (_step(inside) * free)
        notes.coats[name] = Coat(Layer.ROADS, colour, inside, free)
    notes.rims["Kerbs"] = distance + kerb
    return 0.6 * _line(distance + kerb, 0.32 * paints.line * canvas.zoom) * free


def outline(objects: Floats, ink: Floats, paints: Paints, canvas: Canvas, notes: Notes) -> Floats:
    """A fine line around what has kept its ink, such as cars, from a plane at half size."""
    distance = notes.rims["Objects"] = signed_distance(objects, 0.5, canvas)
    contrast = blur(norm(np.concatenate(slopes(halve(ink)))), 1, 1)
    strength = canvas.halved().smooth(0.6 * ramp(contrast, *OUTLINED))
    return strength * _line(distance, 0.3 * paints.line * canvas.zoom)


def water_colours(paints: Paints) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From the shore outwards."""
    foam, shallow = paints.shade_of("water", FOAM, 0.65), paints.shade_of("water", SHALLOW, 0.22)
    return foam, shallow, paints.colour(role="water")


class Water:
    """The water of a tile, at half its size."""

    def __init__(self, odds: Floats, ink: Floats) -> None:
        self.odds = blur(odds, 1, 1)
        wet = ramp(self.odds, 0.3, 0.7)
        self.around = double(blur(halve(wet), 1, 1, 2, 2, 2), wet.shape)
        light = halve(ink[0])

        def nearby(plane: Floats) -> Floats:
            total, weight = blur(halve(np.stack([plane * wet, wet])), 1, 1, 2, 4, 4)
            return double(total / (weight + 1e-4), wet.shape)

        excess = light - nearby(light)
        rare = ramp(excess / (nearby(np.abs(excess)) + 0.01), *BOAT_RARITY)
        self.boats = blur(ramp(excess, *BOAT_LIGHT) * rare * ramp(self.around, 0.7, 0.9), 1, 1)

    @property
    def open(self) -> Floats:
        """Where there is room for a wave: away from the shore, and from boats."""
        by_boats = 9 * clamp(blur(self.boats, 2, 4), 0, 0.1)
        return ramp(self.around, 0, OPEN_FROM / CLEAR) * (1 - by_boats)

    def paint(
        self, colours: Floats, ink: Floats, paints: Paints, canvas: Canvas, notes: Notes
    ) -> tuple[Floats, Floats]:
        """Paint it in place, around the boats. Returns how much it covers, and its lines."""
        shore = signed_distance(self.odds, 0.5, canvas)
        hull = signed_distance(self.boats, 0.4, canvas)
        foam, shallow, deep = map(working, blues := water_colours(paints))
        past_foam, boats = shore - FOAM_PIXELS * canvas.zoom, _step(hull)
        past_shallows = signed_distance(self.around, DEEP_FROM, canvas) * 3
        water = mix(mix(foam, shallow, _step(past_foam)), deep, _step(past_shallows))
        water = mix(water, mix(ink, working(np.ones(3)), 0.45), boats)
        free, borders = 1 - boats, (shore, past_foam, np.minimum(past_shallows, shore))
        for name, colour, border in zip(("Foam", "Shallows", "Deep"), blues, borders):
            notes.coats[name] = Coat(Layer.WATER, colour, border, free)
        notes.rims.update(Shore=shore, Boats=hull)
        cover = _step(shore)
        colours += (water - colours) * cover
        line = 0.4 * paints.line * canvas.zoom
        return cover, 0.8 * np.maximum(_line(shore, line), _line(hull, 0.7 * line) * cover)
