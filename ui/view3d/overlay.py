"""What is painted over a 3D view: its still, a region, the cartoon and the curtain."""

from __future__ import annotations

from qgis.PyQt.QtCore import QRect, Qt
from qgis.PyQt.QtGui import (
    QColor,
    QFontMetrics,
    QImage,
    QPainter,
    QRasterWindow,
    QRegion,
    QWindow,
)
from qgis.PyQt.QtWidgets import QApplication

from ..divider import paint_divider

MARGIN = 8
SHADE, PLATE, WHITE = QColor(0, 0, 0, 90), QColor(0, 0, 0, 180), QColor("white")


class Overlay(QRasterWindow):
    """A child window, as a widget cannot lie over a 3D view. Input passes through to the view.

    It cannot be translucent, so it shows a still of the scene wherever there is no cartoon.
    """

    def __init__(self, view: QWindow) -> None:
        super().__init__(view)
        self.setFlag(Qt.WindowType.WindowTransparentForInput)
        self.whole = QRect(0, 0, view.width(), view.height())
        self.setGeometry(self.whole)
        self.still, self.cartoon = QImage(), QImage()
        self.region, self.divider, self.caption = QRect(), 0, ""
        side = QFontMetrics(QApplication.font()).height() + MARGIN
        self.close_button = QRect(self.whole.width() - side - MARGIN, MARGIN, side, side)

    def paintEvent(self, event: object) -> None:
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(self.whole, self.still)
        if self.cartoon.isNull():
            painter.setClipRegion(QRegion(self.whole) - QRegion(self.region))
            painter.fillRect(self.whole, SHADE)
        else:
            painter.setClipRect(QRect(0, 0, self.divider, self.whole.height()))
            painter.drawImage(self.region, self.cartoon)
        painter.setClipping(False)
        if self.region.isValid():
            painter.setPen(WHITE)
            painter.drawRect(self.region.adjusted(-1, -1, 0, 0))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if not self.cartoon.isNull():
            paint_divider(painter, self.divider, self.region.top(), self.region.height())
        self._paint_plates(painter)
        painter.end()

    def _paint_plates(self, painter: QPainter) -> None:
        painter.setFont(QApplication.font())
        metrics, room = painter.fontMetrics(), self.close_button.left() - 4 * MARGIN
        caption = metrics.elidedText(self.caption, Qt.TextElideMode.ElideRight, room)
        width = metrics.horizontalAdvance(caption) + 2 * MARGIN
        plate = QRect(MARGIN, MARGIN, width, self.close_button.height())
        for place, text in ((plate, caption), (self.close_button, "×")):
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(PLATE)
            painter.drawRoundedRect(place, 4, 4)
            painter.setPen(WHITE)
            painter.drawText(place, Qt.AlignmentFlag.AlignCenter, text)
