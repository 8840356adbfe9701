"""The tiles of a running job, as they appear on the map."""

from __future__ import annotations

from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QObject, QRectF
from qgis.PyQt.QtGui import QPainter

from ..mapping.jobs.job_queue import MapJob
from ..mapping.render.images import blank_image, painting, to_image
from ..stylize.raster.grid import Window
from ..stylize.raster.pixels import Pixels
from .map_picture import MapPicture

PICTURE_SIDE = 2560


class TilesSoFar(QObject):
    """Finished tiles on the map, in one picture of bounded size."""

    def __init__(self, iface: QgisInterface, job: MapJob) -> None:
        super().__init__()
        frame = job.recipe.frame
        self._scale = min(PICTURE_SIDE / max(frame.width, frame.height), 1)
        size = (max(round(side * self._scale), 1) for side in (frame.width, frame.height))
        self.picture = MapPicture(iface.mapCanvas(), z=20)
        self.picture.show_image(blank_image(*size), frame)
        job.tile_drawn.connect(self._add)

    def close(self) -> None:
        self.picture.remove()

    def _add(self, window: Window, pixels: Pixels) -> None:
        step = max(int(0.5 / self._scale), 1)
        target = QRectF(*(side * self._scale for side in window)).toAlignedRect()
        with painting(self.picture.image) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(target, to_image(pixels[::step, ::step]))
        self.picture.update()
