"""The method of Chen et al., ISPRS IJGI 14(8):303, 2025. See docs/method.md."""

from __future__ import annotations

from typing import Callable, Protocol

import torch
from torch import Tensor

from .schedule import Schedule
from .windows import Windows

Network = Callable[[Tensor, int], Tensor]
"""Predicts the noise, or the velocity, of a stack of windows at one step of its schedule."""


class Models(Protocol):
    """The networks as the method sees them. `passes.Passes` provides them."""

    def encode(self, image: Tensor) -> Tensor: ...
    def invert_with(self, schedule: Schedule) -> Network: ...
    def sample_with(self, schedule: Schedule, images: Tensor) -> Network: ...
    def decode(self, latent: Tensor) -> Tensor: ...


def cartoon(image: Tensor, models: Models, up: Schedule, down: Schedule, window: int) -> Tensor:
    """Redraw an image. The two passes must differ, or sampling would retrace the inversion."""
    latent = models.encode(image)
    windows = Windows(latent, window)
    noise = invert(latent, models.invert_with(up), up, windows)
    latent = sample(noise, models.sample_with(down, windows.crop(image)), down, windows)
    return models.decode(latent)


def invert(x: Tensor, network: Network, schedule: Schedule, windows: Windows) -> Tensor:
    """DDIM inversion (Song et al., 2021): climb from a clean latent to the noise behind it."""
    for step in range(len(schedule)):
        prediction = multidiffusion(x, network, step, windows)
        x = ddim_step(x, prediction, schedule, start=step, end=step + 1)
    return x


def sample(x: Tensor, network: Network, schedule: Schedule, windows: Windows) -> Tensor:
    """DDIM sampling: descend from noise to a clean latent."""
    for step in reversed(range(len(schedule))):
        prediction = multidiffusion(x, network, step, windows)
        x = ddim_step(x, prediction, schedule, start=step + 1, end=step)
    return x


def ddim_step(x: Tensor, prediction: Tensor, schedule: Schedule, start: int, end: int) -> Tensor:
    """Move x = √ᾱ·x₀ + √(1 − ᾱ)·ε from one noise level to another, keeping x₀ and ε (σ = 0)."""
    signal, noise = schedule.levels[start]
    if schedule.predicts_velocity:
        x0, epsilon = signal * x - noise * prediction, signal * prediction + noise * x
    else:
        x0, epsilon = (x - noise * prediction) / signal, prediction
    signal, noise = schedule.levels[end]
    return signal * x0 + noise * epsilon


def multidiffusion(x: Tensor, network: Network, step: int, windows: Windows) -> Tensor:
    """MultiDiffusion (Bar-Tal et al., 2023): a weighted average where windows overlap.

    A DDIM step is linear, so averaging the predictions equals averaging the stepped windows.
    """
    total, weight = torch.zeros_like(x), torch.zeros_like(x)
    for window, prediction in zip(windows, network(windows.crop(x), step)):
        total[window] += windows.weight * prediction
        weight[window] += windows.weight
    return total / weight
