"""Registers the algorithms."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .layer import StylizeLayer
from .map import StylizeMap


class Provider(QgsProcessingProvider):
    """`geotoon:stylizelayer` and `geotoon:stylizemap`."""

    def id(self) -> str:
        return "geotoon"

    def name(self) -> str:
        return "GeoToon"

    def icon(self) -> QIcon:
        return QIcon(str(Path(__file__).parents[2] / "icons" / "geotoon.svg"))

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]

    def loadAlgorithms(self) -> None:
        self.addAlgorithm(StylizeLayer())
        self.addAlgorithm(StylizeMap())
