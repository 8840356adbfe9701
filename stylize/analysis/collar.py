"""Finds the black or white collar of a mosaic, and the fringe that lossy compression gives it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..raster.grid import Window
from .binary_morphology import dilate, erode, flood
from .tone import LUMA

NOISE = 2
"""Lossy compression moves a flat 8-bit colour by up to this."""
RINGING = 12
"""Beside an edge it usually moves it by up to this, as far as `FRINGE` pixels away."""
FRINGE = 16
MARGIN = FRINGE + 8
"""How much of its surroundings decides whether a pixel is fringe."""

BLACK_BORDER, WHITE_BORDER = 0.06, 0.25
"""The least share of the picture's border in a collar. Roofs burn out more often than shadows."""


@dataclass(frozen=True, eq=False)
class Fill:
    """A value that stands for no data where every band has it."""

    value: float
    zone: np.ndarray | None = None
    """A coarse mask of the whole picture. Outside it the value is a true colour."""

    def zone_in(self, window: Window, width: int, height: int) -> np.ndarray | None:
        if self.zone is None:
            return None
        rows = (np.arange(window.height) + window.y) * len(self.zone) // height
        columns = (np.arange(window.width) + window.x) * self.zone.shape[1] // width
        return self.zone[rows][:, columns]


def may_be_lossy(dtype: np.dtype | str, value: float) -> bool:
    """Whether a fill can have a fringe."""
    return np.dtype(dtype) == np.uint8 and value in (0, 255)


def filled(
    values: np.ndarray, value: float, zone: np.ndarray | None = None, zoom: int = 1
) -> np.ndarray:
    """The pixels of bands × rows × columns that hold a fill or its fringe, enlarged by `zoom`."""
    inside = np.ones(values.shape[1:], bool) if zone is None else zone
    exact = _near(values, value, 0) & inside
    if not may_be_lossy(values.dtype, value):
        return exact
    flat = _near(values, value, NOISE) & inside
    core = dilate(erode(flat, 2 * zoom), 2 * zoom)
    rim = dilate(core, zoom) & ~core & ~exact
    if not rim.any() or _near(values[:, rim], value, RINGING).mean() < 0.4:
        return exact if zone is None else exact | core
    # Colour bleeds far, but brightness rings about the fill, and so keeps coming back to it.
    weights = LUMA if len(values) == 3 else (1.0,)
    light = np.abs(sum(band * np.float32(w) for band, w in zip(values, weights)) - value)
    ringing = erode(dilate(light <= RINGING / 2, zoom), zoom)
    ringing = dilate(erode(ringing, zoom), zoom)
    fringe = flood(core, core | (ringing & dilate(core, FRINGE * zoom)))
    return erode(dilate(fringe, 2 * zoom), 2 * zoom)


def corner_fills(corners: np.ndarray) -> list[float]:
    """The values that a collar could have, given the four corner pixels as bands × 4."""
    if corners.dtype == np.uint8:
        return [value for value in (0, 255) if _near(corners, value, NOISE).any()]
    grey = corners[0][(corners == corners[0]).all(axis=0) & np.isfinite(corners[0])]
    return sorted(set(grey.tolist()))


def find_collar(overview: np.ndarray, value: float, placed: bool, reduced: bool) -> Fill | None:
    """The collar of one value, judged on a small copy of the whole picture."""
    eight_bits = overview.dtype == np.uint8
    blank = _near(overview, value, NOISE if eight_bits else 0)
    border, corners = np.ones_like(blank), np.zeros_like(blank)
    border[1:-1, 1:-1] = False
    corners[[0, 0, -1, -1], [0, -1, 0, -1]] = True
    collar = flood(border, blank)
    picture = ~collar & np.isfinite(overview).all(axis=0)
    if not picture.any():
        return None
    low, high = np.percentile(overview[:, picture], [1, 99])
    white = value == 255 if eight_bits else value >= high
    if not (eight_bits or white or value <= low):
        return None
    # The sky of a plain photo has two corners.
    if np.count_nonzero(blank[corners]) < (1 if placed else 3):
        return None
    if flood(corners, blank)[border].mean() < (WHITE_BORDER if white else BLACK_BORDER):
        return None
    step = RINGING if eight_bits else (high - low) * RINGING / 255
    if not _ends_sharply(overview, collar, value, step):
        return None
    if _is_paper(overview, collar, blank, white):
        return None
    return Fill(value, dilate(collar, 2) if reduced else collar)


def _near(values: np.ndarray, value: float, tolerance: float) -> np.ndarray:
    if values.dtype.kind == "f":
        # A nodata value is declared in double precision, whatever the band holds.
        with np.errstate(over="ignore"):
            value = float(values.dtype.type(value))
    return np.logical_and.reduce((values >= value - tolerance) & (values <= value + tolerance))


def _ends_sharply(overview: np.ndarray, collar: np.ndarray, value: float, step: float) -> bool:
    """A shadow, a highlight or the sea in a terrain model fades into its surroundings."""
    body = dilate(erode(collar, 1), 1) if erode(collar, 1).any() else collar
    beyond = dilate(body, 6) & ~dilate(body, 3)
    return bool(beyond.any() and _near(overview[:, beyond], value, step).mean() < 0.5)


def _is_paper(overview: np.ndarray, collar: np.ndarray, blank: np.ndarray, white: bool) -> bool:
    """What lies on paper is thin, or encloses more paper, or is flat colour."""
    picture = ~collar
    area = np.count_nonzero(picture)
    solid = np.count_nonzero(dilate(erode(picture, 3), 3)) / area
    enclosed = np.count_nonzero(blank & picture) / area
    with np.errstate(over="ignore"):  # The collar may be the lowest float64.
        light = overview.sum(axis=0, dtype=np.float64)
    flat = (light[:, 1:] == light[:, :-1])[picture[:, 1:]].sum() / area
    # A map that was warped has a black collar too, but a mask or a stencil has none.
    stencil = len(np.unique(light[picture])) < 3
    return bool(solid < 0.85 or enclosed > 0.15 or stencil or (white and flat > 0.6))
