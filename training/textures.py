"""Noise and paint, from which the synthetic parts of an example are made."""

from __future__ import annotations

from functools import cache

import cv2
import numpy as np
from numpy.typing import ArrayLike

Random = np.random.Generator

FIELD, FEATURE = 512, 4
"""The side of the one field of noise, and the size of its features, in pixels."""


def noise(rng: Random, side: int, size: float, stretch: float = 1.0) -> np.ndarray:
    """Smooth noise of deviation about 1, with features of a size in pixels, at any angle.

    Noise that kept to the rows and columns would tell a network what is synthetic.
    """
    angle = rng.uniform(0, np.pi)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    matrix = np.column_stack([turn * [[1 / stretch], [1]] * FEATURE / size, rng.random(2) * FIELD])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(_field(), matrix, (side, side), None, flags, cv2.BORDER_WRAP)


@cache
def _field() -> np.ndarray:
    white = np.random.default_rng(0).standard_normal((FIELD, FIELD))
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(FIELD)] * 2))
    field = np.fft.ifft2(np.fft.fft2(white) * np.exp(-4 * (frequency * FEATURE) ** 2)).real
    return (field / field.std()).astype(np.float32)


def turned_axes(rng: Random, side: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's place along two axes through the middle, at any angle."""
    y, x = np.mgrid[:side, :side].astype(np.float32) - side / 2
    angle = rng.uniform(0, 2 * np.pi)
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    return x * cos + y * sin, x * sin - y * cos


def paint(pixels: np.ndarray, colours: np.ndarray, cover: np.ndarray, softness: float) -> None:
    """Lay RGB floats over others, in place."""
    share = cv2.GaussianBlur(cover.astype(np.float32), (0, 0), softness)
    pixels[:] = cv2.blendLinear(colours, pixels, share, 1 - share)


def tinted(light: np.ndarray, tint: ArrayLike, base: ArrayLike = 0) -> np.ndarray:
    """RGB floats from one plane: `base + light * tint`."""
    light, factors = light.astype(np.float32), np.broadcast_arrays(np.ones(3), tint, base)[1:]
    return cv2.merge([light * float(gain) + float(level) for gain, level in zip(*factors)])


def grey(pixels: np.ndarray) -> np.ndarray:
    """The lightness of RGB floats."""
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def graded(pixels: np.ndarray, gain: ArrayLike, level: ArrayLike) -> np.ndarray:
    """`level + pixels * gain`, for each colour."""
    return cv2.transform(pixels, np.column_stack([np.eye(3) * np.array(gain), np.full(3, level)]))


def cast(things: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """Where the shadows of some things fall, if they reach as far as an offset of (x, y)."""
    reach = int(np.abs(offset).max()) + 1
    ray = np.zeros((2 * reach + 1,) * 2, np.uint8)
    cv2.line(ray, (reach, reach), np.rint(reach - offset).astype(int).tolist(), 1)
    return (cv2.dilate(things.astype(np.uint8), ray) > 0) & ~things


def between(rng: Random, least: float, most: float) -> float:
    """A number whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(least), np.log(most))))
