"""The engines that need only NumPy, and so run in any process."""

from __future__ import annotations

from typing import Callable

from ..styles import BakedStyle, InkStyle
from .baked import BakedEngine
from .contract import Engine, EngineRequest
from .ink import InkEngine

GPU_MEGAPIXELS = 16
"""A smaller job in a baked style is drawn sooner than torch is loaded."""


def open_light_engine(request: EngineRequest, has_gpu: Callable[[], bool]) -> Engine | None:
    """Start the engine, unless the request is one for torch."""
    style = request.style
    if isinstance(style, InkStyle):
        return InkEngine(style)
    if not isinstance(style, BakedStyle):
        return None
    if request.device == "auto":
        on_gpu = request.megapixels > GPU_MEGAPIXELS and has_gpu()
    else:
        on_gpu = request.device != "cpu"
    return None if on_gpu else BakedEngine(style)
