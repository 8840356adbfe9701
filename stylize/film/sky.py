"""A cartoon sky and its haze. It is fixed to the compass, so it turns as the camera does."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..analysis.tone import LUMA, Tone
from ..raster.pixels import Pixels, with_alpha
from ..raster.planes import Floats, extreme, ramp
from .shot import Matrix, Shot

GRADIENT = {
    -60: (134, 194, 238),
    -22: (160, 210, 243),
    0: (214, 237, 249),
    9: (172, 216, 246),
    35: (112, 178, 236),
}
"""Colours by degrees above the horizon. Most views look down, past the edge of their terrain."""

HAZE = GRADIENT[0]
CLEAR, HAZY, MOST_HAZE = 1.2, 2.5, 0.75
"""Haze begins at the first multiple of the focus, and has most of its strength by the second."""

CLOUD, CLOUD_SHADE = (255, 255, 255), (232, 240, 252)
CLOUDS, LOWEST_CLOUD = 190, -44
CLOUD_SIZES = 0.045, 0.1
"""Half of a cloud's width, in radians."""

CARD = np.array([[-1.2, 1.2, 1.2, -1.2], [-0.1, -0.1, 1.1, 1.1], [1, 1, 1, 1]], np.float64)
"""The corners of a card, as columns."""


class Cloud(NamedTuple):
    """Puffs on a flat base, on a card that faces the camera from infinitely far away."""

    axes: Matrix
    """Rows: across the card and up it, each over its size, and towards it."""
    puffs: Matrix
    """Rows of x, y and radius on the card."""


def under_sky(shot: Shot, tone: Tone | None = None) -> Pixels:
    """The shot with no void left in it. The sky is painted so as to come out right in a `tone`."""
    alpha = shot.pixels[..., 3]
    if alpha.min() == 255:
        return shot.pixels
    scene = np.moveaxis(shot.pixels[..., :3], 2, 0).astype(np.float32)
    scene += (_sky(shot, tone) - scene) * (1 - alpha * np.float32(1 / 255))
    return with_alpha(np.moveaxis((scene + 0.5).astype(np.uint8), 0, 2))


def haze(shot: Shot) -> Floats:
    """The share of each pixel that is air. A background of the user's own has none."""
    # An outline lies beside its thing, and fades with it.
    nearness = extreme(shot.depth.nearness, 1)
    if not shot.depth.is_perspective:
        return np.zeros_like(nearness)
    distance = 1 / np.maximum(nearness * np.float32(shot.focus), 1e-3)
    return MOST_HAZE * (1 - np.exp((CLEAR - distance).clip(None, 0) / HAZY)) * (nearness > 0)


def before_tone(tone: Tone | None, colour: tuple[int, int, int]) -> Floats:
    """The colour that a tone turns into this one."""
    if tone is None:
        return np.array(colour, np.float32)
    light = np.dot(colour, LUMA)
    wanted = light + (np.array(colour) - light) / tone.saturation
    levels = [np.searchsorted(curve, min(w, curve[-1])) for curve, w in zip(tone.curves(), wanted)]
    return np.array(levels, np.float32)


def _sky(shot: Shot, tone: Tone | None) -> Floats:
    height, width = shot.depth.nearness.shape
    if not shot.depth.is_perspective:
        # Parallel rays all see one spot of the sky.
        return _gradient(np.linspace(30, 5, height, dtype=np.float32)[:, None], tone)
    to_ray = _compass(shot.up) @ np.linalg.inv(shot.depth.projection)[:3, [0, 1, 3]]
    east, north, up = _on_pixels(to_ray, slice(0, height), slice(0, width))
    sky = _gradient(np.degrees(np.arctan2(up, np.sqrt(east * east + north * north))), tone)
    colours = np.array([before_tone(tone, CLOUD_SHADE), before_tone(tone, CLOUD)])[..., None, None]
    for cloud in _clouds():
        to_card = cloud.axes @ to_ray
        if place := _place(to_card, width, height):
            _paint(sky[:, place[0], place[1]], cloud, colours, *_on_pixels(to_card, *place))
    return sky


def _compass(up: tuple[float, float, float]) -> Matrix:
    """East, north and up as rows. Only on a globe are they not the map's own axes."""
    east = np.array([-up[1], up[0], 0]) if any(up[:2]) else np.array([1.0, 0, 0])
    axes = np.array([east, np.cross(up, east), up])
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)


def _on_pixels(matrix: Matrix, rows: slice, columns: slice) -> Iterator[Floats]:
    y, x = (np.arange(part.start, part.stop, dtype=np.float32) for part in (rows, columns))
    return (a * x + (b * y + c)[:, None] for a, b, c in matrix.astype(np.float32))


def _gradient(degrees: Floats, tone: Tone | None) -> Floats:
    steps, colours = np.arange(-900, 901) / 10, [before_tone(tone, c) for c in GRADIENT.values()]
    table = [np.interp(steps, list(GRADIENT), band) for band in zip(*colours)]
    return np.array(table, np.float32).take((degrees * 10 + 900.5).astype(np.intp), 1)


def _place(to_card: Matrix, width: int, height: int) -> tuple[slice, slice] | None:
    """The rows and columns that a cloud's card covers, if any."""
    corners = np.linalg.solve(to_card, CARD)
    if (corners[2] <= 0).any():
        return None
    x, y = corners[:2] / corners[2]
    rows = slice(max(math.floor(y.min()), 0), min(math.ceil(y.max()), height))
    columns = slice(max(math.floor(x.min()), 0), min(math.ceil(x.max()), width))
    return (rows, columns) if rows.stop > rows.start and columns.stop > columns.start + 1 else None


def _paint(
    sky: Floats, cloud: Cloud, colours: Floats, across: Floats, up: Floats, towards: Floats
) -> None:
    x, y = across / towards, up / towards
    pixel = float(np.hypot(x[0, 1] - x[0, 0], y[0, 1] - y[0, 0]))

    reach = np.max([r - np.hypot(x - a, y - b) for a, b, r in cloud.puffs.tolist()], 0)
    cover = ramp(np.minimum(reach, y), -pixel / 2, pixel / 2)

    colour = colours[0] + (colours[1] - colours[0]) * ramp(y, 0, 0.4)
    sky += (colour - sky) * cover


@lru_cache(maxsize=1)
def _clouds() -> list[Cloud]:
    """Spread over the sphere as a sunflower's seeds are, so that none touch."""
    rng, clouds = np.random.RandomState(7), []
    for number in range(CLOUDS):
        rise = math.asin(1 - (2 * number + 1) / CLOUDS) + rng.uniform(-0.03, 0.03)
        turn = number * math.pi * (3 - math.sqrt(5)) + rng.uniform(-0.05, 0.05)
        if abs(math.degrees(rise)) > -LOWEST_CLOUD or rng.rand() < 0.25:
            continue
        size = rng.uniform(*CLOUD_SIZES)
        across = np.array([math.cos(turn), -math.sin(turn), 0])
        towards = np.array([math.sin(turn), math.cos(turn), math.tan(rise)]) * math.cos(rise)
        x = np.linspace(-0.72, 0.72, rng.randint(4, 6))
        height = 1 - np.abs(x / 0.72) * rng.uniform(0.8, 1, len(x))
        height *= rng.uniform(0.6, 1, len(x))
        puffs = np.column_stack([x, 0.17 + 0.38 * height, 0.22 + 0.16 * height])
        # Low puffs keep the base whole under the high ones.
        base = np.column_stack([np.linspace(-0.55, 0.55, 6), np.full(6, 0.12), np.full(6, 0.24)])
        axes = np.array([across / size, np.cross(across, towards) / size, towards])
        clouds.append(Cloud(axes, np.concatenate([puffs, base])))
    return clouds
