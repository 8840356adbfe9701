"""What the method needs of a backend."""

from __future__ import annotations

from typing import Callable, Optional, Protocol

from torch import Tensor

from ..models.prompts import Text
from .runtime import Runtime

Denoiser = Callable[[Tensor, int, Optional[Tensor]], Tensor]
"""From a batch of windows, a step, and the windows' hints if any, to their noise or velocity."""

Pulse = Callable[[], None]
"""Called now and then in long work, which it may stop by raising."""


class Vae(Protocol):
    """Converts one image. Results are float32."""

    def encode(self, x: Tensor) -> Tensor:
        """The most likely latent of an image in [−1, 1], scaled for the UNet."""

    def decode(self, x: Tensor) -> Tensor:
        """The image of a latent, in about [−1, 1]."""


class Backend(Protocol):
    """Evaluates the networks with their weights as they now are. Inputs are in `runtime.dtype`."""

    def vae(self, runtime: Runtime, pulse: Pulse) -> Vae:
        """The VAE."""

    def hint(self, image: Tensor) -> Tensor:
        """What the ControlNet is given, at every step, of one window's image in [0, 1]."""

    def denoiser(
        self, runtime: Runtime, timesteps: Tensor, text: Text, control_weight: float
    ) -> Denoiser:
        """The UNet for one pass and one prompt. The ControlNet runs where there are hints."""
