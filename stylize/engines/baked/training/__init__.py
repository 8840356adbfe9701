"""The parts of baking that need torch: training, and drawing on a GPU. Never imported by QGIS.

Start at `trainer`. It feeds `patches` to the `student`, which learns from `loss`.
`tensors` runs `baked.network` in torch, for the student and for `torch_engine`.
"""

from .torch_engine import TorchBakedEngine, start
from .trainer import train

__all__ = ["TorchBakedEngine", "start", "train"]
