"""Cartoons as layers of the project."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path

from qgis.core import QgsBilinearRasterResampler, QgsMapLayer, QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import QStandardPaths

from ...stylize.pipeline.destination import free_name
from ...stylize.pipeline.geotiff import MARKER
from ...stylize.pipeline.job import Result
from .. import settings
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


def dress(layer: QgsRasterLayer, recipe: Recipe) -> None:
    """Give a result layer its recipe, and keep its lines smooth when it is zoomed out."""
    layer.setCustomProperty(RECIPE_PROPERTY, recipe.to_json())
    layer.resampleFilter().setZoomedOutResampler(QgsBilinearRasterResampler())
    if not layer.crs().isValid():
        layer.setCrs(recipe.frame.crs)


def add_result(project: QgsProject, result: Result, recipe: Recipe) -> QgsRasterLayer:
    """Add a finished cartoon on top of the project's layers."""
    options = QgsRasterLayer.LayerOptions()
    options.skipCrsValidation = True
    name = f"{recipe.title} · {result.style.name} ({result.style.engine})"
    layer = QgsRasterLayer(str(result.path), name, "gdal", options)
    dress(layer, recipe)
    project.addMapLayer(layer, False)
    project.layerTreeRoot().insertLayer(0, layer).setExpanded(False)
    return layer


def output_folder(project: QgsProject) -> Path:
    """Somewhere lasting: the chosen folder, or beside the project, or among the documents."""
    if chosen := settings.OUTPUT_FOLDER.get():
        return Path(chosen)
    home = Path(project.absolutePath())
    if not home.is_absolute() or home.is_relative_to(tempfile.gettempdir()):
        documents = QStandardPaths.StandardLocation.DocumentsLocation
        home = Path(QStandardPaths.writableLocation(documents))
    return home / "GeoToon"


def file_stem(text: str) -> str:
    """Users' text as a file name that is valid everywhere."""
    return re.sub(r'[\\/:*?"<>|\x00-\x1f]+', "_", text)[:60].strip(" .") or "cartoon"


def with_suffix(path: Path, suffix: str) -> Path:
    """A name from a save dialog, with its suffix. The dialog has not asked about a changed name."""
    return path if path.suffix.lower() == suffix else free_name(path.with_name(path.name + suffix))
