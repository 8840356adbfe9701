"""Areas on the ground, and the pixels that cover them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsGeometry,
    QgsMapLayer,
    QgsProject,
    QgsRasterLayer,
    QgsUnitTypes,
)

from ...stylize.errors import SourceError
from ...stylize.pipeline.source import check_size
from ...stylize.raster.grid import TILE
from ..compat import POLYGON
from ..i18n import tr
from .frame import Frame, crs_text

MOST_DRIFT = 0.4
"""Pixels count as square if, over one tile, they fall out of step by less than this many."""


@dataclass(frozen=True)
class Shape:
    """A polygon that is not empty."""

    geometry: QgsGeometry
    crs: QgsCoordinateReferenceSystem

    def __post_init__(self) -> None:
        if not self.geometry.area() > 0:
            raise SourceError(tr("The area is empty."))

    def to(self, crs: QgsCoordinateReferenceSystem, project: QgsProject) -> Shape:
        if self.crs == crs or not (self.crs.isValid() and crs.isValid()):
            return Shape(self.geometry, crs)
        # Straight edges bend in another CRS.
        geometry = self.geometry.densifyByDistance(self.geometry.length() / 256)
        try:
            geometry.transform(QgsCoordinateTransform(self.crs, crs, project))
        except QgsCsException as error:
            raise SourceError(tr("The area lies outside what the map's CRS can show.")) from error
        return Shape(geometry, crs)

    def grid(self, pixel_size: float, rotation: float = 0.0) -> Frame:
        """Pixels of a given size that start at this shape's corner."""
        box = self.geometry.boundingBox()
        return Frame(crs_text(self.crs), box.xMinimum(), box.yMaximum(), pixel_size, 0, 0, rotation)

    def frame_on(self, grid: Frame, project: QgsProject) -> Frame:
        """The part of a grid that covers this shape. An absurd size is refused here, at once."""
        frame = grid.covering(self.to(grid.crs, project).geometry)
        unit = QgsUnitTypes.toAbbreviatedString(frame.crs.mapUnits())
        check_size(frame.width, frame.height, frame.pixel_size, unit)
        return frame


def valid_polygons(shape: QgsGeometry) -> QgsGeometry:
    """A shape as a valid multipolygon. Repair turns a spike into a line, which is dropped."""
    parts = [part for part in shape.makeValid().asGeometryCollection() if part.type() == POLYGON]
    (joined := QgsGeometry.collectGeometry(parts)).convertToMultiType()
    return joined


def native_grid(layers: Iterable[QgsMapLayer], shape: Shape, project: QgsProject) -> Frame:
    """The pixels of the first raster that meets a shape, in the raster's own CRS."""
    for layer in layers:
        if not isinstance(layer, QgsRasterLayer) or not layer.isValid():
            continue
        sizes = layer.dataProvider().nativeResolutions()
        if layer.width() > 0:
            sizes = [abs(layer.rasterUnitsPerPixelX()), abs(layer.rasterUnitsPerPixelY())]
        if sizes and shape.to(layer.crs(), project).geometry.intersects(layer.extent()):
            whole = Shape(QgsGeometry.fromRect(layer.extent()), layer.crs())
            squeeze = sizes[1] / sizes[0] if layer.width() > 0 else math.inf
            if abs(squeeze - 1) * min(layer.height() or 1, TILE) < MOST_DRIFT:
                return replace(whole.grid(sizes[0]), squeeze=squeeze)
            # QGIS renders square pixels, so the finer side counts.
            return whole.grid(min(sizes))
    raise SourceError(tr("No raster in the area has a native resolution; give a pixel size."))
