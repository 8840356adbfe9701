"""The ink engine: flat colour and drawn outlines, from classical filters on NumPy alone."""

from .engine import InkEngine

__all__ = ["InkEngine"]
