"""Draws with a small network that has learnt a slow style.

`network` is the structure, `weights` its file, and `baked_engine` runs it on the operations of
`arrays`. `training/` holds the parts that need torch.
"""

from .baked_engine import BakedEngine, start

__all__ = ["BakedEngine", "start"]
