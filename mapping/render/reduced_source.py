"""A map whose photos may be shown far smaller than they are."""

from __future__ import annotations

from qgis.core import Qgis, QgsMapLayer, QgsMultiBandColorRenderer, QgsRasterDataProvider

from .map_source import MapSource
from .snapshot import MAGNIFIED, magnification

MOST_AVERAGED = 4.0
"""The most pixels a side that are read for one of the map's."""


class ReducedSource(MapSource):
    """Zoomed out, QGIS picks single pixels of a photo, and an engine would draw that as speckle."""

    def layers(self) -> list[QgsMapLayer]:
        view, layers = self.recipe.frame.aim(self._renderer.settings), super().layers()
        for layer in self.copies.drawn:
            is_photo = layer.providerType() == "gdal" and isinstance(
                layer.renderer(), QgsMultiBandColorRenderer
            )
            if is_photo and magnification(layer, view) < 1 / MAGNIFIED:
                provider = layer.dataProvider()
                provider.setZoomedOutResamplingMethod(
                    QgsRasterDataProvider.ResamplingMethod.Average
                )
                provider.setMaxOversampling(MOST_AVERAGED)
                layer.setResamplingStage(Qgis.RasterResamplingStage.Provider)
        return layers
