"""The curtain's divider, as it looks on the map and in a 3D view."""

from __future__ import annotations

from qgis.PyQt.QtCore import QPointF, QRectF
from qgis.PyQt.QtGui import QColor, QPainter, QPolygonF

GRIP = 14
"""The radius of the handle, and how near the pointer must be to drag it."""


def paint_divider(painter: QPainter, x: float, top: float, height: float) -> None:
    """An upright line with a handle at its middle."""
    middle = QPointF(x, top + height / 2)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QColor(0, 0, 0, 120))
    painter.setBrush(QColor("white"))
    painter.drawRect(QRectF(x - 1.5, top, 3, height))
    painter.drawEllipse(middle, GRIP, GRIP)
    painter.setBrush(QColor("#333333"))
    for side in (-1, 1):
        arrow = (3, -5), (9, 0), (3, 5)
        painter.drawPolygon(QPolygonF([middle + QPointF(side * a, b) for a, b in arrow]))
