"""Compares the tuned backend with the plain one on a small evaluation, for values and for time."""

from __future__ import annotations

import time
from dataclasses import replace
from functools import partial
from typing import Callable

import torch
from torch import Tensor

from .backends.layers import channels_last
from .backends.runtime import Runtime
from .devices import is_out_of_memory
from .models.prompts import Text
from .networks import Networks
from .recovery import finite, summary
from .verdicts import Trial, Verdict

TOLERANCE = {torch.float32: 0.01, torch.float16: 0.03, torch.bfloat16: 0.1}
"""The relative error that rounding may explain. In float32, cuDNN may convolve in TF32."""

TIMESTEPS = torch.tensor([700, 250])
ROUNDS, PATIENCE = 3, 3.0
"""Both backends are timed this often, and for up to this many seconds if the tuned one trails."""

Evaluation = Callable[[Runtime], Callable[[int], Tensor]]
"""Prepares work for a runtime. The result runs it on the first or on the second of two inputs."""


def examine(networks: Networks, text: Text, runtime: Runtime) -> Verdict:
    """Try the tuned VAE and UNet, each with and without the Triton kernels if there are any."""
    trials = []
    if runtime.tuned:
        plain = replace(runtime, tuned=False)
        trials += _compare("UNet", partial(_denoising, networks, text), runtime, plain)
    if runtime.tuned_vae:
        # Bands of a few rows, with the largest maps in host memory, as on the smallest card.
        banded = replace(runtime, band=2**17, largest_map=2**20)
        plain = Runtime(runtime.device, runtime.storage, runtime.dtype, tuned_vae=False)
        plain = replace(plain, streamed=runtime.streamed, offload=runtime.offload)
        trials += _compare("VAE", partial(_converting, networks), banded, plain)
    networks.tuned.graphs.clear()
    return Verdict(str(runtime), tuple(trials))


def _compare(part: str, evaluation: Evaluation, tuned: Runtime, plain: Runtime) -> list[Trial]:
    reference = evaluation(plain)
    if not finite(expected := reference(1), plain.dtype):
        return _compare(part, evaluation, tuned.in_float32(), plain.in_float32())
    trials = []
    for kernels in sorted({tuned.kernels, False}, reverse=True):
        try:
            run = evaluation(replace(tuned, kernels=kernels))
            # The first input records the CUDA graph, and the second shows what a replay reads.
            run(0)
            error = _relative_error(run(1), expected)
            # The VAE is in bands to save memory, so it is not asked to be faster.
            ratio = _speed_ratio(reference, run) if part == "UNet" else None
            trials.append(Trial(part, kernels, error, TOLERANCE[tuned.dtype], ratio))
        # Triton and a graph's capture fail with errors of every class.
        except Exception as failure:
            if is_out_of_memory(failure):
                raise
            trials.append(Trial(part, kernels, failure=summary(failure)))
    return trials


def _denoising(networks: Networks, text: Text, runtime: Runtime) -> Callable[[int], Tensor]:
    """A step with the ControlNet, on windows large enough to keep the device busy."""
    unit = networks.granule // networks.zoom
    side = max((16 if runtime.device.type == "cpu" else 48) // unit, 1) * unit
    batch, rows, columns = min(runtime.batch, 2), side, side + unit
    latents = _noise(runtime, batch, networks.unet.config.in_channels, rows, columns)
    images = _noise(runtime, batch, 3, rows * networks.zoom, columns * networks.zoom)
    backend = networks.backend(runtime)
    hints = [backend.hint(image.sigmoid()) for image in images]
    denoise = backend.denoiser(runtime, TIMESTEPS, text, 0.85)
    return lambda which: denoise(latents[which], which, hints[which]).float()


def _converting(networks: Networks, runtime: Runtime) -> Callable[[int], Tensor]:
    """An image encoded and a latent decoded. One is not fed the other, which adds up errors."""
    vae, zoom = networks.converter(runtime, lambda: None), networks.zoom
    images = _noise(runtime, 1, 3, 8 * zoom, 6 * zoom)
    latents = _noise(runtime, 1, networks.unet.config.in_channels, 8, 6)

    def convert(which: int) -> Tensor:
        results = vae.encode(images[which].tanh()), vae.decode(latents[which])
        return torch.cat([result.flatten() / result.numel() ** 0.5 for result in results])

    return convert


def _noise(runtime: Runtime, *shape: int) -> list[Tensor]:
    values = torch.randn(2, *shape, generator=torch.Generator().manual_seed(0))
    return [channels_last(x.to(runtime.device), runtime.dtype) for x in values]


def _relative_error(found: Tensor, expected: Tensor) -> float:
    return float((found - expected).norm() / expected.norm().clamp(min=1e-12))


def _speed_ratio(plain: Callable[[int], Tensor], tuned: Callable[[int], Tensor]) -> float:
    """The best plain time over the best tuned one.

    They take turns, as a verdict lasts and must not rest on a moment when the machine was busy.
    """
    rounds: list[tuple[float, float]] = []
    while True:
        rounds.append((_seconds(plain), _seconds(tuned)))
        best_plain, best_tuned = map(min, zip(*rounds))
        ahead = len(rounds) >= ROUNDS and best_tuned <= best_plain
        if ahead or (len(rounds) > 1 and sum(map(sum, rounds)) > PATIENCE):
            return best_plain / best_tuned


def _seconds(run: Callable[[int], Tensor]) -> float:
    start = time.perf_counter()
    # Reading a value waits for the device.
    float(run(1).sum())
    return time.perf_counter() - start
