"""The ink engine: flat colour and drawn outlines, from classical filters on NumPy alone.

`photo.py` and `artwork.py` each hold one whole method; the other modules are their steps.
"""

from .ink_engine import InkEngine, start
from .palette import palette_from

__all__ = ["InkEngine", "palette_from", "start"]
