"""A divider across the map: the cartoon on its left, the original on its right."""

from __future__ import annotations

from qgis.core import QgsMapRendererParallelJob, QgsMapSettings
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QEvent, QObject, QRectF, Qt
from qgis.PyQt.QtGui import QMouseEvent, QPainter
from qgis.PyQt.QtWidgets import QApplication

from ..mapping.render.frame import Frame
from ..mapping.results.result_layers import is_result
from .divider import GRIP, paint_divider
from .map_picture import MapPicture

MOUSE_EVENTS = (QEvent.Type.MouseButtonPress, QEvent.Type.MouseMove, QEvent.Type.MouseButtonRelease)


class Original(MapPicture):
    """The map without cartoons, right of the divider."""

    share = 0.5

    @property
    def divider(self) -> int:
        return round(self.boundingRect().width() * self.share)

    def paint(self, painter: QPainter, *_: object) -> None:
        x, height = self.divider, self.boundingRect().height()
        painter.save()
        painter.setClipRect(QRectF(x, 0, self.boundingRect().width() - x, height))
        super().paint(painter)
        painter.restore()
        paint_divider(painter, x, 0, height)


class Curtain(QObject):
    """Works beside any map tool. It renders when the canvas does, and never during a drag."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self._canvas = canvas
        self.original = Original(canvas, z=30)
        self._jobs: list[QgsMapRendererParallelJob] = []
        self._dragging = self._hovering = False
        canvas.viewport().installEventFilter(self)
        canvas.renderStarting.connect(self._render)
        self._render()

    def close(self) -> None:
        self._canvas.renderStarting.disconnect(self._render)
        self._canvas.viewport().removeEventFilter(self)
        self._hover(False)
        for job in self._jobs:
            job.finished.disconnect()
            job.cancel()
        self.original.remove()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._hover(False)
        if not isinstance(event, QMouseEvent) or event.type() not in MOUSE_EVENTS:
            return False
        x, was_dragging = event.pos().x(), self._dragging
        near = abs(x - self.original.divider) <= GRIP
        if event.type() != QEvent.Type.MouseMove and event.button() == Qt.MouseButton.LeftButton:
            self._dragging = near and event.type() == QEvent.Type.MouseButtonPress
        if self._dragging:
            self.original.share = min(max(x / self.original.boundingRect().width(), 0), 1)
            self.original.update()
        self._hover(self._dragging or (near and event.buttons() == Qt.MouseButton.NoButton))
        return self._dragging or was_dragging

    def _hover(self, hovering: bool) -> None:
        if hovering and not self._hovering:
            QApplication.setOverrideCursor(Qt.CursorShape.SplitHCursor)
        elif self._hovering and not hovering:
            QApplication.restoreOverrideCursor()
        self._hovering = hovering

    def _render(self) -> None:
        # A job that is dropped while it runs would block until it stops.
        self._jobs = [job for job in self._jobs if job.isActive()]
        for stale in self._jobs:
            stale.cancelWithoutBlocking()
        view = QgsMapSettings(self._canvas.mapSettings())
        view.setLayers([layer for layer in view.layers() if not is_result(layer)])
        job = QgsMapRendererParallelJob(view)
        job.finished.connect(self._show)
        self._jobs.append(job)
        job.start()

    def _show(self) -> None:
        if (job := self._jobs[-1]) is self.sender():
            self.original.show_image(job.renderedImage(), Frame.of_view(job.mapSettings()))
