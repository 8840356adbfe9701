"""Private copies of layers, so that a job outlives any change to the project."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from qgis.core import (
    Qgis,
    QgsFeatureRequest,
    QgsMapLayer,
    QgsMapLayerStyle,
    QgsMapSettings,
    QgsMultiBandColorRenderer,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsRasterMinMaxOrigin,
    QgsRectangle,
    QgsVectorLayer,
)

from ...stylize.analysis.value_range import is_transparency
from ...stylize.errors import SourceError
from ..compat import SMOOTH, server_attribution
from ..i18n import tr
from ..results.gdal_io import file_tags

MAGNIFIED = 1.05
SAMPLE_SIDE = 256
ALPHA_TYPES = {Qgis.DataType.Byte: np.uint8, Qgis.DataType.UInt16: np.uint16}


def snapshot(layer: QgsMapLayer, style_xml: str = "") -> QgsMapLayer:
    """Copy a layer as the user sees it, or in a theme's style. Call it on the layer's thread."""
    if isinstance(layer, QgsVectorLayer) and layer.isModified():
        # A clone would not have the edits that are not saved yet.
        copy = layer.materialize(QgsFeatureRequest())
        style = QgsMapLayerStyle()
        style.readFromLayer(layer)
        style.writeToLayer(copy)
    else:
        copy = layer.clone()
    check_readable(copy)
    if style_xml:
        QgsMapLayerStyle(style_xml).writeToLayer(copy)
    if isinstance(copy, QgsRasterLayer) and copy.renderer() is not None:
        _freeze_stretch(copy)
        _drop_false_alpha(copy)
    return copy


def check_readable(layer: QgsMapLayer) -> None:
    """Refuse a layer whose source QGIS cannot open."""
    if not layer.isValid():
        text = tr('The layer "{}" cannot be read; repair or hide it.')
        raise SourceError(text.format(layer.name()))


def _freeze_stretch(layer: QgsRasterLayer) -> None:
    """Keep the stretch that is on screen. QGIS would measure it again for each tile."""
    origin = layer.renderer().minMaxOrigin()
    origin.setExtent(QgsRasterMinMaxOrigin.Extent.WholeRaster)
    layer.renderer().setMinMaxOrigin(origin)


def _drop_false_alpha(layer: QgsRasterLayer) -> None:
    band = layer.renderer().alphaBand()
    if layer.providerType() != "gdal" or band != 4:
        return
    half, centre = SAMPLE_SIDE * layer.rasterUnitsPerPixelX() / 2, layer.extent().center()
    middle = QgsRectangle(
        centre.x() - half, centre.y() - half, centre.x() + half, centre.y() + half
    )
    block = layer.dataProvider().block(band, middle, SAMPLE_SIDE, SAMPLE_SIDE)
    kind = ALPHA_TYPES.get(block.dataType())
    if kind and not is_transparency(np.frombuffer(bytes(block.data()), kind)):
        layer.renderer().setAlphaBand(-1)


def magnify_smoothly(layer: QgsMapLayer, view: QgsMapSettings) -> None:
    """Zoomed in, QGIS shows a photo's pixels as squares, which an engine would take for shapes."""
    if layer.providerType() != "gdal" or not isinstance(
        layer.renderer(), QgsMultiBandColorRenderer
    ):
        return
    provider = layer.dataProvider()
    chosen = layer.resampleFilter().zoomedInResampler() or provider.isProviderResamplingEnabled()
    shown = view.layerExtentToOutputExtent(layer, layer.extent()).width() / view.mapUnitsPerPixel()
    if not chosen and shown > MAGNIFIED * layer.width():
        provider.setZoomedInResamplingMethod(SMOOTH)
        layer.setResamplingStage(Qgis.RasterResamplingStage.Provider)


def attribution(layers: Iterable[QgsMapLayer]) -> str:
    """The credits of some layers, each once, from QGIS's metadata and the files' own tags."""
    credits = []
    for layer in layers:
        credits += [*layer.metadata().rights(), server_attribution(layer)]
        if layer.providerType() == "gdal":
            credits.append(file_tags(layer.source()).get("TIFFTAG_COPYRIGHT", ""))
    return "; ".join(dict.fromkeys(credit.strip() for credit in credits if credit.strip()))


def files_of(layers: Iterable[QgsMapLayer]) -> tuple[Path, ...]:
    """The local files that some layers read."""
    registry = QgsProviderRegistry.instance()
    parts = (registry.decodeUri(layer.providerType(), layer.source()) for layer in layers)
    return tuple(Path(part["path"]) for part in parts if part.get("path"))
