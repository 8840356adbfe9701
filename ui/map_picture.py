"""A picture that lies on the map without being a layer."""

from __future__ import annotations

from contextlib import suppress

from qgis.core import QgsCoordinateTransform, QgsCsException, QgsProject
from qgis.gui import QgsMapCanvas, QgsMapCanvasItem
from qgis.PyQt.QtCore import QLineF, QRectF
from qgis.PyQt.QtGui import QImage, QPainter, QPolygonF, QTransform

from ..mapping.render.frame import Frame

UNIT = QRectF(0, 0, 1, 1)


class MapPicture(QgsMapCanvasItem):
    """Stays in place through pan, zoom and rotation, whatever the image's pixel ratio."""

    def __init__(self, canvas: QgsMapCanvas, z: float) -> None:
        super().__init__(canvas)
        self.canvas = canvas
        self.image = QImage()
        self.frame: Frame | None = None
        self._to_screen = QTransform()
        self._bounds = QRectF()
        self.setZValue(z)

    def show_image(self, image: QImage, frame: Frame | None) -> None:
        """Stretch an image over a frame. With no frame, nothing shows."""
        self.image, self.frame = image, frame
        self.updatePosition()

    def remove(self) -> None:
        self.canvas.scene().removeItem(self)

    def boundingRect(self) -> QRectF:
        return self._bounds

    def updatePosition(self) -> None:
        self.prepareGeometryChange()
        view = self.canvas.mapSettings()
        self._bounds = QRectF(0, 0, view.outputSize().width(), view.outputSize().height())
        self._to_screen = QTransform.fromScale(0, 0)
        if (frame := self.frame) is not None:
            to_canvas = QgsCoordinateTransform(
                frame.crs, view.destinationCrs(), QgsProject.instance()
            )
            corners = (0, 0), (frame.width, 0), (frame.width, frame.height), (0, frame.height)
            with suppress(QgsCsException):
                points = [to_canvas.transform(frame.to_map(*corner)) for corner in corners]
                quad = QPolygonF([view.mapToPixel().transform(p).toQPointF() for p in points])
                QTransform.squareToQuad(quad, self._to_screen)
        self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.save()
        # At its own size, smoothing would only blur the picture by the rounding error.
        width = self._to_screen.map(QLineF(0, 0, 1, 0)).length() * self.canvas.devicePixelRatioF()
        scaled = abs(width - self.image.width()) > 1
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, scaled)
        painter.setTransform(self._to_screen, True)
        painter.drawImage(UNIT, self.image)
        painter.restore()
