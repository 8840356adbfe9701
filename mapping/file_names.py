"""File names from what users type."""

from __future__ import annotations

import re
from pathlib import Path

from ..stylize.pipeline.destination import free_name

WINDOWS_DEVICE = re.compile(r"(CON|PRN|AUX|NUL|COM\d|LPT\d) *(\.|$)", re.IGNORECASE)


def file_stem(text: str) -> str:
    """Users' text as a file name that is valid everywhere."""
    stem = re.sub(r'[\\/:*?"<>|\x00-\x1f]+', "_", text)[:60].strip(" .") or "cartoon"
    return f"_{stem}" if WINDOWS_DEVICE.match(stem) else stem


def with_suffix(path: Path, suffix: str) -> Path:
    """A name from a save dialog, with its suffix. The dialog has not asked about a changed name."""
    return path if path.suffix.lower() == suffix else free_name(path.with_name(path.name + suffix))
