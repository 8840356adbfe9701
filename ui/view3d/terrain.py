"""The ground under a 3D view."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Callable

from qgis.core import (
    Qgis,
    QgsCoordinateTransform,
    QgsCsException,
    QgsMapLayer,
    QgsMapSettings,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
)

from .views import View, is_globe

Heights = Callable[[float, float], float]
"""The ground's height at a place in the view's CRS, or NaN where it is unknown."""


def adopt_terrain(project: QgsProject, shown: QgsMapSettings) -> QgsRasterLayer | None:
    """Give a flat project the topmost elevation model under the map as terrain, and return it."""
    from qgis.core import QgsRasterDemTerrainProvider

    if project.elevationProperties().terrainProvider().type() != "flat":
        return None
    for layer in filter(_holds_heights, project.layerTreeRoot().layerOrder()):
        if shown.layerExtentToOutputExtent(layer, layer.extent()).intersects(shown.extent()):
            provider = QgsRasterDemTerrainProvider()
            provider.setLayer(layer)
            project.elevationProperties().setTerrainProvider(provider)
            return layer
    return None


def elevation_model(view: View) -> QgsRasterLayer | None:
    """The raster that shapes the view's terrain, if one does."""
    settings = view.mapSettings()
    shaped = settings.terrainRenderingEnabled() and settings.terrainSettings().type() == "dem"
    return settings.terrainSettings().layer() if shaped and not is_globe(view) else None


def layers_of(view: View) -> list[QgsMapLayer]:
    """All that a view draws from. Its elevation model need not be one that is shown."""
    layers, model = view.mapSettings().layers(), elevation_model(view)
    return layers if model is None or model in layers else [*layers, model]


def heights_of(view: View) -> Heights:
    """The heights of the view's elevation model, as it draws them."""
    if (layer := elevation_model(view)) is None:
        return lambda x, y: math.nan
    terrain, to_view = view.mapSettings().terrainSettings(), _to_view(layer, view)

    def height(x: float, y: float) -> float:
        with suppress(QgsCsException):
            place = to_view.transform(QgsPointXY(x, y), Qgis.TransformDirection.Reverse)
            value, _ = layer.dataProvider().sample(place, 1)
            return value * terrain.verticalScale() + terrain.elevationOffset()
        return math.nan

    return height


def sharpen_terrain(view: View, pixel_size: float) -> None:
    """Let the terrain's texture be as fine as some imagery. QGIS stops at one map unit."""
    terrain = view.mapSettings().terrainSettings()
    if terrain.maximumGroundError() > pixel_size / 2:
        (terrain := terrain.clone()).setMaximumGroundError(pixel_size / 2)
        view.mapSettings().setTerrainSettings(terrain)


def extent_in(view: View, layer: QgsMapLayer) -> QgsRectangle:
    """A layer's extent in the view's CRS; empty if it has none there."""
    with suppress(QgsCsException):
        return _to_view(layer, view).transformBoundingBox(layer.extent())
    return QgsRectangle()


def _to_view(layer: QgsMapLayer, view: View) -> QgsCoordinateTransform:
    settings = view.mapSettings()
    return QgsCoordinateTransform(layer.crs(), settings.crs(), settings.transformContext())


def _holds_heights(layer: QgsMapLayer) -> bool:
    """Imagery comes as unsigned integers; heights need a sign or a fraction."""
    if not isinstance(layer, QgsRasterLayer) or not layer.isValid():
        return False
    signed = Qgis.DataType.Int16, Qgis.DataType.Float32, Qgis.DataType.Float64
    plausible = layer.bandCount() == 1 and layer.dataProvider().dataType(1) in signed
    return plausible or layer.elevationProperties().isEnabled()
