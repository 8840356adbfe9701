"""Puts a sample on the map."""

from __future__ import annotations

from qgis.core import QgsMapLayer, QgsProject
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QTimer

WELCOME_MILLISECONDS = 100
"""The map has its size only once it has replaced the welcome page."""


def show_sample(canvas: QgsMapCanvas, layers: list[QgsMapLayer], share: float = 1.0) -> None:
    """Add some layers, topmost first, and zoom to a share of their width."""
    project, top = QgsProject.instance(), layers[0]
    if not project.count():
        project.setCrs(top.crs())
    for layer in reversed(layers):
        project.addMapLayer(layer)
    (part := canvas.mapSettings().layerExtentToOutputExtent(top, top.extent())).scale(share)

    def zoom() -> None:
        canvas.setExtent(part)
        canvas.refresh()

    QTimer.singleShot(WELCOME_MILLISECONDS, zoom)
