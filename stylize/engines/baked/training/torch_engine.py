"""Paints a tile with a baked style on a GPU."""

from __future__ import annotations

from dataclasses import replace
from typing import cast

import torch

from ....progress import Report, quiet
from ....raster.pixels import Pixels
from ....styles import BakedStyle
from ...contract import EngineRequest
from ...diffusion.devices import choose_runtime
from .. import BakedEngine
from ..network import forward
from .out_of_memory import needs_memory
from .tensors import TensorLayers, to_images, to_pixels


class TorchBakedEngine(BakedEngine):
    """Runs the network in torch, on auto, cpu, cuda, cuda:N or mps."""

    def __init__(self, style: BakedStyle, device: str = "auto") -> None:
        super().__init__(style)
        runtime = choose_runtime(device)
        # Bfloat16 cannot hold every grey level.
        if runtime.dtype == torch.bfloat16:
            runtime = replace(runtime, dtype=torch.float32)
        self._device, self._dtype = runtime.device, runtime.dtype
        with needs_memory(self._device):
            weights = {
                n: torch.tensor(w).to(self._device, self._dtype) for n, w in self.weights.items()
            }
        self._layers = TensorLayers(weights)
        # With a second lane, one tile is prepared or stored while the GPU draws another.
        lanes = 2 if self._device.type == "cuda" else 1
        self.info = replace(self.info, lanes=lanes, device=str(runtime))

    @torch.inference_mode()
    def draw(self, pixels: Pixels, report: Report) -> Pixels:
        report("Drawing", 0.0)
        with needs_memory(self._device):
            # Alpha travels along, as dropping it on the host costs more than sending it.
            images = to_images(torch.tensor(pixels, device=self._device)[None, ..., :3])
            cartoons = forward(images.to(self._dtype), self._layers)
            return to_pixels(cartoons)[0].contiguous().cpu().numpy()


def start(request: EngineRequest, report: Report = quiet) -> TorchBakedEngine:
    """The registry's starter."""
    return TorchBakedEngine(cast(BakedStyle, request.style), request.device)
