"""Guesses a layer's role from its name and fields, unless its symbology says otherwise."""

from __future__ import annotations

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsMapLayer,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsRenderContext,
    QgsSimpleFillSymbolLayer,
    QgsSymbol,
    QgsVectorLayer,
    QgsVectorTileLayer,
)
from qgis.PyQt.QtCore import Qt

from ....stylize.guides.roles import (
    CORRECTIONS,
    HEIGHT,
    KIND_KEYS,
    LINES,
    OSM_KEYS,
    POLYGONS,
    TAGGED,
    Role,
    can_draw,
    guess_role,
    is_height,
)
from ..layer_facts import may_be_online

SHOWS_VALUES = (
    *("graduatedSymbol", "heatmapRenderer", "pointCluster", "pointDisplacement"),
    *("invertedPolygonRenderer", "nullSymbol"),
)
"""A layer with one of these renderers is on the map for something other than its shapes."""

KIND_FIELDS = {*OSM_KEYS, *KIND_KEYS, "amenity", "surface", "category"}
OUTLINE_LAYERS = ("SimpleLine", "MarkerLine", "HashLine", "ArrowLine", "CentroidFill")
FEWEST_IN_NETWORK = 4
"""Fewer lines with no tags are someone's route or track, and no network of roads or rails."""

LABELS, BUILDINGS = Role.LABELS.name.lower(), Role.BUILDINGS.name.lower()


def possible_roles(layer: QgsMapLayer) -> list[str]:
    """The roles that a layer's kind and geometry allow."""
    if isinstance(layer, QgsRasterLayer):
        return [HEIGHT] if layer.providerType() == "gdal" and layer.bandCount() == 1 else []
    if not isinstance(layer, (QgsVectorLayer, QgsVectorTileLayer)) or not layer.isSpatial():
        return []
    dimension = _dimension(layer)
    roles = [role for role in Role if dimension is None or can_draw(role, dimension)]
    own = [CORRECTIONS] if "role" in _field_names(layer) else []
    return [*(role.name.lower() for role in roles), TAGGED, *own]


def role_by_name(layer: QgsMapLayer) -> str:
    """What a layer's name, its table's name and its fields say, or "" if they say nothing."""
    if not possible_roles(layer):
        return ""
    if isinstance(layer, QgsRasterLayer):
        return HEIGHT if is_height(layer.name()) else ""
    if isinstance(layer, QgsVectorTileLayer):
        return TAGGED
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    name, table = layer.name(), parts.get("layerName") or ""
    # Processing may name a table after its file. A name that the user gave says more.
    named_after_file = table and name in str(parts.get("path"))
    return guess_role(table if named_after_file else name, _dimension(layer), _field_names(layer))


def guessed_role(layer: QgsMapLayer) -> str:
    """The role of a layer on a map, or "" if drawing it so would lose what it is there to show."""
    role = role_by_name(layer)
    if not isinstance(layer, QgsVectorLayer) or role in ("", CORRECTIONS):
        return role
    if _shows_values(layer) or _is_route(layer, role):
        return ""
    # An outline marks a boundary, except that footprints over a photo are shown so too.
    outlined = _dimension(layer) == POLYGONS and not fills_ground(layer)
    return "" if outlined and role not in (BUILDINGS, TAGGED) else role


def fills_ground(layer: QgsMapLayer) -> bool:
    """Whether a layer paints areas, and so would hide a cartoon if it were drawn on top."""
    if not isinstance(layer, QgsVectorLayer):
        return True
    if _dimension(layer) != POLYGONS or layer.renderer() is None:
        return False
    return any(map(_fills, layer.renderer().symbols(QgsRenderContext())))


def _dimension(layer: QgsMapLayer) -> int | None:
    """QGIS numbers points, lines and polygons as their dimensions."""
    kind = int(layer.geometryType()) if isinstance(layer, QgsVectorLayer) else None
    return kind if kind is not None and kind <= POLYGONS else None


def _field_names(layer: QgsMapLayer) -> set[str]:
    names = layer.fields().names() if isinstance(layer, QgsVectorLayer) else ()
    return {name.casefold() for name in names}


def _fills(symbol: QgsSymbol) -> bool:
    return any(
        part.brushStyle() != Qt.BrushStyle.NoBrush and part.color().alpha()
        if isinstance(part, QgsSimpleFillSymbolLayer)
        else part.layerType() not in OUTLINE_LAYERS
        for part in symbol.symbolLayers()
        if part.enabled()
    )


def _shows_values(layer: QgsVectorLayer) -> bool:
    renderer = layer.renderer()
    if isinstance(renderer, QgsCategorizedSymbolRenderer):
        return renderer.classAttribute().strip('"').casefold() not in KIND_FIELDS
    return renderer is None or renderer.type() in SHOWS_VALUES


def _is_route(layer: QgsVectorLayer, role: str) -> bool:
    if layer.providerType() == "gpx" or layer.storageType() == "GPX":
        return True
    networks = Role.ROADS.name.lower(), Role.RAILWAYS.name.lower()
    if role not in networks or _dimension(layer) != LINES or KIND_FIELDS & _field_names(layer):
        return False
    # A server may be slow to count.
    return not may_be_online(layer) and 0 <= layer.featureCount() < FEWEST_IN_NETWORK
