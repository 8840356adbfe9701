"""Sizes, times, engines and roles in plain words."""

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
    """Pixels, file size and time."""
    size = QgsFileUtils.representFileSize(int(estimate.size))
    time = tr("time known after the first run")
    if estimate.seconds is not None:
        time = tr("about {}").format(duration(estimate.seconds))
    frame = recipe.frame
    return tr("{:,} × {:,} px, {}, {}").format(frame.width, frame.height, size, time)


def engine_name(engine: str) -> str:
    """An engine as the interface calls it."""
    return tr(engine)


def role_name(role: str) -> str:
    """A layer's role as the interface calls it."""
    return {
        "": tr("No role"),
        "buildings": tr("Buildings"),
        "paved": tr("Paving"),
        "water": tr("Water"),
        "trees": tr("Trees"),
        "grass": tr("Grass"),
        "crop": tr("Crops"),
        "bare": tr("Bare ground"),
        "roads": tr("Roads"),
        "railways": tr("Railways"),
        "labels": tr("Names"),
        "height": tr("Heights"),
        "tagged": tr("By tags"),
        "corrections": tr("Touch-ups"),
    }[role]
