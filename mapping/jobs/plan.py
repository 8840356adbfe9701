"""Turns what the user chose into a recipe."""

from __future__ import annotations

from dataclasses import dataclass, replace

from qgis.core import (
    QgsGeometry,
    QgsMapLayer,
    QgsMapSettings,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt

from ...stylize.errors import SourceError
from ...stylize.guides.roles import HEIGHT
from ...stylize.styles import Style
from ..compat import POLYGON
from ..i18n import tr
from ..render.area import Shape, native_grid, valid_polygons
from ..render.frame import Frame
from ..render.guides.assignment import chosen_role, hidden_heights, with_roles
from ..render.recipe import Recipe
from ..render.snapshot import check_readable
from ..results.result_layers import is_result
from ..touch_up.corrections_layer import is_corrections
from ..touch_up.recipes import with_corrections, without_corrections
from .print_size import LINE_DPI, grid_for_paper


@dataclass(frozen=True)
class Choices:
    """The dock's settings apart from the style. Layers are named by their ids."""

    area: str = "canvas"
    """canvas, layer, rectangle, polygon or selection"""
    area_layer: str = ""
    source: str = "visible"
    """visible, layer or theme"""
    source_layer: str = ""
    theme: str = ""
    resolution: str = "screen"
    """screen, native, custom or paper"""
    pixel_size: float = 1.0
    labels: bool = True
    crisp: tuple[str, ...] = ()
    purpose: str = "screen"
    paper: str = "A4"
    dpi: int = 300


def plan(
    choices: Choices,
    style: Style,
    view: QgsMapSettings,
    project: QgsProject,
    drawn: Shape | None = None,
) -> Recipe:
    """A recipe for the map in `view`. Raises `SourceError` at once if it could not run."""
    theme = choices.theme if choices.source == "theme" else ""
    if choices.source == "layer":
        layers = [_chosen_layer(project, choices.source_layer)]
    else:
        layers = drawable(view.layers(), theme, project)
    shape = _area(choices, view, project, drawn)
    frame = shape.frame_on(_grid(choices, view, layers, shape, project), project)
    masked = choices.area in ("polygon", "selection")
    ids = tuple(layer.id() for layer in layers)
    times = (view.temporalRange().begin(), view.temporalRange().end()) if view.isTemporal() else ()
    on_paper = choices.resolution == "paper"
    recipe = Recipe(
        title=layers[0].name() if len(layers) == 1 else project.baseName() or tr("Map"),
        style=style,
        frame=frame,
        layers=ids,
        crisp=tuple(layer for layer in ids if layer in choices.crisp),
        labels=choices.labels,
        theme=theme,
        mask=shape.to(frame.crs, project).geometry.asWkt() if masked else "",
        dpi=choices.dpi if on_paper else view.outputDpi(),
        background=view.backgroundColor().name(),
        period=tuple(time.toString(Qt.DateFormat.ISODateWithMs) for time in times),
        period_includes_end=view.isTemporal() and view.temporalRange().includeEnd(),
        heights=()
        if view.zRange().isInfinite()
        else (view.zRange().lower(), view.zRange().upper()),
        scale=None if choices.source == "layer" else view.scale(),
        least_boldness=choices.dpi / LINE_DPI if on_paper else 1.0,
    )
    heights = [] if choices.source == "layer" else hidden_heights(layers, project)
    return with_corrections(with_roles(recipe, layers + heights, project), project)


def as_things_are(recipe: Recipe, project: QgsProject) -> Recipe:
    """A cartoon's recipe with the roles that its layers have now, if it had roles to give."""
    recipe = without_corrections(recipe)
    layers = [project.mapLayer(name) for name in recipe.layers]
    if recipe.guidance is None or None in layers:
        return with_corrections(recipe, project)
    # What Processing was told has no place in the project, so it stands until it is corrected.
    told = recipe.guidance.roles if recipe.guidance.required else ()
    given = [role for role in told if not chosen_role(project.mapLayer(role.layer))]
    if recipe.scale is not None:
        # A hidden raster belongs to a map for as long as it has the role of heights.
        chosen = {r.layer for r in recipe.guidance.roles if r.role == HEIGHT and not r.guessed}
        ticked = project.layerTreeRoot().checkedLayers()
        layers = [layer for layer in layers if layer.id() not in chosen or layer in ticked]
        layers += hidden_heights(layers, project)
    return with_corrections(with_roles(recipe, layers, project, given), project)


def _chosen_layer(project: QgsProject, layer_id: str) -> QgsMapLayer:
    if (layer := project.mapLayer(layer_id)) is None:
        raise SourceError(tr("Choose a layer first."))
    check_readable(layer)
    return layer


def drawable(layers: list[QgsMapLayer], theme: str, project: QgsProject) -> list[QgsMapLayer]:
    """The visible layers, or a theme's in their place, without earlier cartoons."""
    if theme:
        themes = project.mapThemeCollection()
        if not themes.hasMapTheme(theme):
            raise SourceError(tr('The project has no map theme "{}".').format(theme))
        layers = themes.mapThemeVisibleLayers(theme)
    layers = [layer for layer in layers if layer.isSpatial() and not is_result(layer)]
    layers = [layer for layer in layers if not is_corrections(layer)]
    if not layers:
        raise SourceError(tr("There is nothing to draw; show a layer that is not a cartoon."))
    return layers


def _area(
    choices: Choices, view: QgsMapSettings, project: QgsProject, drawn: Shape | None
) -> Shape:
    if choices.area == "canvas":
        return Shape(Frame.of_view(view).outline(), view.destinationCrs())
    if choices.area in ("rectangle", "polygon"):
        if drawn is None:
            raise SourceError(tr("Draw the area on the map first."))
        return drawn
    layer = _chosen_layer(project, choices.area_layer)
    if choices.area == "layer":
        return Shape(QgsGeometry.fromRect(layer.extent()), layer.crs())
    polygons = isinstance(layer, QgsVectorLayer) and layer.geometryType() == POLYGON
    if not polygons or not layer.selectedFeatureCount():
        raise SourceError(tr('Select some polygons in "{}" first.').format(layer.name()))
    parts = [valid_polygons(feature.geometry()) for feature in layer.getSelectedFeatures()]
    return Shape(QgsGeometry.unaryUnion(parts), layer.crs())


def _grid(
    choices: Choices,
    view: QgsMapSettings,
    layers: list[QgsMapLayer],
    shape: Shape,
    project: QgsProject,
) -> Frame:
    if choices.resolution == "screen":
        return Frame.of_view(view)
    if choices.resolution == "native":
        first = [project.mapLayer(choices.area_layer)] if choices.area == "layer" else []
        return native_grid(first + layers, shape, project)
    shape = shape.to(view.destinationCrs(), project)
    if choices.resolution == "paper":
        return grid_for_paper(shape, view.rotation(), choices.paper, choices.dpi)
    return shape.grid(choices.pixel_size, view.rotation())


def for_layer(choices: Choices, layer: QgsMapLayer) -> Choices:
    """The choices that draw one raster alone, whole, at its native resolution."""
    return replace(
        choices,
        area="layer",
        area_layer=layer.id(),
        source="layer",
        source_layer=layer.id(),
        resolution="native",
    )
