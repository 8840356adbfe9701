"""The diffusion engine. It imports torch, diffusers and transformers, and never QGIS.

Start at `method`, which is the whole algorithm, with `schedule`, `windows` and `presets`.
`engine` puts it behind the `Engine` contract, and `colour` makes its tiles match.
`files`, `hub`, `weights`, `design`, `loading` and `lora` find and read the models.
`passes`, `unet`, `vae`, `layers` and `cuda` evaluate them quickly, without changing the maths.
`devices`, `networks` and `runner` fit that to the hardware, and keep it warm and running.
"""

from .devices import describe_devices
from .diffusion_engine import DiffusionEngine
from .networks import unload

__all__ = ["DiffusionEngine", "describe_devices", "unload"]
