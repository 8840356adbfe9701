"""Pictures and short cuts for the diffusion tests."""

import numpy as np
import torch
from skimage.metrics import peak_signal_noise_ratio

from geotoon.stylize.engines.contract import EngineRequest, Tile
from geotoon.stylize.engines.diffusion import DiffusionEngine
from geotoon.stylize.engines.diffusion.backends.runtime import Runtime
from geotoon.stylize.progress import quiet
from geotoon.stylize.raster.pixels import with_alpha

FLOAT32 = Runtime()
"""The tuned backend on the CPU in float32, one window at a time."""


def noise(height=64, width=64, seed=0):
    return with_alpha(np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8))


def town(height, width):
    """Blocks of roofs, lawns and trees between roads, with the grain of a photo."""
    rng = np.random.default_rng(0)
    pixels = np.full((height, width, 3), (105.0, 104, 108))
    covers = [(150, 70, 60), (190, 188, 180), (80, 110, 55), (40, 65, 35), (70, 85, 120)]
    for _ in range(height * width // 2500):
        (y, x), (tall, wide) = rng.integers(0, (height, width)), rng.integers(14, 60, 2)
        pixels[y : y + tall, x : x + wide] = rng.choice(covers) + rng.normal(0, 10, 3)
    return grainy(pixels, 5)


def grainy(pixels, grain):
    speckled = pixels + np.random.default_rng(1).normal(0, grain, pixels.shape)
    return with_alpha(speckled.clip(0, 255).round().astype(np.uint8))


def as_image(pixels):
    return torch.tensor(pixels[None, ..., :3]).permute(0, 3, 1, 2).contiguous() / 255


def start(style, runtime=FLOAT32, report=quiet):
    return DiffusionEngine(EngineRequest(style), report, runtime)


def paint(style, pixels=None, runtime=FLOAT32):
    return start(style, runtime).paint(Tile(noise() if pixels is None else pixels))


def decibels(first, second):
    return np.inf if np.array_equal(first, second) else peak_signal_noise_ratio(first, second)


def largest_difference(first, second):
    return np.abs(first.astype(int) - second).max()


def assert_close(ours, theirs):
    torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-4 * float(theirs.abs().max()))
