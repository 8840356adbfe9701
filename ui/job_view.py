"""A running job as the user sees it: tiles appearing on the map, the time left, and Cancel."""

from __future__ import annotations

import html
import time

from qgis.gui import QgisInterface
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, QRectF
from qgis.PyQt.QtGui import QPainter
from qgis.PyQt.QtWidgets import QProgressBar

from ..mapping.i18n import tr
from ..mapping.jobs.job_queue import MapJob
from ..mapping.render.images import blank_image, to_image
from ..mapping.task import Task
from ..stylize.raster.grid import Window
from ..stylize.raster.pixels import Pixels
from .map_picture import MapPicture
from .message_bar import tell
from .words import duration

PICTURE_SIDE = 2560


class TaskBar(QObject):
    """A task's stage and time left in the message bar, until it ends."""

    def __init__(self, iface: QgisInterface, task: Task, title: str) -> None:
        super().__init__(task)
        self._bar, self._title = iface.messageBar(), title
        self._item = tell(self._bar, title, buttons={tr("Cancel"): task.cancel})
        self._progress = QProgressBar()
        self._progress.setMaximumWidth(160)
        self._item.layout().insertWidget(self._item.layout().count() - 1, self._progress)
        self._stage, self._since, self._from = "", 0.0, 0.0
        task.progressed.connect(self._update)
        task.succeeded.connect(self._close)
        task.failed.connect(self._close)

    def _update(self, stage: str, fraction: float) -> None:
        if stage != self._stage:
            self._stage, self._since, self._from = stage, time.monotonic(), fraction
        text, elapsed = f"{self._title} · {tr(stage)}", time.monotonic() - self._since
        if elapsed > 1 and fraction > self._from:
            left = elapsed * (1 - fraction) / (fraction - self._from)
            text += " · " + tr("{} left").format(duration(left))
        if not sip.isdeleted(self._item):
            self._item.setText(html.escape(text, quote=False))
            self._progress.setValue(round(100 * fraction))

    def _close(self) -> None:
        if not sip.isdeleted(self._item):
            self._bar.popWidget(self._item)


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
        painter = QPainter(self.picture.image)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        target = QRectF(*(side * self._scale for side in window)).toAlignedRect()
        painter.drawImage(target, to_image(pixels[::step, ::step]))
        painter.end()
        self.picture.update()
