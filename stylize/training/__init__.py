"""The parts of baking that need torch: training, and drawing on a GPU. Never imported by QGIS.

Start at `trainer`. `patches` feeds it and `loss` judges it. `tensors` runs `baked.network`.
"""

from .engine import TorchBakedEngine
from .trainer import train

__all__ = ["TorchBakedEngine", "train"]
