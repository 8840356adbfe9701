"""The map tool of touch-ups: a click, a brush, a polygon or an eraser."""

from __future__ import annotations

from qgis.core import QgsGeometry, QgsPointXY
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool, QgsRubberBand
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QKeyEvent

from ..draw_tool import hand_back, outline_band, polygon_through

CLICK, BRUSH, POLYGON, ERASE = "click", "brush", "polygon", "erase"
ROUNDNESS = 6
"""The corners of a quarter of the brush."""


class ShapeTool(QgsMapTool):
    """Its points and shapes are in the canvas's CRS. The flag says that Shift was held."""

    clicked = pyqtSignal(QgsPointXY, bool)
    drawn = pyqtSignal(QgsGeometry, bool)
    hovered = pyqtSignal(QgsPointXY)
    resized = pyqtSignal(int)
    """By one step, down or up."""
    escaped = pyqtSignal()

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._before = canvas.mapTool()
        self.mode, self.brush_pixels = CLICK, 20
        self._points: list[QgsPointXY] = []
        self._sketch, self._marked = outline_band(canvas), outline_band(canvas)
        self._sketch.setFillColor(QColor(255, 210, 63, 70))

    def use(self, mode: str) -> None:
        self.mode = mode
        self._give_up()
        self.mark(QgsGeometry())
        self.canvas().setMapTool(self)
        self.canvas().setFocus()

    def mark(self, shape: QgsGeometry) -> None:
        """Outline a shape until another is."""
        _show(self._marked, shape)

    def close(self) -> None:
        hand_back(self, self._before)
        for band in (self._sketch, self._marked):
            self.canvas().scene().removeItem(band)

    def deactivate(self) -> None:
        self._give_up()
        self.mark(QgsGeometry())
        super().deactivate()

    def canvasPressEvent(self, event: QgsMapMouseEvent) -> None:
        if self.mode == BRUSH and event.button() == Qt.MouseButton.LeftButton:
            self._points = [event.mapPoint()]

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        point = event.mapPoint()
        if self.mode == BRUSH:
            self._points += [point] if self._points else []
            _show(self._sketch, self._stroke(self._points or [point]))
        elif self._points:
            _show(self._sketch, QgsGeometry.fromPolygonXY([[*self._points, point]]))
        elif self.mode == ERASE:
            self.hovered.emit(point)

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        point, points = event.mapPoint(), self._points
        joins = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if event.button() == Qt.MouseButton.RightButton and self.mode == POLYGON:
            self._finish_polygon(joins)
        elif event.button() != Qt.MouseButton.LeftButton:
            return
        elif self.mode == POLYGON:
            points.append(point)
        elif self.mode != BRUSH:
            self.clicked.emit(point, joins)
        elif points:
            self._give_up()
            self.drawn.emit(self._stroke([*points, point]), joins)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, steps = event.key(), {"[": -1, "]": 1}
        if key == Qt.Key.Key_Escape and self._points:
            self._give_up()
        elif key == Qt.Key.Key_Escape:
            self.escaped.emit()
        elif key in (Qt.Key.Key_Backspace, Qt.Key.Key_Delete) and self._points:
            self._points.pop()
            _show(self._sketch, QgsGeometry.fromPolygonXY([self._points]))
            # Or else the canvas would delete the selected features too.
            event.ignore()
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.mode == POLYGON:
            self._finish_polygon(False)
        elif event.text() in steps:
            self.resized.emit(steps[event.text()])

    def _finish_polygon(self, joins: bool) -> None:
        polygon = polygon_through(self._points)
        self._give_up()
        if polygon is not None:
            self.drawn.emit(polygon, joins)

    def _stroke(self, points: list[QgsPointXY]) -> QgsGeometry:
        pixel = self.canvas().mapUnitsPerPixel()
        line = QgsGeometry.fromPolylineXY([points[0], *points]).simplify(pixel)
        path = line if line.length() > 0 else QgsGeometry.fromPointXY(points[0])
        return path.buffer(pixel * self.brush_pixels / 2, ROUNDNESS)

    def _give_up(self) -> None:
        self._points = []
        _show(self._sketch, QgsGeometry())


def _show(band: QgsRubberBand, shape: QgsGeometry) -> None:
    band.setToGeometry(shape, None)
