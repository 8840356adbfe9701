"""The dock, and the panels that it is made of."""

from .dock import Dock

__all__ = ["Dock"]
