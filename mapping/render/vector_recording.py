"""Turns what QGIS has painted into the paths, text and pictures of a designer's file."""

from __future__ import annotations

from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import (
    QFont,
    QImage,
    QPaintEngine,
    QPainter,
    QPainterPath,
    QPicture,
    QPolygonF,
    QRawFont,
    QTextItem,
    QTransform,
)

from ...stylize.design.document import Part, Path, Paths, Pen, Picture, Text, Typeface
from ...stylize.design.font_files import font_file
from ...stylize.raster.canvas import Canvas
from ...stylize.vector.shapes import Sheet
from .images import blank_image, painting, to_pixels
from .picture_reader import PictureReader

CAPS = {Qt.PenCapStyle.FlatCap: "butt", Qt.PenCapStyle.SquareCap: "square"}
JOINS = {Qt.PenJoinStyle.RoundJoin: "round", Qt.PenJoinStyle.BevelJoin: "bevel"}
PLAIN = Qt.BrushStyle.NoBrush, Qt.BrushStyle.SolidPattern

CODES = {
    QPainterPath.ElementType.MoveToElement: Path.MOVETO,
    QPainterPath.ElementType.LineToElement: Path.LINETO,
}

HALO_SEARCH = 12
"""A label's buffer is among so many of the shapes that were painted before its text."""

FINENESS = 2
"""Of the pictures that stand in for patterns and gradients."""


class _Shape(NamedTuple):
    path: QPainterPath
    fill: np.ndarray
    edge: np.ndarray
    width: float
    manner: tuple[bool, QPainterPath | None, Pen]
    """As the last three of `Paths`."""


def design_parts(picture: QPicture, output: Canvas) -> list[Part]:
    """`output` is the canvas on whose pixels the picture was painted."""
    recorder, parts = _Recorder(output), list[Part]()
    recorder.read(picture)
    for manner, items in groupby(recorder.items, lambda item: getattr(item, "manner", None)):
        if manner is None:
            parts += items
            continue
        (even_odd, clip, pen), (paths, *paints, _) = manner, zip(*items)
        templates = np.empty(len(paths), object)
        templates[:] = [*map(_template, paths)]
        (sheet := Sheet()).add_paths(templates, *map(np.array, paints))
        if shapes := sheet.in_order():
            parts.append(Paths(shapes, "", even_odd, clip and _template(clip), pen))
    return parts


class _Recorder(PictureReader):
    def __init__(self, output: Canvas) -> None:
        super().__init__()
        self.items: list[Any] = []
        self._page = QRectF(0, 0, output.width, output.height)
        self._to_drawing = QTransform(1 / output.zoom_x, 0, 0, 1 / output.zoom_y, *output[:2])

    def drawPath(self, path: QPainterPath) -> None:
        self._add(path, self.painter().brush().style() != Qt.BrushStyle.NoBrush)

    def drawPolygon(self, points: Any, mode: QPaintEngine.PolygonDrawMode) -> None:
        (path := QPainterPath()).addPolygon(QPolygonF([QPointF(point) for point in points]))
        if closed := mode != QPaintEngine.PolygonDrawMode.PolylineMode:
            path.closeSubpath()
        if mode == QPaintEngine.PolygonDrawMode.WindingMode:
            path.setFillRule(Qt.FillRule.WindingFill)
        self._add(path, closed and self.painter().brush().style() != Qt.BrushStyle.NoBrush)

    def drawImage(self, target: QRectF, image: QImage, source: QRectF, *_: Any) -> None:
        if not (part := image.copy(source.toRect())).isNull():
            across, down = target.width() / part.width(), target.height() / part.height()
            place = QTransform(across, 0, 0, down, target.x(), target.y())
            self._add_picture(part, place * self._transform)

    def drawTextItem(self, start: QPointF, item: QTextItem) -> None:
        if not (words := item.text()).strip():
            return
        font, half, transform = QFont(item.font()), item.width() / 2, self._transform
        raw, scale = QRawFont.fromFont(font), _scale(transform)
        (letters := QPainterPath()).addText(start, font, words)
        middle = transform.map(start + QPointF(half, 0))
        upright = QTransform.fromTranslate(-start.x() - half, -start.y())
        text = Text(
            words,
            middle.x(),
            middle.y(),
            float(np.degrees(np.arctan2(transform.m12(), transform.m11()))),
            raw.pixelSize() * scale,
            2 * half * scale,
            _typeface(raw),
            self._rgba(self.painter().pen().color()),
            partial(_template, (upright * QTransform.fromScale(scale, scale)).map(letters)),
            spacing=font.letterSpacing() * scale * _is_spaced(font),
        )
        # A curved label comes a letter at a time, and each halo would cover the letter before.
        if len(words) > 1 and (halo := self._take_halo(transform.map(letters))):
            text = text._replace(halo=halo.edge, halo_width=halo.width)
        self.items.append(text)

    @property
    def _transform(self) -> QTransform:
        return self.painter().combinedTransform() * self._to_drawing

    def _rgba(self, colour: Any) -> np.ndarray:
        return np.multiply(colour.getRgbF(), (1, 1, 1, self.painter().opacity()))

    def _add(self, path: QPainterPath, filled: bool) -> None:
        now, transform = self.painter(), self._transform
        pen, brush = now.pen(), now.brush()
        if path.isEmpty():
            return
        if pen.brush().style() not in PLAIN or (filled and brush.style() not in PLAIN):
            self._add_painted(path, filled)
            return
        fill = self._rgba(brush.color()) * filled
        edge = self._rgba(pen.color()) * (pen.style() != Qt.PenStyle.NoPen)
        width = (pen.widthF() or 1) * _scale(self._to_drawing if pen.isCosmetic() else transform)
        dashes = tuple(round(length * width, 2) for length in pen.dashPattern())
        own = Pen(CAPS.get(pen.capStyle(), "round"), JOINS.get(pen.joinStyle(), "miter"), dashes)
        clip = transform.map(now.clipPath()) if now.hasClipping() else None
        manner = path.fillRule() == Qt.FillRule.OddEvenFill, clip, own
        if (fill[3] or edge[3]) and not (clip is not None and clip.isEmpty()):
            self.items.append(_Shape(transform.map(path), fill, edge, width, manner))

    def _add_painted(self, path: QPainterPath, filled: bool) -> None:
        now = self.painter()
        reach, transform = now.pen().widthF() + 1, now.combinedTransform()
        bounds = transform.mapRect(path.controlPointRect().adjusted(-reach, -reach, reach, reach))
        if (area := bounds.intersected(self._page).toAlignedRect()).isEmpty():
            return
        image = blank_image(area.width() * FINENESS, area.height() * FINENESS)
        place = QTransform(1 / FINENESS, 0, 0, 1 / FINENESS, area.x(), area.y())
        with painting(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setTransform(transform * place.inverted()[0])
            if now.hasClipping():
                painter.setClipPath(now.clipPath())
            if filled:
                painter.setBrush(now.brush())
            painter.setPen(now.pen())
            painter.drawPath(path)
        self._add_picture(image, place * self._to_drawing)

    def _add_picture(self, image: QImage, place: QTransform) -> None:
        pixels = to_pixels(image).copy()
        pixels[..., 3] = pixels[..., 3] * self.painter().opacity()
        matrix = place.m11(), place.m12(), place.m21(), place.m22(), place.dx(), place.dy()
        self.items.append(Picture(pixels, matrix))

    def _take_halo(self, letters: QPainterPath) -> _Shape | None:
        """QGIS paints a buffer as the outline of the same letters, which would not follow edits."""
        bounds = letters.boundingRect()
        for index in reversed(range(len(self.items))[-HALO_SEARCH:]):
            if isinstance(shape := self.items[index], _Shape) and shape.edge[3]:
                apart = np.subtract(shape.path.boundingRect().getCoords(), bounds.getCoords())
                if np.abs(apart).max() < 0.15 * min(bounds.width(), bounds.height()):
                    return self.items.pop(index)
        return None


def _template(path: QPainterPath) -> Path:
    points, codes, start = [], [], None
    elements = [path.elementAt(index) for index in range(path.elementCount())]
    for element, following in zip(elements, [*elements[1:], None]):
        points.append((element.x, element.y))
        codes.append(CODES.get(element.type, Path.CURVE4))
        if element.isMoveTo():
            start = points[-1]
        elif points[-1] == start and (following is None or following.isMoveTo()):
            points.append(start)
            codes.append(Path.CLOSEPOLY)
    return Path(points or [(0, 0)], codes or [Path.MOVETO])


def _scale(transform: QTransform) -> float:
    return abs(transform.determinant()) ** 0.5


def _is_spaced(font: QFont) -> bool:
    return font.letterSpacingType() == QFont.SpacingType.AbsoluteSpacing


def _typeface(raw: QRawFont) -> Typeface:
    # Qt 5 and Qt 6 count weights differently, and the font's own table counts as SVG does.
    weight = int.from_bytes(bytes(raw.fontTable("OS/2"))[4:6], "big") or 400
    # The file of a variable font would be shown in its default weight.
    names = b"" if raw.fontTable("fvar") else bytes(raw.fontTable("name"))
    file = font_file(raw.familyName(), names) if names else ""
    italic = raw.style() != QFont.Style.StyleNormal
    return Typeface(raw.familyName(), max(round(weight, -2), 100), italic, file)
