"""Finds the file of a font that another program has chosen."""

from __future__ import annotations

from functools import cache
from pathlib import Path


@cache
def font_file(family: str, name_table: bytes) -> str:
    """The installed file that holds this very table of names, or "" if there is none."""
    # Late, as it lists every font when it is first imported.
    from matplotlib.font_manager import fontManager

    files = (Path(font.fname) for font in fontManager.ttflist if family.startswith(font.name))
    return next((str(f) for f in files if f.is_file() and name_table in f.read_bytes()), "")
