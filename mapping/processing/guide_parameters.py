"""The parameters GUIDES and ROLES, of the algorithms that take one raster."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import (
    QgsMapLayer,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterString,
    QgsProviderRegistry,
    QgsProviderSublayerDetails,
    QgsRasterLayer,
)

from ...stylize.errors import SourceError
from ..i18n import tr
from .algorithm import Algorithm, Parameters, project_of

if TYPE_CHECKING:
    from ..render.guidance import LayerRole
    from ..render.recipe import Recipe


def guide_parameters() -> list[QgsProcessingParameterDefinition]:
    """GUIDES and ROLES."""
    label, kind = tr("Guides (vector layers, or heights)"), QgsProcessing.SourceType.TypeMapLayer
    guides = QgsProcessingParameterMultipleLayers("GUIDES", label, kind, None, True)
    label = tr("Their roles, if not as guessed (as in buildings,,water)")
    return [guides, QgsProcessingParameterString("ROLES", label, optional=True)]


def guides_help() -> str:
    """A paragraph of an algorithm's help."""
    return tr(
        "<b>Guides</b> are layers of buildings, roads, water and the like, or a raster of heights. "
        "They win over what is recognised in the imagery.\n"
    )


def with_guides(
    algorithm: Algorithm,
    recipe: Recipe,
    layer: QgsMapLayer,
    parameters: Parameters,
    context: QgsProcessingContext,
) -> tuple[Recipe, list[QgsMapLayer]]:
    """The recipe of a raster with its guides, and all its layers."""
    from ..render.guides.assignment import with_roles

    named = algorithm.listed_layers(parameters, "GUIDES", context)
    words = algorithm.parameterAsString(parameters, "ROLES", context).rstrip(", ")
    words = words.split(",") if words else []
    if len(words) > len(named):
        raise SourceError(tr("There are more roles than guides."))
    if not named:
        return recipe, [layer]
    roles: dict[QgsMapLayer, LayerRole] = {}
    for guide, word in zip(named, words + [""] * len(named)):
        tables = [guide] if word.strip() else _tables(guide, context)
        found = {table: role for table in tables if (role := _role(table, word))}
        if not found:
            text = tr('Nothing tells what "{}" is a guide to; give its role in ROLES.')
            raise SourceError(text.format(guide.name()))
        roles.update(found)
    layers = [*roles, layer]
    return with_roles(recipe, layers, project_of(context), list(roles.values())), layers


def _tables(layer: QgsMapLayer, context: QgsProcessingContext) -> list[QgsMapLayer]:
    """A file that is named alone stands for all its tables, of which QGIS opens only the first."""
    opened_here = context.temporaryLayerStore().mapLayer(layer.id()) is not None
    if not opened_here or layer.providerType() != "ogr" or "|" in layer.source():
        return [layer]
    tables = QgsProviderRegistry.instance().providerMetadata("ogr").querySublayers(layer.source())
    options = QgsProviderSublayerDetails.LayerOptions(context.transformContext())
    return [table.toLayer(options) for table in tables] if len(tables) > 1 else [layer]


def _role(layer: QgsMapLayer, word: str) -> LayerRole | None:
    from ...stylize.guides.roles import HEIGHT, checked_role
    from ..render.guidance import LayerRole
    from ..render.guides.assignment import NO_ROLE, chosen_role
    from ..render.guides.guessing import possible_roles, role_by_name

    role = checked_role(word) if word.strip() else chosen_role(layer).replace(NO_ROLE, "")
    role = role or (HEIGHT if isinstance(layer, QgsRasterLayer) else "")
    if role and role not in possible_roles(layer):
        raise SourceError(tr('"{}" cannot have the role {}.').format(layer.name(), role))
    guess = role_by_name(layer)
    return LayerRole(layer.id(), role or guess, not role) if role or guess else None
