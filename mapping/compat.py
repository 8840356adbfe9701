"""The differences between QGIS 3.22 and later versions."""

from __future__ import annotations

from qgis.core import (
    Qgis,
    QgsMapLayer,
    QgsMapSettings,
    QgsNullSymbolRenderer,
    QgsRenderContext,
    QgsTileMatrix,
    QgsVectorLayer,
    QgsVectorTileBasicRenderer,
    QgsVectorTileLayer,
    QgsWkbTypes,
)

VERSION = Qgis.versionInt()

POLYGON = (
    Qgis.GeometryType.Polygon if VERSION >= 33000 else QgsWkbTypes.GeometryType.PolygonGeometry
)


def draw_only_labels(settings: QgsMapSettings, layers: list[QgsMapLayer]) -> None:
    """Set up a render of these layers' labels without their symbols. May change the layers."""
    settings.setLayers(layers)
    settings.setFlag(Qgis.MapSettingsFlag.DrawLabeling, True)
    if VERSION >= 32400:
        settings.setFlag(Qgis.MapSettingsFlag.SkipSymbolRendering, True)
        return
    for layer in layers:
        if not isinstance(layer, QgsVectorLayer):
            layer.setRenderer(QgsVectorTileBasicRenderer())
        elif symbols := layer.renderer().symbols(QgsRenderContext()):
            # The renderer stays, as it decides which features have a label.
            for symbol in symbols:
                symbol.setOpacity(0)
        else:
            layer.setRenderer(QgsNullSymbolRenderer())


def server_attribution(layer: QgsMapLayer) -> str:
    """The attribution on a layer's server tab, where basemap plugins put it."""
    return (layer.serverProperties() if VERSION >= 33800 else layer).attribution()


def tile_matrix(layer: QgsVectorTileLayer, zoom: int) -> QgsTileMatrix:
    """Before 3.26, vector tiles are always those of Web Mercator."""
    if VERSION < 32600:
        return QgsTileMatrix.fromWebMercator(zoom)
    return layer.tileMatrixSet().tileMatrix(zoom)
