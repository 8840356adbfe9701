"""Puts drawn pages into a layout's map, and prints them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from osgeo import gdal
from qgis.core import (
    QgsFeedback,
    QgsLayoutExporter,
    QgsLayoutItemMap,
    QgsPrintLayout,
    QgsProject,
    QgsRasterLayer,
)

from ...stylize.errors import Cancelled
from ...stylize.pipeline.destination import free_name, numbered, saving
from ..gdal_io import gdal_faults
from ..i18n import tr
from ..results.result_layers import set_up_result_layer
from .layout_pages import has_atlas, layout_of
from .map_override import SEPARATOR, cartoons_in, set_override, vector_layers
from .poster_job import DrawnPage

MARK = "geotoon/for_layout"


def show_cartoons(item: QgsLayoutItemMap, pages: Sequence[DrawnPage]) -> None:
    """The cartoons join the project, but not its layer tree, whence they would reach legends."""
    project = item.layout().project()
    # Those that the map shows now stay until the next time, so that this can be undone.
    _drop_unused(project)
    taken = {layer.name() for layer in project.mapLayers().values()}
    title = tr("Cartoon for {}").format(layout_of(item).name().replace(SEPARATOR, " "))
    names = (name for name in numbered(title) if name not in taken)
    options = QgsRasterLayer.LayerOptions()
    options.skipCrsValidation = True
    cartoons, stacks = [], {}
    for drawn, name in zip(pages, names):
        layer = QgsRasterLayer(_north_up(drawn), name, "gdal", options)
        set_up_result_layer(layer, drawn.page.recipe, has_labels=False)
        layer.setCustomProperty(MARK, True)
        cartoons.append(project.addMapLayer(layer, False).id())
        stacks[drawn.page.feature] = [layer.id()]
        if drawn.bare:
            live = [other.id() for other in vector_layers(drawn.page.recipe, project)]
            over = [other for other in live if other in drawn.page.on_top]
            stacks[drawn.page.feature] = [*over, layer.id(), *(v for v in live if v not in over)]
    set_override(item, cartoons, stacks)


def print_to_pdf(
    layout: QgsPrintLayout,
    item: QgsLayoutItemMap,
    pages: Sequence[DrawnPage],
    dpi: float,
    path: Path,
    feedback: QgsFeedback,
) -> None:
    """Print a private copy of a layout, with its atlas."""
    settings = QgsLayoutExporter.PdfExportSettings()
    settings.dpi = dpi
    show_cartoons(item, pages)
    try:
        if has_atlas(layout):
            outcome, cause = QgsLayoutExporter.exportToPdf(
                layout.atlas(), str(path), settings, feedback
            )
        else:
            outcome, cause = QgsLayoutExporter(layout).exportToPdf(str(path), settings), ""
    finally:
        layout.project().removeMapLayers(cartoons_in(item))
    if outcome == QgsLayoutExporter.ExportResult.Canceled:
        raise Cancelled(tr("Cancelled."))
    if outcome != QgsLayoutExporter.ExportResult.Success:
        raise OSError(cause or tr("QGIS could not print the layout"))


def _north_up(drawn: DrawnPage) -> str:
    """QGIS would turn a rotated raster north-up by picking single pixels, which frays its lines."""
    frame = drawn.page.recipe.frame
    if not frame.rotation % 90:
        return str(drawn.path)
    view = free_name(drawn.path.with_suffix(".vrt"))
    # QGIS resamples it once more, which on pixels of the full size would blur it.
    size = {"xRes": frame.pixel_size / 2, "yRes": frame.pixel_size / 2}
    with saving(view), gdal_faults():
        gdal.Warp(str(view), str(drawn.path), format="VRT", resampleAlg="cubic", **size)
    return str(view)


def _drop_unused(project: QgsProject) -> None:
    """The cartoons that no map shows leave the project. Their files stay."""
    items = (item for layout in project.layoutManager().printLayouts() for item in layout.items())
    maps = (item for item in items if isinstance(item, QgsLayoutItemMap))
    used = {name for item in maps for name in cartoons_in(item)}
    ours = {name for name, layer in project.mapLayers().items() if layer.customProperty(MARK)}
    project.removeMapLayers(list(ours - used))
