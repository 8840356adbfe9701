"""How long work tells its progress, and learns that it is cancelled."""

from typing import Callable

Report = Callable[[str, float], None]
"""Receives the current stage and the share of it done. It raises `Cancelled` to stop the work."""


def quiet(stage: str, fraction: float) -> None:
    """A `Report` for callers that show no progress."""
