"""The tone of a whole job, measured once so that every tile is graded alike."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from ..array_types import NDArray
from .artwork_detection import Samples, block_size, is_artwork

LUMA = (0.3, 0.59, 0.11)
SAMPLE_SIZE = 60_000
MIDDLE = 0.55
"""The median lightness of a well-exposed picture."""

CHROMA = 0.24
"""The usual strength of its stronger colours."""

KNEE = 0.7
MAX_CAST = 0.03
"""A stronger tint is taken for the colour of the land."""

GREY_LEVELS = 2
"""How far compression may part the bands of a grey pixel."""


@dataclass(frozen=True)
class Tone:
    """Plain numbers, so that it travels as JSON. The defaults describe a well-exposed photo."""

    artwork: bool = False
    """The picture is flat artwork, such as a street map, and not a photo."""
    black: float = 0.0
    white: float = 1.0
    gamma: float = 1.0
    red_cast: float = 0.0
    blue_cast: float = 0.0
    """How much more red and blue than green the grey things have."""
    saturation: float = 1.0
    """The factor that brings the corrected colours to a usual strength."""
    greenery: float = 0.0
    """The share of the lit ground that is green, which says what lies in the shadows."""
    block: float = 1.0
    """The side of the blocks in imagery that was magnified without interpolation."""
    grey: bool = False
    """The picture has no colour, as radar, a hillshade and black and white film have none."""

    def curves(self) -> NDArray[np.uint8]:
        """The corrected value of each of the 256 levels of red, green and blue."""
        levels = np.linspace(0, 1, 256)
        casts = np.array([[self.red_cast], [0], [self.blue_cast]])
        levels = levels - casts * np.interp(levels, [0, 0.4, 0.75, 1], [0.3, 1, 1, 0])
        levels = ((levels - self.black) / (self.white - self.black)).clip(0, None)
        # Highlights beyond white roll off, since a clipped band changes the hue.
        excess = (1 - self.black) / (self.white - self.black) - 1
        over = (levels - KNEE).clip(0, None) / (1 - KNEE)
        bend = excess / (1 - KNEE + excess)
        levels = np.minimum(levels, KNEE) + (1 - KNEE) * (over / (1 + bend * over)).clip(0, 1)
        # The offset gives the curve a finite slope at black, where there is only noise.
        curved = (levels + 0.04) ** self.gamma - 0.04**self.gamma
        return np.rint(curved * 255 / (1.04**self.gamma - 0.04**self.gamma)).astype(np.uint8)


def measure_tone(samples: Samples) -> Tone:
    """Measure RGBA tiles that are spread over the job. Each has some opaque pixels."""
    pixels, block = opaque_sample(samples), block_size(samples)
    light = (pixels * LUMA).sum(1) / 255
    # A narrow range is a plain subject, such as water, and not a fault to be corrected.
    trust = float(np.interp(np.ptp(np.percentile(light, [10, 90])), [0.04, 0.13], [0, 1]))
    exposure = (*_levels(light, trust), *(trust * _cast(pixels / 255, light)))
    black, white, gamma, red_cast, blue_cast = map(_plain, exposure)
    tone = Tone(is_artwork(samples, block), black, white, gamma, red_cast, blue_cast)
    corrected = np.take_along_axis(tone.curves(), pixels.T, 1) / 255
    return replace(
        tone,
        saturation=_plain(_saturation(corrected, trust)),
        greenery=_plain(_greenery(corrected)),
        block=_plain(block),
        grey=bool(np.percentile(np.ptp(pixels, axis=1), 90) <= GREY_LEVELS),
    )


def opaque_sample(samples: Samples) -> NDArray[np.uint8]:
    """About `SAMPLE_SIZE` RGB values, evenly spread over the opaque pixels of RGBA tiles."""
    area = sum(np.count_nonzero(tile[..., 3]) for tile in samples)
    step = max(1, round(math.sqrt(area / SAMPLE_SIZE)))
    spread = [tile[::step, ::step] for tile in samples]
    if not any(tile[..., 3].any() for tile in spread):
        spread = list(samples)
    return np.concatenate([tile[tile[..., 3] > 0][:, :3] for tile in spread])


def _levels(light: NDArray[np.float64], trust: float) -> tuple[float, float, float]:
    """The black point, the white point and the gamma."""
    dark, middle, bright = np.percentile(light, [0.5, 50, 99.7])
    black = trust * min(max(0.8 * dark, dark - 0.06), 0.55)
    white = max(1 - 0.9 * trust * (1 - bright), black + 0.36)
    median = np.clip((middle - black) / (white - black), 0.05, 0.95)
    gamma = np.clip(math.log(MIDDLE) / math.log(median), 0.55, 1.15)
    return black, white, gamma ** (0.5 + 0.3 * trust)


def _greenery(bands: NDArray[np.float64]) -> float:
    red, green, blue = bands[:, bands[1] > 0.35]
    return np.count_nonzero((green > red - 0.01) & (green > blue + 0.06)) / max(len(green), 1)


def _saturation(bands: NDArray[np.float64], trust: float) -> float:
    chroma = max(float(np.percentile(np.ptp(bands, axis=0), 85)), 0.01)
    return float(np.clip((CHROMA / chroma) ** (0.6 * trust), 0.8, 1 + 0.5 * trust**2))


def _cast(rgb: NDArray[np.float64], light: NDArray[np.float64]) -> NDArray[np.float64]:
    """The commonest tint near grey, found by mean shift. Few grey pixels give little of it."""
    tints, cast = rgb[:, ::2] - rgb[:, 1:2], np.zeros(2)
    for _ in range(4):
        weights = np.exp(-(((tints - cast) / 0.04) ** 2).sum(1)) * light**2
        cast = (tints * weights[:, None]).sum(0) / (weights.sum() + 0.003 * len(weights))
    # A green tint is more often thin grass than a fault of the camera.
    cast -= 0.7 * min(cast.max(), 0)
    return cast.clip(-MAX_CAST, MAX_CAST)


def _plain(value: float) -> float:
    """A Python float, rounded so that the last bits of a machine's arithmetic do not count."""
    return round(float(value), 4)
