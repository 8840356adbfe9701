"""The ground under a 3D view."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Callable

from qgis.core import (
    Qgis,
    QgsCoordinateTransform,
    QgsCsException,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
)

from .views import View

Heights = Callable[[float, float], float]
"""The ground's height at a place in the view's CRS, or NaN where it is unknown."""


def adopt_terrain(project: QgsProject) -> QgsRasterLayer | None:
    """Give a flat project its topmost elevation model as terrain, and return that layer."""
    from qgis.core import QgsRasterDemTerrainProvider

    if project.elevationProperties().terrainProvider().type() != "flat":
        return None
    layer = next(filter(_holds_heights, project.layerTreeRoot().layerOrder()), None)
    if layer is not None:
        provider = QgsRasterDemTerrainProvider()
        provider.setLayer(layer)
        project.elevationProperties().setTerrainProvider(provider)
    return layer


def heights_of(view: View, project: QgsProject) -> Heights:
    """The heights of the view's elevation model, as it draws them."""
    settings = view.mapSettings()
    if hasattr(settings, "terrainSettings"):
        terrain = settings.terrainSettings()
        scale, offset = terrain.verticalScale(), terrain.elevationOffset()
    else:
        # Before 3.42 a view hides its terrain, which is the project's unless it was changed.
        terrain = project.elevationProperties().terrainProvider()
        scale, offset = settings.terrainVerticalScale(), settings.terrainElevationOffset()
    layer = terrain.layer() if hasattr(terrain, "layer") else None
    if not isinstance(layer, QgsRasterLayer) or not settings.terrainRenderingEnabled():
        return lambda x, y: math.nan
    to_layer = QgsCoordinateTransform(settings.crs(), layer.crs(), project)

    def height(x: float, y: float) -> float:
        with suppress(QgsCsException):
            value, _ = layer.dataProvider().sample(to_layer.transform(QgsPointXY(x, y)), 1)
            return value * scale + offset
        return math.nan

    return height


def _holds_heights(layer: object) -> bool:
    """Imagery comes as unsigned integers; heights need a sign or a fraction."""
    if not isinstance(layer, QgsRasterLayer) or not layer.isValid():
        return False
    signed = Qgis.DataType.Int16, Qgis.DataType.Float32, Qgis.DataType.Float64
    plausible = layer.bandCount() == 1 and layer.dataProvider().dataType(1) in signed
    return plausible or layer.elevationProperties().isEnabled()
