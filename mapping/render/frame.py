"""A grid of pixels on the ground, and the map settings that render a part of it."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass, replace

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsGeometry,
    QgsMapSettings,
    QgsPointXY,
    QgsRectangle,
)
from qgis.PyQt.QtCore import QSize

from ...stylize.raster.canvas import Canvas
from ...stylize.raster.grid import Window
from ...stylize.raster.ground import Ground, Point, ground_of
from ...stylize.raster.resampling import pixel_aspect

SLACKS = [2e-4 * 1.01**n for n in range(128)]
"""In pixels."""
SNAP = 1e-3
"""An edge that overshoots a pixel by less than this is rounding error."""


@dataclass(frozen=True)
class Frame:
    """Square pixels from a top left corner, turned clockwise on screen by `rotation` degrees."""

    wkt: str
    left: float
    top: float
    pixel_size: float
    width: int = 0
    height: int = 0
    rotation: float = 0.0
    squeeze: float = 1.0
    """A pixel's height over its width, for a raster whose pixels are all but square."""

    @classmethod
    def of_view(cls, view: QgsMapSettings) -> Frame:
        """What a canvas shows, in logical pixels, so that screen scaling changes nothing."""
        corner = view.mapToPixel().toMapCoordinates(0, 0)
        size = view.outputSize()
        return cls(
            crs_text(view.destinationCrs()),
            corner.x(),
            corner.y(),
            view.mapUnitsPerPixel(),
            size.width(),
            size.height(),
            view.rotation(),
        )

    @property
    def crs(self) -> QgsCoordinateReferenceSystem:
        return QgsCoordinateReferenceSystem.fromWkt(self.wkt)

    @property
    def geotransform(self) -> tuple[float, float, float, float, float, float]:
        angle = math.radians(self.rotation)
        along, across = self.pixel_size * math.cos(angle), self.pixel_size * math.sin(angle)
        return self.left, along, across * self.squeeze, self.top, across, -along * self.squeeze

    @property
    def aspect(self) -> float:
        return pixel_aspect(self.geotransform, self.width, self.height, self.crs.isGeographic())

    @property
    def ground(self) -> Ground:
        degrees = QgsCoordinateReferenceSystem("EPSG:4326")
        transform = QgsCoordinateTransform(self.crs, degrees, QgsCoordinateTransformContext())

        def to_degrees(point: Point) -> Point:
            with suppress(QgsCsException):
                if transform.isValid():
                    found = transform.transform(QgsPointXY(*point))
                    return found.x(), found.y()
            return math.nan, math.nan

        return ground_of(self.geotransform, self.width, self.height, to_degrees)

    def finer(self, canvas: Canvas) -> Frame:
        """A part of this frame, on smaller pixels."""
        corner, size = self.to_map(canvas.left, canvas.top), self.pixel_size / canvas.zoom
        return replace(
            self,
            left=corner.x(),
            top=corner.y(),
            pixel_size=size,
            width=canvas.width,
            height=canvas.height,
        )

    def to_map(self, column: float, row: float) -> QgsPointXY:
        left, a, b, top, d, e = self.geotransform
        return QgsPointXY(left + a * column + b * row, top + d * column + e * row)

    def to_pixel(self, x: float, y: float) -> tuple[float, float]:
        left, a, b, top, d, e = self.geotransform
        east, north, area = x - left, y - top, self.pixel_size**2
        return (a * east + d * north) / area, (b * east + e * north) / (area * self.squeeze**2)

    def outline(self) -> QgsGeometry:
        corners = (0, 0), (self.width, 0), (self.width, self.height), (0, self.height), (0, 0)
        return QgsGeometry.fromPolygonXY([[self.to_map(*corner) for corner in corners]])

    def crop(self, window: Window) -> Frame:
        corner = self.to_map(window.x, window.y)
        return replace(
            self, left=corner.x(), top=corner.y(), width=window.width, height=window.height
        )

    def grown(self, margin: int) -> Frame:
        return self.crop(
            Window(-margin, -margin, self.width + 2 * margin, self.height + 2 * margin)
        )

    def covering(self, shape: QgsGeometry) -> Frame:
        """The least part of this grid, extended without end, that holds a shape."""
        columns, rows = zip(*(self.to_pixel(v.x(), v.y()) for v in shape.vertices()))
        x, y = math.floor(min(columns) + SNAP), math.floor(min(rows) + SNAP)
        right, bottom = math.ceil(max(columns) - SNAP), math.ceil(max(rows) - SNAP)
        return self.crop(Window(x, y, right - x, bottom - y))

    def aim(self, settings: QgsMapSettings) -> QgsMapSettings:
        """A copy of some map settings that renders exactly this frame."""
        centre, aimed = self.to_map(self.width / 2, self.height / 2), QgsMapSettings(settings)
        aimed.setOutputSize(QSize(self.width, self.height))
        aimed.setRotation(0)
        # QGIS rounds a raster's edges outwards, so one that overshoots a pixel by a rounding
        # error, or by its squeeze, is stretched by a whole pixel. A little slack keeps the edges
        # of a layer inside. Those of the view stay inside with some amounts and not with others.
        for slack in SLACKS:
            growth = 1 + slack / max(
                min(self.width, self.height), max(self.width, self.height) / 8, 1
            )
            half = self.pixel_size * max(self.squeeze, 1) * growth / 2
            x, y = self.width * half, self.height * half
            aimed.setExtent(
                QgsRectangle(centre.x() - x, centre.y() - y, centre.x() + x, centre.y() + y)
            )
            if _corners_stay_inside(aimed):
                break
        aimed.setRotation(self.rotation)
        return aimed


def _corners_stay_inside(view: QgsMapSettings) -> bool:
    box, size, to_pixel = view.visibleExtent(), view.outputSize(), view.mapToPixel().transform
    first = to_pixel(QgsPointXY(box.xMinimum(), box.yMaximum()))
    last = to_pixel(QgsPointXY(box.xMaximum(), box.yMinimum()))
    return min(first.x(), first.y(), size.width() - last.x(), size.height() - last.y()) >= 0


def crs_text(crs: QgsCoordinateReferenceSystem) -> str:
    """A CRS in full. An authority's code would lose a custom one."""
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED)
