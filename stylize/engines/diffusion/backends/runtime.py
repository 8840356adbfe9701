"""How the networks are evaluated, and the more modest settings to try when that fails."""

from __future__ import annotations

from dataclasses import dataclass, replace

import torch

CPU = torch.device("cpu")

LEAST_BAND = 2**20
LEAST_MAP, ANY_MAP = 2**26, 2**40


@dataclass(frozen=True)
class Runtime:
    """None of it changes the result beyond rounding, unless diffusers' VAE has to be tiled."""

    device: torch.device = CPU
    storage: torch.dtype = torch.float32
    """The precision of the weights."""
    dtype: torch.dtype = torch.float32
    """The precision of the arithmetic."""
    batch: int = 1
    band: int = LEAST_BAND
    """How many values the VAE works on at a time."""
    largest_map: int = ANY_MAP
    """A feature map of the VAE that has more bytes than this waits in host memory."""
    offload: bool = False
    """Keep a LoRA, and the weights that it replaces, in host memory."""
    streamed: bool = False
    """Keep the ControlNet in host memory, and copy each layer to the device as it is used."""
    tuned: bool = True
    """Evaluate the UNet and the ControlNet with the tuned backend, and not the plain one."""
    tuned_vae: bool = True
    kernels: bool = False
    """Use the Triton kernels."""
    graphs: bool = False
    compiled: bool = False
    least_head: int = 0
    """Smaller attention heads are padded with zeros to this size."""

    def __str__(self) -> str:
        name = f" ({torch.cuda.get_device_name(self.device)})" if self.device.type == "cuda" else ""
        plain = "" if self.tuned else ", plain backend"
        plain += "" if self.tuned_vae else ", plain VAE"
        return f"{self.device}{name}, {str(self.dtype).removeprefix('torch.')}{plain}"

    def in_float32(self) -> Runtime:
        """For work that overflows, which is too rare to record or compile."""
        return replace(self, dtype=torch.float32, graphs=False, compiled=False)

    def smaller(self) -> Runtime | None:
        """What to try when the UNet has run out of memory: the cheapest saving that is left."""
        without_graphs = replace(self, graphs=False, compiled=False)
        return self._first_other(
            replace(self, batch=max(self.batch // 2, 1), offload=True),
            without_graphs,
            replace(without_graphs, streamed=self.device != CPU),
        )

    def smaller_vae(self) -> Runtime | None:
        """What to try when the VAE has. The UNet's settings change only if the VAE's are spent."""
        band = min(max(self.band // 4, LEAST_BAND), self.band)
        largest = min(max(min(self.largest_map, 2**31) // 4, LEAST_MAP), self.largest_map)
        return self._first_other(replace(self, band=band, largest_map=largest)) or self.smaller()

    def simpler(self) -> Runtime | None:
        """What to try when the UNet has failed for another reason."""
        return self._first_other(
            replace(self, compiled=False), replace(self, kernels=False), replace(self, tuned=False)
        )

    def simpler_vae(self) -> Runtime | None:
        """What to try when the VAE has."""
        return self._first_other(replace(self, kernels=False), replace(self, tuned_vae=False))

    def _first_other(self, *variants: Runtime) -> Runtime | None:
        return next((variant for variant in variants if variant != self), None)
