"""Sorts the strokes of a recorded picture by tile, so that a tile replays only its own."""

from __future__ import annotations

from collections import defaultdict
from typing import Any, Callable

from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import (
    QBrush,
    QImage,
    QPaintEngine,
    QPainter,
    QPainterPath,
    QPen,
    QPicture,
    QPolygonF,
)

from ...stylize.raster.grid import TILE, Window
from .picture_reader import PictureReader

Stroke = Callable[[QPainter], None]


class TiledPicture:
    """A picture whose parts are drawn at a cost that does not depend on the rest."""

    def __init__(self, picture: QPicture) -> None:
        self._sorter = _Sorter()
        self._sorter.read(picture)

    def strokes(self, window: Window) -> list[Stroke]:
        """Those that may touch a window, in their order."""
        cells = _cells(QRectF(window.x, window.y, window.width - 1, window.height - 1))
        numbers = {number for cell in cells for number in self._sorter.by_cell.get(cell, ())}
        return [self._sorter.strokes[number] for number in sorted(numbers)]

    def replay(self, painter: QPainter, window: Window) -> None:
        painter.translate(-window.x, -window.y)
        for stroke in self.strokes(window):
            painter.save()
            stroke(painter)
            painter.restore()


class _Sorter(PictureReader):
    def __init__(self) -> None:
        super().__init__()
        self.strokes: list[Stroke] = []
        self.by_cell: dict[tuple[int, int], list[int]] = defaultdict(list)

    def drawPath(self, path: QPainterPath) -> None:
        kept = QPainterPath(path)
        self._keep(kept.controlPointRect(), lambda painter: painter.drawPath(kept))

    def drawPolygon(self, points: Any, mode: QPaintEngine.PolygonDrawMode) -> None:
        polygon = QPolygonF([QPointF(point) for point in points])
        if mode == QPaintEngine.PolygonDrawMode.PolylineMode:
            self._keep(polygon.boundingRect(), lambda painter: painter.drawPolyline(polygon))
        else:
            winding = mode == QPaintEngine.PolygonDrawMode.WindingMode
            rule = Qt.FillRule.WindingFill if winding else Qt.FillRule.OddEvenFill
            self._keep(polygon.boundingRect(), lambda painter: painter.drawPolygon(polygon, rule))

    def drawImage(self, target: QRectF, image: QImage, source: QRectF, *_: Any) -> None:
        kept = QRectF(target), QImage(image), QRectF(source)
        self._keep(target, lambda painter: painter.drawImage(*kept))

    def _keep(self, bounds: QRectF, draw: Stroke) -> None:
        now = self.painter()
        pen, brush, transform = QPen(now.pen()), QBrush(now.brush()), now.combinedTransform()
        opacity, hints, mode = now.opacity(), now.renderHints(), now.compositionMode()
        clip = now.clipPath() if now.hasClipping() else None

        def stroke(painter: QPainter) -> None:
            painter.setTransform(transform, True)
            if clip is not None:
                painter.setClipPath(clip)
            painter.setPen(pen)
            painter.setBrush(brush)
            painter.setOpacity(opacity)
            painter.setRenderHints(hints)
            painter.setCompositionMode(mode)
            draw(painter)

        reach = pen.widthF() * max(pen.miterLimit(), 1)
        covered = transform.mapRect(bounds.adjusted(-reach, -reach, reach, reach))
        for cell in _cells(covered.adjusted(-2, -2, 2, 2)):
            self.by_cell[cell].append(len(self.strokes))
        self.strokes.append(stroke)


def _cells(area: QRectF) -> list[tuple[int, int]]:
    columns = range(int(area.left() // TILE), int(area.right() // TILE) + 1)
    rows = range(int(area.top() // TILE), int(area.bottom() // TILE) + 1)
    return [(column, row) for column in columns for row in rows]
