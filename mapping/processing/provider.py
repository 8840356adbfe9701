"""Registers the algorithms."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .design_file import DesignFile
from .layer import StylizeLayer
from .layout_map import StylizeLayout
from .map import StylizeMap
from .recognise_layer import RecogniseLayer
from .web_tiles import WebTiles

ALGORITHMS = StylizeLayer, StylizeMap, StylizeLayout, WebTiles, DesignFile, RecogniseLayer


class Provider(QgsProcessingProvider):
    """Its algorithms are named `geotoon:NAME`."""

    def id(self) -> str:
        return "geotoon"

    def name(self) -> str:
        return "GeoToon"

    def icon(self) -> QIcon:
        return QIcon(str(Path(__file__).parents[2] / "icons" / "geotoon.svg"))

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[tuple[str, str]]:
        """QGIS 4 asks this instead."""
        return [("GTiff", suffix) for suffix in self.supportedOutputRasterLayerExtensions()]

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())
