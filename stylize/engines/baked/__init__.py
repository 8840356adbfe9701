"""Baking: distils a slow style into a small network, and draws with that network.

Imports NumPy and the standard library only. `training/` holds the parts that need torch.
`network` is the structure, `weights` its file, and `engine` runs it on the operations of `arrays`.
`baking` is the whole bake: `samples` picks tiles, `teacher` paints them, `scores` and `sheet`
judge the student, and `outputs` saves it.
"""

from .baked_engine import BakedEngine
from .baking import DEFAULT_MINUTES, BakeResult, Trainer, bake

__all__ = ["DEFAULT_MINUTES", "BakeResult", "BakedEngine", "Trainer", "bake"]
