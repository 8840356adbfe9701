"""Trains the student on the teacher's tiles, until a given time."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..baked.network import forward
from ..baked.weights import encode_weights, weight_shapes
from ..diffusion.devices import choose_runtime
from ..engine import Pixels, Report, quiet
from .loss import loss
from .patches import Patches
from .tensors import TensorOperations

RATE = 2e-3


def train(
    pictures: Sequence[Pixels], options: dict[str, Any], report: Report = quiet
) -> tuple[dict[str, Any], Sequence[Pixels]]:
    """Learn from RGB pictures: source, cartoon, source, cartoon...

    The options are `device`, and `until`, the `time.time()` at which to be done. Returns the
    `steps` taken and the `device`, and the bytes of the weights file as a 1 × N × 1 array.
    """
    started, seconds = time.monotonic(), options["until"] - time.time()
    runtime = choose_runtime(options["device"].removesuffix(":all"))
    device, steps = runtime.device, 0
    patches, weights = Patches(pictures, device), _initial_weights(device)
    optimiser = torch.optim.Adam(weights.values(), RATE)
    while (done := (time.monotonic() - started) / seconds) < 1 and seconds > 0:
        report("Training", done)
        optimiser.param_groups[0]["lr"] = RATE * min(1, (steps + 1) / 20) * (1 - done)
        sources, cartoons = patches.batch(8, 64)
        with torch.autocast(device.type, torch.bfloat16, runtime.dtype == torch.bfloat16):
            drawn = forward(sources, TensorOperations(weights))
        optimiser.zero_grad()
        loss(drawn, cartoons).backward()
        optimiser.step()
        steps += 1
    file = encode_weights({name: w.detach().cpu().numpy() for name, w in weights.items()})
    facts = {"steps": steps, "device": str(device)}
    return facts, [np.frombuffer(file, np.uint8).reshape(1, -1, 1)]


def _initial_weights(device: torch.device) -> dict[str, Tensor]:
    """Each branch starts at zero, so the student starts as a copy of the source."""
    random, weights = torch.Generator().manual_seed(0), {}
    for name, shape in weight_shapes().items():
        silent = name.endswith(("bias", "out.kernel", "leave.kernel"))
        scale = 0 if silent else math.prod(shape[1:]) ** -0.5
        weights[name] = (torch.randn(shape, generator=random) * scale).to(device).requires_grad_()
    return weights
