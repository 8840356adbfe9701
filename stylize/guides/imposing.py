"""Overrules a recogniser's odds wherever a guide says what is there."""

from __future__ import annotations

import numpy as np

from ..analysis.cover import BANDS, CLASSES, CLEARED, STREET, Cover
from ..analysis.scene import Features, Figures
from ..raster.canvas import Canvas
from ..raster.pixels import Pixels
from ..raster.planes import Floats, clamp, ramp
from ..vector.shapes import Sheet
from .marking import add_features, coverage, depths, true_widths
from .roles import POLYGONS, Role
from .tags import Kind

HALOS = {
    Role.BUILDINGS: (Cover.BUILDING, 4.0, Cover.PAVED),
    Role.WATER: (Cover.WATER, 5.0, Cover.GRASS),
    Role.ROADS: (STREET, 6.0, None),
}
"""So many metres from a guide, what is recognised as the same thing is that thing, misplaced.
The last is what the ground then is, if nothing else is likely."""

REACH_METRES = 40
"""No feature is drawn, or clears the odds, further than this from its geometry."""

KEEPS_STREET = -1
"""Stands for a band while features are laid: paving keeps the streets that were recognised."""


def impose(odds: Pixels, figures: Figures, canvas: Canvas, metres: float, drawn: bool) -> Pixels:
    """The odds on a canvas. `metres` is the size of the figures' pixels.

    If the things will be `drawn` from the guides themselves, only the ground under them is left.
    """
    figures = figures.only(Features(*figures.table.T).role != Role.LABELS)
    if not len(figures.table):
        return odds
    features = Features(*figures.table.T)
    planes = np.moveaxis(odds, 2, 0).astype(np.float32, order="C") / 255
    known, street = clamp(planes[:CLASSES].sum(0), 0, 1), ramp(planes[STREET], 0.4, 0.6)
    built = np.maximum(ramp(planes[Cover.BUILDING], 0.4, 0.6), street)
    guided, loose = features.correction == 0, features.loose > 0
    for role, (band, reach, rest) in HALOS.items():
        if (own := guided & (features.role == role)).any():
            halo = _covered(figures.only(own), canvas, metres, reach)
            street = street * (1 - halo) if role == Role.ROADS else street
            _clear(planes, band, halo, rest)

    def lay(wanted: np.ndarray, spared: Floats | float = 0.0) -> Floats | float:
        if not wanted.any():
            return 0
        return _lay(planes, figures.only(wanted), canvas, metres, drawn, 1 - spared)

    # A park says little of what is in it, and trees stand on most lawns.
    lawns, water = loose & (features.role == Role.GRASS), guided & (features.role == Role.WATER)
    standing = planes[Cover.TREE] + planes[Cover.PAVED] + planes[Cover.WATER]
    lay(loose & ~lawns, built)
    lay(lawns, np.maximum(built, ramp(standing, 0.3, 0.5)))
    land = guided & ~loose & ~water & (features.dimension == POLYGONS) & (depths(features) < 1)
    lay(land & (features.kind != Kind.PARK))
    # A street that crosses water is a bridge.
    lay(water, street)
    lay(guided & ~loose & ~water & ~land)
    planes[CLEARED] = np.maximum(planes[CLEARED], lay(~guided))
    # Away from the features the odds stay as they are, or a tile would change by seeing one.
    seen = np.moveaxis(odds, 2, 0)
    return _as_odds(seen + (planes * 255 - seen) * known)


def odds_of(figures: Figures, canvas: Canvas, metres: float) -> Pixels:
    """The odds that features give by themselves, which are all 0 where there is none."""
    figures = figures.only(Features(*figures.table.T).role != Role.LABELS)
    planes = np.zeros((BANDS, canvas.height, canvas.width), np.float32)
    if len(figures.table):
        planes *= _lay(planes, figures, canvas, metres, drawn=False, say=1.0) >= 0.5
    return _as_odds(planes * 255)


def _as_odds(planes: Floats) -> Pixels:
    return np.moveaxis(clamp(planes + 0.5, 0, 255).astype(np.uint8), 0, 2).copy()


def _covered(figures: Figures, canvas: Canvas, metres: float, reach: float) -> Floats:
    widths = true_widths(Features(*figures.table.T), metres)
    add_features(sheet := Sheet(), figures, np.zeros(3), widths, grow=reach / metres)
    return coverage(sheet, canvas)[3]


def _clear(planes: Floats, band: int, share: Floats, rest: Cover | None) -> None:
    """Take a share of one band's odds away, and give it to the other classes."""
    taken = planes[band] * share
    planes[band] -= taken
    if rest is not None:
        others = planes[:CLASSES].copy()
        others[band] = 0
        others[rest] += 0.05
        planes[:CLASSES] += others * (taken / others.sum(0))
        planes[CLEARED] = np.maximum(planes[CLEARED], ramp(taken, 0.1, 0.4))


def _lay(
    planes: Floats,
    figures: Figures,
    canvas: Canvas,
    metres: float,
    drawn: bool,
    say: Floats | float,
) -> Floats:
    """Put features into the odds, as far as they have a `say`. Returns how much they cover."""
    features = Features(*figures.table.T)
    role, is_area = features.role, features.dimension == POLYGONS
    cover = np.where(role >= CLASSES, Cover.PAVED, role)
    if drawn:
        cover[role == Role.BUILDINGS] = Cover.PAVED
        cover[(role == Role.TREES) & ~is_area] = Cover.GRASS
    bands = {band: cover == band for band in np.unique(cover).astype(int).tolist()}
    bands[STREET] = (role == Role.ROADS) & (not drawn)
    bands[KEEPS_STREET] = (role == Role.PAVED) & (features.correction == 0)
    bands = {band: own for band, own in bands.items() if own.any()}
    shares: dict[int, Floats] = {}
    widths, depth = true_widths(features, metres), depths(features)
    # A picture has red, green and blue, so it takes three bands at once.
    for first in range(0, len(bands), 3):
        three = list(bands)[first : first + 3]
        colours = np.zeros((len(role), 3))
        colours[:, : len(three)] = np.column_stack([bands[band] for band in three])
        add_features(sheet := Sheet(), figures, colours, widths, depth)
        *layers, covered = coverage(sheet, canvas) * say
        shares.update(zip(three, layers))
    kept = planes[STREET] * shares.pop(KEEPS_STREET, 0)
    planes[:CLEARED] *= 1 - covered
    planes[STREET] += kept
    for band, share in shares.items():
        planes[band] += share
    return covered
