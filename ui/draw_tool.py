"""Map tools with which the user draws an area."""

from __future__ import annotations

from qgis.core import QgsGeometry, QgsPointXY
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool, QgsRubberBand
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QPoint, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QKeyEvent

from ..mapping.compat import POLYGON
from ..mapping.i18n import tr
from ..mapping.render.area import Shape

LEAST_DRAG = 4


def outline_band(canvas: QgsMapCanvas) -> QgsRubberBand:
    """An outline that shows on any imagery."""
    band = QgsRubberBand(canvas, POLYGON)
    band.setFillColor(QColor(0, 0, 0, 0))
    band.setStrokeColor(QColor("#ffd23f"))
    band.setSecondaryStrokeColor(QColor(0, 0, 0, 160))
    band.setWidth(2)
    band.setZValue(40)
    return band


def polygon_through(corners: list[QgsPointXY]) -> QgsGeometry | None:
    """None if they enclose nothing."""
    # Buffering by nothing keeps only the polygons of an outline that crossed itself.
    polygon = QgsGeometry.fromPolygonXY([corners]).makeValid().buffer(0, 1)
    return polygon if len(corners) > 2 and polygon.area() > 0 else None


def hand_back(tool: QgsMapTool, before: QgsMapTool | None) -> None:
    """If a tool has the canvas, give that to the tool before it, unless that is gone."""
    if (canvas := tool.canvas()).mapTool() is tool:
        canvas.unsetMapTool(tool)
        if before is not None and not sip.isdeleted(before):
            canvas.setMapTool(before)


class DrawTool(QgsMapTool):
    """Takes one area, then hands the canvas back to the tool before it. Escape gives up."""

    drawn = pyqtSignal(Shape)
    hint: str

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._before = canvas.mapTool()
        self._band: QgsRubberBand | None = None

    def activate(self) -> None:
        super().activate()
        self._band = outline_band(self.canvas())
        self.canvas().setFocus()

    def deactivate(self) -> None:
        if self._band is not None:
            self.canvas().scene().removeItem(self._band)
        self._band = None
        super().deactivate()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.leave()

    def leave(self) -> None:
        hand_back(self, self._before)

    def _show(self, points: list[QgsPointXY]) -> None:
        if self._band is not None:
            self._band.setToGeometry(QgsGeometry.fromPolygonXY([points]), None)

    def _finish(self, points: list[QgsPointXY]) -> None:
        self.leave()
        if (polygon := polygon_through(points)) is not None:
            self.drawn.emit(Shape(polygon, self.canvas().mapSettings().destinationCrs()))


class RectangleTool(DrawTool):
    """Drag. The rectangle is upright on screen, even on a rotated map."""

    hint = tr("Drag a rectangle on the map. Esc cancels.")
    _start: QPoint | None = None

    def canvasPressEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._start = QPoint(event.pixelPoint())

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        if self._start is not None:
            self._show(self._corners(self._start, event.pixelPoint()))

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        start, end, self._start = self._start, event.pixelPoint(), None
        if (
            start is not None
            and min(abs(end.x() - start.x()), abs(end.y() - start.y())) >= LEAST_DRAG
        ):
            self._finish(self._corners(start, end))

    def _corners(self, a: QPoint, b: QPoint) -> list[QgsPointXY]:
        corners = a, QPoint(b.x(), a.y()), b, QPoint(a.x(), b.y())
        return [self.toMapCoordinates(corner) for corner in corners]


class PolygonTool(DrawTool):
    """Click each corner, and right-click to finish, as when digitizing."""

    hint = tr("Click each corner, then right-click to finish. Esc cancels.")

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self._points: list[QgsPointXY] = []

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        if self._points:
            self._show([*self._points, event.mapPoint()])

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._points.append(event.mapPoint())
        elif event.button() == Qt.MouseButton.RightButton:
            self._finish(self._points)
