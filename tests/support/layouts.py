"""Print layouts and atlases."""

from qgis.core import QgsLayoutItemMap, QgsLayoutSize, QgsPrintLayout, QgsProject
from qgis.PyQt.QtCore import QRectF


def add_layout(layer, size=(100, 80), dpi=127, margin=0, rotation=0, extent=None, name="Sheet"):
    """A sheet of a size in millimetres, whose map shows the project's layers over one's extent."""
    project = QgsProject.instance()
    project.setCrs(layer.crs())
    (layout := QgsPrintLayout(project)).initializeDefaults()
    layout.setName(name)
    layout.pageCollection().page(0).setPageSize(QgsLayoutSize(*size))
    layout.renderContext().setDpi(dpi)
    layout.addLayoutItem(item := QgsLayoutItemMap(layout))
    item.attemptSetSceneRect(QRectF(margin, margin, size[0] - 2 * margin, size[1] - 2 * margin))
    item.setCrs(layer.crs())
    item.zoomToExtent(extent or layer.extent())
    item.setMapRotation(rotation)
    project.layoutManager().addLayout(layout)
    return item


def make_atlas(item, coverage, hidden=True):
    atlas = QgsProject.instance().layoutManager().printLayouts()[-1].atlas()
    atlas.setCoverageLayer(coverage)
    atlas.setHideCoverage(hidden)
    atlas.setEnabled(True)
    item.setAtlasDriven(True)
    item.setAtlasScalingMode(QgsLayoutItemMap.AtlasScalingMode.Auto)
    item.setAtlasMargin(0)
    return atlas
