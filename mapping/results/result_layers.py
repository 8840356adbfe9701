"""Cartoons as layers of the project."""

from __future__ import annotations

import tempfile
from dataclasses import replace
from pathlib import Path

from qgis.core import (
    QgsBilinearRasterResampler,
    QgsCubicRasterResampler,
    QgsDataProvider,
    QgsMapLayer,
    QgsProject,
    QgsRasterLayer,
)
from qgis.PyQt.QtCore import QStandardPaths

from ...stylize.analysis.measurements import TAG, Measurements
from ...stylize.errors import SourceError
from ...stylize.pipeline.destination import numbered
from ...stylize.pipeline.geotiff import MARKER
from ...stylize.pipeline.job import Result
from ...stylize.pipeline.sidecars import Sidecars
from .. import settings
from ..gdal_io import file_tags
from ..i18n import tr
from ..label_cover import HAS_LABELS
from ..render.recipe import Recipe

RECIPE_PROPERTY = "geotoon/recipe"


def is_result(layer: QgsMapLayer | None) -> bool:
    """Whether a layer is a cartoon, however it came into the project."""
    if not isinstance(layer, QgsRasterLayer) or layer.providerType() != "gdal":
        return False
    return layer.isValid() and MARKER in layer.dataProvider().htmlMetadata()


def recipe_of(layer: QgsMapLayer | None) -> Recipe | None:
    """The recipe that a result layer remembers."""
    text = layer.customProperty(RECIPE_PROPERTY) if layer is not None else None
    return Recipe.from_json(text) if text else None


def measurements_of(layer: QgsMapLayer | None) -> str:
    """What was measured for a result, as its file records it."""
    if layer is None or not is_result(layer):
        raise SourceError(tr("The layer to match is not a cartoon."))
    return Measurements.from_json(file_tags(layer.source()).get(TAG), layer.name()).to_json()


def set_up_result_layer(layer: QgsRasterLayer, recipe: Recipe, has_labels: bool) -> None:
    """Give a result layer its recipe, and keep its lines smooth at any zoom."""
    layer.setCustomProperty(RECIPE_PROPERTY, recipe.to_json())
    layer.setCustomProperty(HAS_LABELS, has_labels)
    layer.resampleFilter().setZoomedOutResampler(QgsBilinearRasterResampler())
    layer.resampleFilter().setZoomedInResampler(QgsCubicRasterResampler())
    if not layer.crs().isValid():
        layer.setCrs(recipe.frame.crs)


def add_result(
    project: QgsProject, result: Result, recipe: Recipe, has_labels: bool
) -> QgsRasterLayer:
    """Add a finished cartoon on top of the project's layers."""
    options = QgsRasterLayer.LayerOptions()
    options.skipCrsValidation = True
    name = _free_layer_name(project, result, recipe)
    layer = QgsRasterLayer(str(result.path.absolute()), name, "gdal", options)
    set_up_result_layer(layer, recipe, has_labels)
    project.addMapLayer(layer, False)
    project.layerTreeRoot().insertLayer(0, layer).setExpanded(False)
    return layer


def replace_result(
    project: QgsProject, layer: QgsRasterLayer, result: Result, recipe: Recipe, has_labels: bool
) -> Result:
    """Put a cartoon in another's file, and so in its layer, layouts and themes."""
    path, before = Path(layer.source()), recipe_of(layer)
    restyled = before is None or before.style.name != recipe.style.name
    sharing = [other for other in project.mapLayers().values() if other.source() == layer.source()]
    # Windows replaces no file that is open, so the layers let go of it first.
    for other in sharing:
        point_at(other, "")
    try:
        sidecars = Sidecars(path)
        result.path.replace(path)
        result = replace(result, path=path)
        sidecars.clear(placed=True)
    except OSError:
        if result.path != path:
            text = tr("{} is in use, so the result was saved as {}.")
            result = replace(
                result, notices=(*result.notices, text.format(path.name, result.path.name))
            )
    for other in sharing:
        point_at(other, str(result.path.absolute()))
        # A name that the user gave stays.
        if restyled and other.name().startswith(f"{recipe.title} · "):
            other.setName(_free_layer_name(project, result, recipe))
        set_up_result_layer(other, recipe, has_labels)
    return result


def point_at(layer: QgsRasterLayer, source: str) -> None:
    """Give a layer another file, or none. It keeps its id, style and place."""
    layer.setDataSource(source, layer.name(), "gdal", QgsDataProvider.ProviderOptions())
    layer.triggerRepaint()


def _free_layer_name(project: QgsProject, result: Result, recipe: Recipe) -> str:
    name = f"{recipe.title} · {result.style.name} ({result.style.engine})"
    taken = {layer.name() for layer in project.mapLayers().values()}
    return next(free for free in numbered(name) if free not in taken)


def output_folder(project: QgsProject) -> Path:
    """Somewhere lasting: the chosen folder, or beside the project, or among the documents."""
    if chosen := settings.OUTPUT_FOLDER.get():
        return Path(chosen)
    home = Path(project.absolutePath())
    if not home.is_absolute() or home.is_relative_to(tempfile.gettempdir()):
        documents = QStandardPaths.StandardLocation.DocumentsLocation
        home = Path(QStandardPaths.writableLocation(documents))
    return home / "GeoToon"
