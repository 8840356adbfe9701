"""Turns what the user chose into a recipe."""

from __future__ import annotations

from dataclasses import dataclass, replace

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsGeometry,
    QgsMapLayer,
    QgsMapSettings,
    QgsProject,
    QgsRasterLayer,
    QgsUnitTypes,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt

from ..stylize.errors import SourceError
from ..stylize.source import check_size
from ..stylize.styles import Style
from .compat import POLYGON
from .frame import Frame, crs_text
from .i18n import tr
from .recipe import Recipe
from .results import is_result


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
    """screen, native or custom"""
    pixel_size: float = 1.0
    labels: bool = True
    crisp: tuple[str, ...] = ()


@dataclass(frozen=True)
class Shape:
    """An area on the ground."""

    geometry: QgsGeometry
    crs: QgsCoordinateReferenceSystem

    def in_crs(self, crs: QgsCoordinateReferenceSystem, project: QgsProject) -> QgsGeometry:
        if self.crs == crs or not (self.crs.isValid() and crs.isValid()):
            return self.geometry
        # Straight edges bend in another CRS.
        geometry = self.geometry.densifyByDistance(self.geometry.length() / 256)
        try:
            geometry.transform(QgsCoordinateTransform(self.crs, crs, project))
        except QgsCsException as error:
            raise SourceError(tr("The area lies outside what the map's CRS can show.")) from error
        return geometry


def plan(
    choices: Choices,
    style: Style,
    view: QgsMapSettings,
    project: QgsProject,
    drawn: Shape | None = None,
) -> Recipe:
    """A recipe for the map in `view`. Raises `SourceError` at once if it could not run."""
    layers = _source_layers(choices, view, project)
    shape = _area(choices, view, project, drawn)
    grid = _grid(choices, view, [project.mapLayer(choices.area_layer), *layers], shape, project)
    geometry = shape.in_crs(grid.crs, project)
    if geometry.isEmpty() or not geometry.area() > 0:
        raise SourceError(tr("The area is empty."))
    frame = grid.covering(geometry)
    unit = QgsUnitTypes.toAbbreviatedString(frame.crs.mapUnits())
    check_size(frame.width, frame.height, frame.pixel_size, unit)
    ids = tuple(layer.id() for layer in layers)
    times = (view.temporalRange().begin(), view.temporalRange().end()) if view.isTemporal() else ()
    return Recipe(
        title=layers[0].name() if len(layers) == 1 else project.baseName() or tr("Map"),
        style=style,
        frame=frame,
        layers=ids,
        crisp=tuple(layer for layer in ids if layer in choices.crisp),
        labels=choices.labels,
        theme=choices.theme if choices.source == "theme" else "",
        mask=geometry.asWkt() if choices.area in ("polygon", "selection") else "",
        dpi=view.outputDpi(),
        background=view.backgroundColor().name(),
        period=tuple(time.toString(Qt.DateFormat.ISODateWithMs) for time in times),
    )


def _chosen_layer(project: QgsProject, layer_id: str) -> QgsMapLayer:
    if (layer := project.mapLayer(layer_id)) is None:
        raise SourceError(tr("Choose a layer first."))
    return layer


def _source_layers(
    choices: Choices, view: QgsMapSettings, project: QgsProject
) -> list[QgsMapLayer]:
    if choices.source == "layer":
        return [_chosen_layer(project, choices.source_layer)]
    layers = view.layers()
    if choices.source == "theme":
        themes = project.mapThemeCollection()
        if not themes.hasMapTheme(choices.theme):
            raise SourceError(tr('The project has no map theme "{}".').format(choices.theme))
        layers = themes.mapThemeVisibleLayers(choices.theme)
    layers = [layer for layer in layers if layer.isSpatial() and not is_result(layer)]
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
    parts = [feature.geometry().makeValid() for feature in layer.getSelectedFeatures()]
    return Shape(QgsGeometry.unaryUnion(parts), layer.crs())


def _grid(
    choices: Choices,
    view: QgsMapSettings,
    candidates: list[QgsMapLayer | None],
    shape: Shape,
    project: QgsProject,
) -> Frame:
    if choices.resolution == "screen":
        return Frame.of_view(view)
    if choices.resolution == "native":
        for layer in candidates if choices.area == "layer" else candidates[1:]:
            grid = native_grid(layer)
            if grid and shape.in_crs(layer.crs(), project).intersects(layer.extent()):  # type: ignore[union-attr]
                return grid
        raise SourceError(tr("No raster here has a native resolution; give a pixel size."))
    crs = view.destinationCrs()
    box = shape.in_crs(crs, project).boundingBox()
    rotation = view.rotation()
    return Frame(
        crs_text(crs), box.xMinimum(), box.yMaximum(), choices.pixel_size, rotation=rotation
    )


def native_grid(layer: QgsMapLayer | None) -> Frame | None:
    """The pixels of a raster, in its own CRS. QGIS renders squares, so the finer side counts."""
    if not isinstance(layer, QgsRasterLayer) or not layer.isValid():
        return None
    sizes = layer.dataProvider().nativeResolutions()
    if layer.width() > 0:
        sizes = [abs(layer.rasterUnitsPerPixelX()), abs(layer.rasterUnitsPerPixelY())]
    if not sizes:
        return None
    extent = layer.extent()
    return Frame(crs_text(layer.crs()), extent.xMinimum(), extent.yMaximum(), min(sizes))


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
