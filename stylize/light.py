"""The engines that need only NumPy, and so run in any process."""

from __future__ import annotations

from .baked import BakedEngine
from .engine import Engine, EngineRequest
from .ink import InkEngine
from .styles import BakedStyle, InkStyle

GPU_MEGAPIXELS = 16
"""A smaller job in a baked style is drawn sooner than torch is loaded."""


def open_light_engine(request: EngineRequest, has_torch: bool) -> Engine | None:
    """Start the engine, unless the request is one for torch."""
    style = request.style
    if isinstance(style, InkStyle):
        return InkEngine(style)
    repays_torch = has_torch and request.megapixels > GPU_MEGAPIXELS
    on_cpu = request.device == "cpu" or (request.device == "auto" and not repays_torch)
    return BakedEngine(style) if isinstance(style, BakedStyle) and on_cpu else None
