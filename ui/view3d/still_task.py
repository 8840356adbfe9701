"""The task that makes the cartoon of a 3D view."""

from __future__ import annotations

from typing import Callable

from qgis.PyQt.QtCore import QRect, QSize
from qgis.PyQt.QtGui import QImage

from ...mapping.i18n import tr
from ...mapping.install import host
from ...mapping.render.images import to_image
from ...mapping.render.layer_facts import attribution
from ...mapping.task import Task
from ...stylize.film.shot_artist import ShotArtist, measure_shots
from ...stylize.progress import Report
from ...stylize.raster.grid import Window
from ...stylize.styles import Style
from .camera import Camera
from .offscreen_scene import OffscreenScene
from .views import View

PLAIN_SIDE = 1280
"""A larger picture is the same drawing on more pixels."""


def line_density(size: QSize) -> float:
    """How many times bolder than on a plain screen a picture or a film of some size is drawn."""
    return max(size.width(), size.height(), PLAIN_SIDE) / PLAIN_SIDE


def picture_task(
    view: View,
    size: QSize,
    style: Style,
    use: Callable[[QImage], object],
    density: float,
    part: QRect | None = None,
) -> Task:
    """Draws the view, or a part of it, and calls `use` with the cartoon and its provenance."""
    camera, credit = Camera.of(view), attribution(view.mapSettings().layers())
    request, offscreen = host.request_for(style), OffscreenScene(view, size)

    def work(report: Report) -> object:
        shot = offscreen.shot(camera, report)
        artist = ShotArtist(request, host.open_engine, measure_shots([shot]), density, credit)
        pixels, tags = artist.draw(shot.cropped(Window(*part.getRect())) if part else shot, report)
        cartoon = to_image(pixels).convertToFormat(QImage.Format.Format_RGB32)
        for name, value in tags.items():
            cartoon.setText(name, value)
        return use(cartoon)

    return offscreen.task(tr("GeoToon: 3D view"), work)
