"""Gives the layers of a job their roles: the user's corrections first, then the guesses."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from qgis.core import (
    QgsGeometry,
    QgsMapLayer,
    QgsMapSettings,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)

from ....stylize.guides.roles import HEIGHT
from ..guidance import Guidance, LayerRole
from ..recipe import Recipe
from .guessing import LABELS, fills_ground, guessed_role, possible_roles

PROPERTY = "geotoon/role"
NO_ROLE = "none"
"""The correction of a guess that should not have been made."""


def chosen_role(layer: QgsMapLayer) -> str:
    """What the user made of a layer: a role, `NO_ROLE`, or "" if it is left to the guess."""
    role = layer.customProperty(PROPERTY, "")
    # A pasted style carries the property to a layer that it may not suit.
    return role if role in (NO_ROLE, *possible_roles(layer)) else ""


def choose_role(layer: QgsMapLayer, role: str, project: QgsProject) -> None:
    """Remember a correction in the project, or forget it if the role is ""."""
    if role:
        layer.setCustomProperty(PROPERTY, role)
    else:
        layer.removeCustomProperty(PROPERTY)
    project.setDirty()


def roles_of(
    layers: Sequence[QgsMapLayer],
    crisp: Collection[str] = (),
    given: Mapping[str, LayerRole] | None = None,
) -> list[LayerRole]:
    """The roles of those of some layers that have one. `given` roles win over all others."""
    found = ((given or {}).get(layer.id()) or _role_of(layer) for layer in layers)
    roles = [role for role in found if role and role.layer not in crisp]
    others = [layer for layer in layers if layer.id() not in {role.layer for role in roles}]
    has_things = any(role.role not in (LABELS, HEIGHT) for role in roles)
    has_picture = any(isinstance(layer, QgsRasterLayer) for layer in others)
    # Alone, names and heights would leave an empty sheet; and over a photo, names are not drawn.
    useful = {LABELS: has_things and not has_picture, HEIGHT: has_things or has_picture}
    return [role for role in roles if not role.guessed or useful.get(role.role, True)]


def hidden_heights(layers: Sequence[QgsMapLayer], project: QgsProject) -> list[QgsMapLayer]:
    """The rasters that the user made heights, which count though nobody wants to look at them."""
    ordered = project.layerTreeRoot().layerOrder()
    return [layer for layer in ordered if layer not in layers and chosen_role(layer) == HEIGHT]


def with_roles(
    recipe: Recipe,
    layers: Sequence[QgsMapLayer],
    project: QgsProject,
    given: Sequence[LayerRole] = (),
) -> Recipe:
    """A recipe of these layers, topmost first, with their roles. Every style takes `given` ones."""
    view = QgsMapSettings()
    view.setDestinationCrs(recipe.frame.crs)
    view.setTransformContext(project.transformContext())
    shown = [layer for layer in layers if _is_shown(layer, recipe, view)]
    roles = roles_of(shown, recipe.crisp, {role.layer: role for role in given})
    guides = {role.layer for role in roles}
    # The picture begins with the first layer that the guides' things must not be hidden under.
    on_top, has_imagery, under_guides = [], False, False
    for layer in shown:
        if layer.id() in guides:
            under_guides = True
        elif layer.id() not in recipe.crisp and not has_imagery:
            is_vector = isinstance(layer, QgsVectorLayer)
            has_imagery = fills_ground(layer) and (under_guides or not is_vector)
            on_top += [] if has_imagery else [layer.id()]
    guidance = Guidance(tuple(roles), tuple(on_top), has_imagery, bool(given))
    return replace(recipe, layers=tuple(layer.id() for layer in layers), guidance=guidance)


def _role_of(layer: QgsMapLayer) -> LayerRole | None:
    chosen = chosen_role(layer)
    role = chosen or guessed_role(layer)
    return None if role in ("", NO_ROLE) else LayerRole(layer.id(), role, not chosen)


def _is_shown(layer: QgsMapLayer, recipe: Recipe, view: QgsMapSettings) -> bool:
    """A photo of another place, or for another scale, is no picture to draw on."""
    if recipe.scale and not layer.isInScaleRange(recipe.scale):
        return False
    if not isinstance(layer, QgsRasterLayer) or not layer.width():
        return True
    extent = view.layerExtentToOutputExtent(layer, layer.extent())
    return recipe.frame.outline().intersects(QgsGeometry.fromRect(extent))
