"""The network while it learns: its weights, and how they are updated."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from ..network import forward, weight_shapes
from ..weights import encode_weights
from .loss import loss
from .tensors import TensorLayers

MUON_RATE, ADAM_RATE = 0.02, 0.002
DECAY = 0.02
FOR_ADAM = ("bias", "leave.kernel")


class Student:
    """Starts by copying its source. Muon takes it further in a given time than Adam alone."""

    def __init__(self, device: torch.device, bfloat16: bool) -> None:
        self._bfloat16, self._shapes = bfloat16, weight_shapes()
        random = torch.Generator().manual_seed(0)
        # Muon takes only matrices, so each kernel is kept as one.
        self._matrices = {
            name: _initial(name, shape, random).to(device).requires_grad_()
            for name, shape in self._shapes.items()
        }
        outer = [m for name, m in self._matrices.items() if name.endswith(FOR_ADAM)]
        inner = [m for name, m in self._matrices.items() if not name.endswith(FOR_ADAM)]
        self._optimisers = {
            torch.optim.Muon(inner, momentum=0.9, weight_decay=DECAY): MUON_RATE,
            torch.optim.Adam(outer, betas=(0.9, 0.99)): ADAM_RATE,
        }

    def learn(self, sources: Tensor, cartoons: Tensor, pace: float) -> None:
        """Take one step, at this share of the full learning rates."""
        with torch.autocast("cpu", torch.bfloat16, self._bfloat16):
            drawn = forward(sources, TensorLayers(self._weights()))
        loss(drawn, cartoons).backward()
        for optimiser, rate in self._optimisers.items():
            optimiser.param_groups[0]["lr"] = rate * pace
            optimiser.step()
            optimiser.zero_grad()

    def to_bytes(self) -> bytes:
        """The content of its weights file."""
        return encode_weights({n: w.detach().cpu().numpy() for n, w in self._weights().items()})

    def _weights(self) -> dict[str, Tensor]:
        return {name: matrix.view(self._shapes[name]) for name, matrix in self._matrices.items()}


def _initial(name: str, shape: tuple[int, ...], random: torch.Generator) -> Tensor:
    """The last layer of each residual branch is zero, so no normalisation is needed."""
    inputs = math.prod(shape[1:])
    scale = 0 if name.endswith(("bias", "mix.kernel", "leave.kernel")) else inputs**-0.5
    return scale * torch.randn(shape[0], inputs, generator=random)
