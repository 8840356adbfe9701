"""A grid of pixels on the ground, and the map settings that render a part of it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsGeometry,
    QgsMapSettings,
    QgsPointXY,
    QgsRectangle,
)
from qgis.PyQt.QtCore import QSize

from ...stylize.raster.grid import Window
from ...stylize.raster.resampling import pixel_aspect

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
        return self.left, along, across, self.top, across, -along

    @property
    def aspect(self) -> float:
        return pixel_aspect(self.geotransform, self.width, self.height, self.crs.isGeographic())

    def to_map(self, column: float, row: float) -> QgsPointXY:
        left, a, b, top, d, e = self.geotransform
        return QgsPointXY(left + a * column + b * row, top + d * column + e * row)

    def to_pixel(self, x: float, y: float) -> tuple[float, float]:
        left, a, b, top, d, e = self.geotransform
        east, north, area = x - left, y - top, self.pixel_size**2
        return (a * east + d * north) / area, (b * east + e * north) / area

    def outline(self) -> QgsGeometry:
        corners = (0, 0), (self.width, 0), (self.width, self.height), (0, self.height), (0, 0)
        return QgsGeometry.fromPolygonXY([[self.to_map(*corner) for corner in corners]])

    def crop(self, window: Window) -> Frame:
        corner = self.to_map(window.x, window.y)
        return replace(
            self, left=corner.x(), top=corner.y(), width=window.width, height=window.height
        )

    def covering(self, shape: QgsGeometry) -> Frame:
        """The least part of this grid, extended without end, that holds a shape."""
        columns, rows = zip(*(self.to_pixel(v.x(), v.y()) for v in shape.vertices()))
        x, y = math.floor(min(columns) + SNAP), math.floor(min(rows) + SNAP)
        right, bottom = math.ceil(max(columns) - SNAP), math.ceil(max(rows) - SNAP)
        return self.crop(Window(x, y, right - x, bottom - y))

    def aim(self, settings: QgsMapSettings) -> QgsMapSettings:
        """A copy of some map settings that renders exactly this frame."""
        centre = self.to_map(self.width / 2, self.height / 2)
        x, y = self.width * self.pixel_size / 2, self.height * self.pixel_size / 2
        aimed = QgsMapSettings(settings)
        aimed.setOutputSize(QSize(self.width, self.height))
        aimed.setExtent(
            QgsRectangle(centre.x() - x, centre.y() - y, centre.x() + x, centre.y() + y)
        )
        aimed.setRotation(self.rotation)
        return aimed


def crs_text(crs: QgsCoordinateReferenceSystem) -> str:
    """A CRS in full. An authority's code would lose a custom one."""
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED)
