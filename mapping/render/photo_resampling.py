"""How QGIS resamples the private copy of a photo that is not shown at its own size."""

from __future__ import annotations

from qgis.core import (
    Qgis,
    QgsMapLayer,
    QgsMapSettings,
    QgsMultiBandColorRenderer,
    QgsRasterDataProvider,
    QgsRasterLayer,
)

MAGNIFIED = 1.05

MOST_AVERAGED = 4.0
"""The most pixels a side that are read for one of the map's."""


def magnification(layer: QgsRasterLayer, view: QgsMapSettings) -> float:
    """How many pixels of a view one pixel of a raster file spans."""
    shown = view.layerExtentToOutputExtent(layer, layer.extent()).width() / view.mapUnitsPerPixel()
    return shown / max(layer.width(), 1)


def magnify_smoothly(layer: QgsMapLayer, view: QgsMapSettings) -> None:
    """Zoomed in, QGIS shows a photo's pixels as squares, which an engine would take for shapes."""
    if not _is_photo(layer):
        return
    provider = layer.dataProvider()
    chosen = layer.resampleFilter().zoomedInResampler() or provider.isProviderResamplingEnabled()
    if not chosen and magnification(layer, view) > MAGNIFIED:
        provider.setZoomedInResamplingMethod(QgsRasterDataProvider.ResamplingMethod.Cubic)
        layer.setResamplingStage(Qgis.RasterResamplingStage.Provider)


def reduce_smoothly(layer: QgsMapLayer, view: QgsMapSettings) -> None:
    """Zoomed out, QGIS picks single pixels of a photo, and an engine would draw that as speckle."""
    if _is_photo(layer) and magnification(layer, view) < 1 / MAGNIFIED:
        provider = layer.dataProvider()
        provider.setZoomedOutResamplingMethod(QgsRasterDataProvider.ResamplingMethod.Average)
        provider.setMaxOversampling(MOST_AVERAGED)
        layer.setResamplingStage(Qgis.RasterResamplingStage.Provider)


def _is_photo(layer: QgsMapLayer) -> bool:
    is_file = layer.providerType() == "gdal"
    return is_file and isinstance(layer.renderer(), QgsMultiBandColorRenderer)
