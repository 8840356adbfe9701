"""The touch-up tool: its panel, its map tool, and the cartoon that follows the edits."""

from .touching_up import TouchUp

__all__ = ["TouchUp"]
