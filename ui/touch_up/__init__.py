"""The touch-up tool: its panel, its map tool, and the cartoon that follows the edits."""

from .touch_up_mode import TouchUpMode

__all__ = ["TouchUpMode"]
