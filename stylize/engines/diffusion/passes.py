"""Evaluates the networks for one tile: in batches, each of which can be repeated on its own."""

from __future__ import annotations

import logging
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import torch
from torch import Tensor

from ...progress import Report
from .backends.interface import Denoiser
from .backends.layers import channels_last
from .backends.runtime import Runtime
from .method import Network
from .models.lora import Patch
from .models.prompts import Text
from .networks import Networks
from .presets import Plan
from .recovery import Recovery, finite
from .schedule import Schedule
from .windows import starts

Branches = list[tuple[float, Text]]
"""The weight and the prompt of each branch of classifier-free guidance."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Conditions:
    """What steers the two passes."""

    empty: Text
    """No prompt, for inversion."""
    branches: Branches
    patch: Patch
    control_weight: float


@dataclass
class Passes:
    """The four things that `method.cartoon` asks of the networks. Images are in [0, 1]."""

    networks: Networks
    conditions: Conditions
    plan: Plan
    recovery: Recovery
    report: Report
    shape: torch.Size
    """The image's."""

    def __post_init__(self) -> None:
        steps = self.plan.inversion_steps + self.plan.sampling_steps
        self._windows = self._count_windows(*self.shape[2:])
        self._done, self._evaluations = 0, steps * self._windows
        # For this tile only, so that no tile depends on those before it.
        self._overflowed = False

    def encode(self, image: Tensor) -> Tensor:
        return self._convert("encode", image * 2 - 1)

    def decode(self, latent: Tensor) -> Tensor:
        return self._convert("decode", latent) / 2 + 0.5

    def invert_with(self, schedule: Schedule) -> Network:
        """The UNet as it was published, with an empty prompt."""
        self.recovery.loading(partial(self.networks.merge, None))
        return self._network(schedule, [(1.0, self.conditions.empty)], None)

    def sample_with(self, schedule: Schedule, images: Tensor) -> Network:
        """The UNet with its LoRA and prompt, and the ControlNet looking at each window's image."""
        self.recovery.loading(partial(self.networks.merge, self.conditions.patch))
        guides = images if self.conditions.control_weight else None
        return self._network(schedule, self.conditions.branches, guides)

    def _network(self, schedule: Schedule, branches: Branches, images: Tensor | None) -> Network:
        @lru_cache(maxsize=1)
        def prepared(runtime: Runtime) -> tuple[list[Denoiser], Tensor | None]:
            """What is the same at every step, for as long as the runtime is."""
            backend, hints, control = self.networks.backend(runtime), None, 0.0
            if images is not None:
                each = (channels_last(image, runtime.dtype) for image in images.split(1))
                hints = torch.cat([backend.hint(image) for image in each])
                control = self.conditions.control_weight
            times = schedule.timesteps
            return [backend.denoiser(runtime, times, text, control) for _, text in branches], hints

        def evaluate(windows: Tensor, step: int, first: int, runtime: Runtime) -> Tensor:
            """Predict for the batch that starts at window `first`."""
            runtime = self._for_this_tile(runtime)
            denoisers, hints = prepared(runtime)
            batch = slice(first, first + runtime.batch)
            x = channels_last(windows[batch], runtime.dtype)
            own = None if hints is None else hints[batch]
            weights = (weight for weight, _ in branches)
            terms = [w * denoise(x, step, own).float() for w, denoise in zip(weights, denoisers)]
            return sum(terms[1:], terms[0])

        def network(windows: Tensor, step: int) -> Tensor:
            predictions, first = [], 0
            while first < len(windows):
                prediction = self.recovery.denoising(partial(evaluate, windows, step, first))
                if self._is_finite(prediction):
                    predictions.append(prediction)
                    first += len(prediction)
                    self._advance(len(prediction))
            return torch.cat(predictions)

        return network

    def _for_this_tile(self, runtime: Runtime) -> Runtime:
        if self._overflowed:
            return runtime.in_float32()
        # Only a full tile's batch is compiled: those at a picture's edges are too rare to repay it.
        side, window = self.plan.layout.size, self.plan.window * self.networks.zoom
        batch = min(self._count_windows(side, side), runtime.batch)
        usual = min(self.shape[2:]) >= window and self._windows % batch == 0
        return runtime if usual else replace(runtime, compiled=False)

    def _is_finite(self, prediction: Tensor) -> bool:
        """Check a result, and after an overflow turn to float32.

        This waits for the GPU, which also keeps progress and cancelling in step.
        """
        dtype = self._for_this_tile(self.recovery.runtime).dtype
        if finite(prediction, dtype):
            return True
        log.warning("A step overflowed in %s, so the tile goes on in float32.", dtype)
        self._overflowed = True
        return False

    def _convert(self, direction: str, x: Tensor) -> Tensor:
        def convert(dtype: torch.dtype, runtime: Runtime) -> Tensor:
            vae = self.networks.converter(replace(runtime, dtype=dtype), self._advance)
            return getattr(vae, direction)(channels_last(x, dtype))

        # Some VAEs always overflow in float16, which is no reason to slow the UNet as well.
        dtype = self.recovery.runtime.dtype
        if dtype == torch.float16 and self.networks.vae_overflows:
            dtype = torch.float32
        while not finite(result := self.recovery.converting(partial(convert, dtype)), dtype):
            dtype = torch.float32
        return result

    def _advance(self, windows: int = 0) -> None:
        self._done += windows
        self.report("Drawing", self._done / self._evaluations)

    def _count_windows(self, height: int, width: int) -> int:
        zoom, window = self.networks.zoom, self.plan.window
        return len(starts(height // zoom, window)) * len(starts(width // zoom, window))
