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
from ...stylize.film.sky import under_sky
from ...stylize.film.still import drawing_of, measure_shots
from ...stylize.pipeline.loop import draw_in_memory
from ...stylize.pipeline.provenance import provenance
from ...stylize.progress import Report
from ...stylize.styles import Style
from .camera import Camera
from .studio import Studio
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
    request, studio = host.request_for(style), Studio(view, size)
    x, y, width, height = (part or QRect(0, 0, size.width(), size.height())).getRect()

    def work(report: Report) -> object:
        shot = studio.shot(camera, report)
        measured, pixels = measure_shots([shot]), under_sky(shot)[y : y + height, x : x + width]
        drawing = drawing_of(pixels, measured, request, host.open_engine, report, density, credit)
        cartoon = to_image(draw_in_memory(drawing)).convertToFormat(QImage.Format.Format_RGB32)
        for name, value in provenance(drawing).items():
            cartoon.setText(name, value)
        return use(cartoon)

    return studio.task(tr("GeoToon: 3D view"), work)
