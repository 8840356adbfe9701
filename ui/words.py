"""Sizes and times in plain words."""

from __future__ import annotations

from qgis.core import QgsFileUtils

from ..mapping.i18n import tr
from ..mapping.jobs.estimate import Estimate
from ..mapping.render.recipe import Recipe


def duration(seconds: float) -> str:
    """A rough time."""
    if seconds < 90:
        return tr("{} s").format(max(round(seconds), 1))
    if seconds < 5400:
        return tr("{} min").format(round(seconds / 60))
    return tr("{:.1f} h").format(seconds / 3600)


def cost(recipe: Recipe, estimate: Estimate) -> str:
    """Pixels, tiles, file size and time."""
    tiles = tr("1 tile") if estimate.tiles == 1 else tr("{:,} tiles").format(estimate.tiles)
    size = QgsFileUtils.representFileSize(int(estimate.size))
    time = tr("time known after the first run")
    if estimate.seconds is not None:
        time = tr("about {}").format(duration(estimate.seconds))
    frame = recipe.frame
    return tr("{:,} × {:,} px, {}, about {}, {}").format(
        frame.width, frame.height, tiles, size, time
    )


def engine_name(engine: str) -> str:
    """An engine as the interface calls it."""
    return tr(engine)
