"""The diffusion engine. It imports torch, diffusers and transformers, and never QGIS.

Start at `method`, which is the whole algorithm. `engine` puts it behind the `Engine` contract.
`files`, `hub`, `weights` and `lora` find and read the models. `networks` keeps them warm.
`passes`, `unet`, `vae`, `layers` and `cuda` evaluate them quickly, without changing the maths.
"""

from .devices import describe_devices
from .engine import DiffusionEngine

__all__ = ["DiffusionEngine", "describe_devices"]
