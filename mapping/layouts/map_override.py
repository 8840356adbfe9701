"""Shows cartoons in a layout's map, through the override of its layers.

The map's own layers, theme and locks stay as they are, and show again when the override goes.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from qgis.core import (
    QgsExpression,
    QgsLayoutItemMap,
    QgsLayoutObject,
    QgsMapLayer,
    QgsProject,
    QgsProperty,
    QgsRasterLayer,
)

from ..render.recipe import Recipe

LAYERS = QgsLayoutObject.DataDefinedProperty.MapLayers
CARTOONS, OWN_OVERRIDE = "geotoon/cartoons", "geotoon/own_layers"
"""Properties of a map: the ids of its cartoons, and the expression that it had before."""

SEPARATOR = "|"


def vector_layers(recipe: Recipe, project: QgsProject) -> list[QgsMapLayer]:
    """The layers that stay in the map with a cartoon, for their labels and for the legend."""
    layers = (project.mapLayer(name) for name in recipe.layers)
    return [
        layer for layer in layers if layer is not None and not isinstance(layer, QgsRasterLayer)
    ]


def can_stay_live(recipes: Sequence[Recipe], project: QgsProject) -> bool:
    """The override knows layers only by name, so it cannot tell namesakes apart."""
    counts = Counter(layer.name() for layer in project.mapLayers().values())
    names = {layer.name() for recipe in recipes for layer in vector_layers(recipe, project)}
    return all(counts[name] == 1 and SEPARATOR not in name for name in names)


def set_override(
    item: QgsLayoutItemMap, cartoons: Sequence[str], stacks: Mapping[int | None, Sequence[str]]
) -> None:
    """`stacks` has the ids of the layers to show, topmost first, by the atlas's feature if any."""
    remove_override(item)
    own = item.dataDefinedProperties().property(LAYERS)
    item.setCustomProperty(OWN_OVERRIDE, own.asExpression() if own.isActive() else "")
    item.setCustomProperty(CARTOONS, SEPARATOR.join(cartoons))
    # If a layer is removed, the whole is NULL, and the map shows its own layers again.
    cases = (
        f"WHEN {'true' if feature is None else f'@atlas_featureid = {feature}'} THEN "
        + f" || '{SEPARATOR}' || ".join(
            f"layer_property({QgsExpression.quotedString(name)}, 'name')" for name in stack
        )
        for feature, stack in stacks.items()
    )
    _set_layers(item, QgsProperty.fromExpression("\n".join(["CASE", *cases, "END"])))


def remove_override(item: QgsLayoutItemMap) -> None:
    """Let a map show its own layers."""
    if cartoons_in(item):
        own = item.customProperty(OWN_OVERRIDE, "")
        _set_layers(item, QgsProperty.fromExpression(own) if own else QgsProperty())
        item.removeCustomProperty(CARTOONS)
        item.removeCustomProperty(OWN_OVERRIDE)


def cartoons_in(item: QgsLayoutItemMap) -> list[str]:
    """The ids of the cartoons that a map shows."""
    return [name for name in item.customProperty(CARTOONS, "").split(SEPARATOR) if name]


def _set_layers(item: QgsLayoutItemMap, layers: QgsProperty) -> None:
    item.dataDefinedProperties().setProperty(LAYERS, layers)
    item.invalidateCache()
