"""Private copies of layers, so that a job outlives any change to the project."""

from __future__ import annotations

import re

from qgis.core import (
    QgsFeature,
    QgsFeatureRequest,
    QgsMapLayer,
    QgsMapLayerStyle,
    QgsRasterLayer,
    QgsRasterMinMaxOrigin,
    QgsReadWriteContext,
    QgsVectorLayer,
)
from qgis.PyQt.QtXml import QDomDocument

from ...stylize.errors import SourceError
from ..compat import server_attribution
from ..i18n import tr

FEATURE_ID, KEPT_ID = re.compile(r"[$@]id\b"), "geotoon_feature_id"


def snapshot(layer: QgsMapLayer, style_xml: str = "") -> QgsMapLayer:
    """Copy a layer as the user sees it, or in a theme's style. Call it on the layer's thread."""
    # `clone` leaves out nodata values, time settings and more. What QGIS saves has them all.
    if isinstance(layer, QgsRasterLayer):
        copy = _saved_and_opened(layer)
    else:
        if not style_xml:
            (style := QgsMapLayerStyle()).readFromLayer(layer)
            style_xml = style.xmlData()
        if isinstance(layer, QgsVectorLayer) and (
            layer.isModified() or layer.providerType() == "memory"
        ):
            copy, style_xml = _in_memory(layer, style_xml)
        else:
            copy = layer.clone()
    check_readable(copy)
    if style_xml:
        QgsMapLayerStyle(style_xml).writeToLayer(copy)
    if isinstance(copy, QgsRasterLayer) and copy.renderer() is not None:
        _freeze_stretch(copy)
    return copy


def check_readable(layer: QgsMapLayer) -> None:
    """Refuse a layer whose source QGIS cannot open."""
    if not layer.isValid():
        text = tr('The layer "{}" cannot be read; repair or hide it.')
        raise SourceError(text.format(layer.name()))


def _saved_and_opened(layer: QgsRasterLayer) -> QgsRasterLayer:
    document, context = QDomDocument(), QgsReadWriteContext()
    element = document.createElement("maplayer")
    layer.writeLayerXml(element, document, context)
    copy = QgsRasterLayer()
    copy.readLayerXml(element, context)
    return copy


def _in_memory(layer: QgsVectorLayer, style_xml: str) -> tuple[QgsVectorLayer, str]:
    """Copy the features, unsaved edits too. They are numbered anew, so their ids get a field."""
    copy = layer.materialize(QgsFeatureRequest().setFilterFids([]))
    copy.dataProvider().addFeatures([_storable(feature) for feature in layer.getFeatures()])
    copy.updateExtents()
    metadata = layer.metadata()
    metadata.setRights([*metadata.rights(), server_attribution(layer)])
    copy.setMetadata(metadata)
    if FEATURE_ID.search(style_xml):
        provider, column = copy.dataProvider(), copy.fields().count()
        # The way to name a field's type differs between versions, except in a URI.
        template = QgsVectorLayer(f"None?field={KEPT_ID}:long", "", "memory")
        provider.addAttributes(template.fields().toList())
        pairs = zip(copy.getFeatures(), layer.getFeatures())
        provider.changeAttributeValues({new.id(): {column: old.id()} for new, old in pairs})
        copy.updateFields()
    return copy, FEATURE_ID.sub(KEPT_ID, style_xml)


def _storable(feature: QgsFeature) -> QgsFeature:
    """An unsaved feature may have "Autogenerate" for a number, which a memory layer refuses."""
    if feature.id() < 0:
        for column, field in enumerate(feature.fields()):
            try:
                field.convertCompatible(feature[column])
            except ValueError:
                feature[column] = None
    return feature


def _freeze_stretch(layer: QgsRasterLayer) -> None:
    """Keep the stretch that is on screen. QGIS would measure it again for each tile."""
    origin = layer.renderer().minMaxOrigin()
    origin.setExtent(QgsRasterMinMaxOrigin.Extent.WholeRaster)
    layer.renderer().setMinMaxOrigin(origin)
