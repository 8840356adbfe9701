"""Puts a project's touch-ups into a recipe, whichever layers it was made from."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from qgis.core import QgsFeatureRequest, QgsProject, QgsVectorLayer

from ...stylize.errors import SourceError
from ...stylize.guides.correction_records import corrections_in
from ...stylize.guides.guide_layers import Record
from ...stylize.guides.roles import CORRECTIONS
from ..render.area import Shape
from ..render.guidance import Guidance, LayerRole
from ..render.guides.map_guides import GuideCopy, map_guides
from ..render.recipe import Recipe
from ..render.renderer import Renderer
from .corrections_layer import ticked_corrections


def without_corrections(recipe: Recipe) -> Recipe:
    """A recipe of its other layers."""
    if not (own := _corrections(recipe)) or recipe.guidance is None:
        return recipe
    roles = tuple(role for role in recipe.guidance.roles if role not in own)
    layers = tuple(name for name in recipe.layers if name not in {role.layer for role in own})
    return replace(recipe, layers=layers, guidance=replace(recipe.guidance, roles=roles))


def with_corrections(recipe: Recipe, project: QgsProject) -> Recipe:
    """A recipe with the ticked layers of touch-ups that have any in its frame, and no others."""
    recipe = without_corrections(recipe)
    ids = tuple(
        layer.id() for layer in ticked_corrections(project) if _meets(layer, recipe, project)
    )
    if not ids:
        return recipe
    # Alone, touch-ups must not change how the other layers are drawn.
    guidance = recipe.guidance if recipe.guidance and recipe.guidance.roles else Guidance()
    roles = *(LayerRole(name, CORRECTIONS) for name in ids), *guidance.roles
    layers = *ids, *(name for name in recipe.layers if name not in ids)
    return replace(recipe, layers=layers, guidance=replace(guidance, roles=roles))


def read_corrections(recipe: Recipe, project: QgsProject) -> list[Record]:
    """The touch-ups of a recipe as its job would read them now. Call it on the main thread."""
    layers = [GuideCopy(project.mapLayer(role.layer), role, True) for role in _corrections(recipe)]
    return corrections_in(map_guides(layers, recipe.frame, Renderer(recipe, project)))


def _corrections(recipe: Recipe) -> list[LayerRole]:
    return [role for role in (recipe.guidance or Guidance()).roles if role.role == CORRECTIONS]


def _meets(layer: QgsVectorLayer, recipe: Recipe, project: QgsProject) -> bool:
    with suppress(SourceError):
        area = Shape(recipe.frame.outline(), recipe.frame.crs).to(layer.crs(), project).geometry
        near = layer.getFeatures(QgsFeatureRequest(area.boundingBox()))
        return any(feature.geometry().boundingBoxIntersects(area) for feature in near)
    return False
