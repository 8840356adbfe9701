"""The features that a vector layer shows, as the records of a guide."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from qgis.core import (
    QgsCoordinateTransform,
    QgsCsException,
    QgsExpressionContextUtils,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsMapSettings,
    QgsRenderContext,
    QgsVectorLayer,
    QgsVectorLayerTemporalContext,
    QgsWkbTypes,
)

from ....stylize.guides.guide_layers import Record

PLAIN_TYPES = range(1, 7)
"""Points, lines and polygons, single or multiple, as WKB numbers them."""


def vector_records(layer: QgsVectorLayer, view: QgsMapSettings) -> Iterator[Record]:
    """What a view shows of a private copy of a layer, in the view's CRS."""
    names, to_view = layer.fields().names(), view.layerTransform(layer)
    for feature in _shown(layer, view):
        attributes = plain_attributes(names, feature.attributes())
        for wkb in plain_wkb(feature.geometry(), to_view):
            yield wkb, attributes


def plain_attributes(names: Iterable[str], values: Iterable[Any]) -> dict[str, Any]:
    """Text and numbers. A field that maps keys to values, as hstore and JSON do, is spread out."""
    attributes: dict[str, Any] = {}
    for name, value in zip(names, values):
        if isinstance(value, (str, int, float)):
            attributes[name] = value
        elif isinstance(value, dict):
            attributes = {**plain_attributes(value, value.values()), **attributes}
    return attributes


def plain_wkb(geometry: QgsGeometry, transform: QgsCoordinateTransform) -> Iterator[bytes]:
    """A geometry in two dimensions with straight edges. What a CRS cannot show is left out."""
    kind = geometry.wkbType()
    if geometry.isEmpty():
        return
    if int(kind) in PLAIN_TYPES:
        with suppress(QgsCsException):
            geometry.transform(transform)
            yield bytes(geometry.asWkb())
    elif geometry.isMultipart():
        for part in geometry.asGeometryCollection():
            yield from plain_wkb(part, transform)
    else:
        multiple = ("MultiPoint", "MultiLineString", "MultiPolygon")[int(geometry.type())]
        for part in geometry.coerceToType(QgsWkbTypes.parseType(multiple)):
            yield from plain_wkb(part, transform)


def _shown(layer: QgsVectorLayer, view: QgsMapSettings) -> Iterator[QgsFeature]:
    """Leaves out hidden classes of the legend, features that no rule draws, and other times."""
    if not layer.isInScaleRange(view.scale()):
        return
    context = QgsRenderContext.fromMapSettings(view)
    context.expressionContext().appendScope(QgsExpressionContextUtils.layerScope(layer))
    request = QgsFeatureRequest(view.outputExtentToLayerExtent(layer, view.visibleExtent()))
    if view.isTemporal():
        (times := QgsVectorLayerTemporalContext()).setLayer(layer)
        if during := layer.temporalProperties().createFilterString(times, view.temporalRange()):
            request.setFilterExpression(during).setExpressionContext(context.expressionContext())
    if layer.renderer() is None or layer.renderer().type() == "singleSymbol":
        yield from layer.getFeatures(request)
        return
    renderer = layer.renderer().clone()
    renderer.startRender(context, layer.fields())
    try:
        for feature in layer.getFeatures(request):
            context.expressionContext().setFeature(feature)
            if renderer.willRenderFeature(feature, context):
                yield feature
    finally:
        renderer.stopRender(context)
