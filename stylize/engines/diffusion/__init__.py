"""The diffusion engine. It imports torch, diffusers, transformers and Triton, and never QGIS.

Start at `method`, which is the whole algorithm, with `schedule`, `windows` and `presets`.
`diffusion_engine` puts it behind the `Engine` contract, and applies `colour_fidelity`.
`passes` evaluates the `networks` for it in batches, and `recovery` repeats a batch that fails.
`devices` and `memory_plan` suit a job to the hardware. `self_check` tries the tuned backend
there against the plain one, and `verdicts` remembers the outcome.

`backends/` evaluates the networks, and `models/` finds and reads their files. Imports run one
way: from here to `backends/`, and from both to `models/`.
"""

from .devices import describe_devices
from .diffusion_engine import DiffusionEngine
from .networks import unload
from .verdicts import forget_verdicts

__all__ = ["DiffusionEngine", "describe_devices", "forget_verdicts", "unload"]
