"""Evaluates the networks for one tile: in batches, with constants computed once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Callable

import torch
from torch import Tensor

from ....progress import Report
from ..devices import Runtime
from ..method import Network
from ..models.lora import Patch
from ..networks import Networks
from ..presets import Plan
from ..schedule import Schedule
from ..windows import starts
from . import cuda
from .layers import channels_last
from .unet import Blocks, Constants
from .vae import BandedVae


class NotFinite(ArithmeticError):
    """A network gave NaN or infinity."""


@dataclass(frozen=True)
class Conditions:
    """What steers the two passes."""

    empty: Tensor
    """The embedding of the empty prompt, for inversion."""
    branches: list[tuple[float, Tensor]]
    """The weight and the embedding of each branch of classifier-free guidance."""
    patch: Patch
    control_weight: float


@dataclass
class Passes:
    """The four things that `method.cartoon` asks of the networks. Images are in [0, 1]."""

    networks: Networks
    conditions: Conditions
    plan: Plan
    runtime: Runtime
    report: Report
    shape: torch.Size
    """The image's."""

    def __post_init__(self) -> None:
        plan, side = self.plan, self.plan.layout.size
        steps = plan.inversion_steps + plan.sampling_steps * len(self.conditions.branches)
        self._done, self._evaluations = 0, steps * self._count_windows(*self.shape[2:])
        # Only this shape is compiled: those at a picture's edges are too rare to repay it.
        batch = min(self._count_windows(side, side), self.runtime.batch)
        self._usual = batch, plan.window, plan.window

    def encode(self, image: Tensor) -> Tensor:
        return self._through_vae(BandedVae.encode, image * 2 - 1)

    def decode(self, latent: Tensor) -> Tensor:
        return self._through_vae(BandedVae.decode, latent) / 2 + 0.5

    def plain(self, schedule: Schedule) -> Network:
        """The UNet as it was published, with an empty prompt."""
        self.networks.merge(None, self.runtime)
        return self._network(schedule, self.conditions.empty, None)

    def styled(self, schedule: Schedule, images: Tensor) -> Network:
        """The UNet with its LoRA and prompt, and the ControlNet looking at each window's image."""
        self.networks.merge(self.conditions.patch, self.runtime)
        hints = None
        if self.conditions.control_weight:
            embed = self.networks.controlnet.hint
            hints = torch.cat([embed(self._cast(image)) for image in images.split(1)])
        branches = [
            (w, self._network(schedule, text, hints)) for w, text in self.conditions.branches
        ]
        return lambda x, step: torch.stack([w * branch(x, step) for w, branch in branches]).sum(0)

    def _network(self, schedule: Schedule, text: Tensor, hints: Tensor | None) -> Network:
        device, dtype, batch = self.runtime.device, self.runtime.dtype, self.runtime.batch
        text = text.to(device)
        unet = self.networks.unet.constants(schedule.timesteps, text, dtype)
        if hints is not None:
            control = self.networks.controlnet.constants(schedule.timesteps, text, dtype)
            weight = hints.new_tensor([self.conditions.control_weight])

        def network(windows: Tensor, step: int) -> Tensor:
            predictions = []
            for first in range(0, len(windows), batch):
                x = windows[first : first + batch]
                inputs = [self._cast(x), *unet[step]]
                if hints is not None:
                    inputs += [hints[first : first + batch], weight, *control[step]]
                predictions.append(_finite(self._evaluate(*inputs).float()))
                self._advance(len(x))
            return torch.cat(predictions)

        return network

    def _evaluate(self, x: Tensor, *inputs: Tensor) -> Tensor:
        runtime = self.runtime
        compiled = runtime.compiled and (len(x), *x.shape[2:]) == self._usual
        blocks = cuda.compiled_blocks() if compiled else Blocks()
        step = partial(_predict, self.networks, blocks._replace(least_head=runtime.least_head))
        if runtime.graphs:
            return self.networks.graphs.run((compiled, runtime.least_head), step, x, *inputs)
        return step(x, *inputs)

    def _through_vae(self, function: Callable[[BandedVae, Tensor], Tensor], x: Tensor) -> Tensor:
        vae = BandedVae(self.networks.vae, self.runtime.band, self._advance)
        result = function(vae, self._cast(x))
        # Some VAEs always overflow in float16, which is no reason to slow the UNet as well.
        if self.runtime.dtype != torch.float32 and not result.isfinite().all():
            result = function(vae, channels_last(x, torch.float32))
        return _finite(result)

    def _advance(self, windows: int = 0) -> None:
        self._done += windows
        self.report("Drawing", self._done / self._evaluations)

    def _count_windows(self, height: int, width: int) -> int:
        zoom, window = self.networks.zoom, self.plan.window
        return len(starts(height // zoom, window)) * len(starts(width // zoom, window))

    def _cast(self, x: Tensor) -> Tensor:
        return channels_last(x, self.runtime.dtype)


def _predict(
    networks: Networks, blocks: Blocks, x: Tensor, biases: Tensor, prompt: Tensor, *control: Tensor
) -> Tensor:
    """One evaluation. All that varies comes in as a tensor, as a CUDA graph requires."""
    corrections = None
    if control:
        hint, weight, *constants = control
        corrections = networks.controlnet(x, hint, Constants(*constants), blocks), weight
    return networks.unet(x, Constants(biases, prompt), blocks, corrections)


def _finite(x: Tensor) -> Tensor:
    """Check a result. This waits for the GPU, which also keeps progress and cancelling in step."""
    if not x.isfinite().all():
        raise NotFinite
    return x
