"""Begins a print layout with a map of the chosen area."""

from __future__ import annotations

from qgis.core import QgsLayoutItemMap, QgsLayoutItemPage, QgsPrintLayout, QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QMarginsF

from ..mapping.i18n import tr
from ..mapping.jobs.plan import Choices
from ..mapping.render.recipe import Recipe
from ..stylize.pipeline.destination import numbered
from .message_bar import tell

MARGIN_MILLIMETRES = 10.0


def open_in_layout(iface: QgisInterface, recipe: Recipe, choices: Choices) -> None:
    """The sheet is that of the choices, turned to suit the area."""
    project, frame, turns = QgsProject.instance(), recipe.frame, QgsLayoutItemPage.Orientation
    manager, layout = project.layoutManager(), QgsPrintLayout(project)
    layout.initializeDefaults()
    layout.setName(next(n for n in numbered(recipe.title) if not manager.layoutByName(n)))
    layout.renderContext().setDpi(choices.dpi)
    page = layout.pageCollection().page(0)
    page.setPageSize(
        choices.paper, turns.Landscape if frame.width > frame.height else turns.Portrait
    )

    item = QgsLayoutItemMap(layout)
    item.attemptSetSceneRect(page.rect().marginsRemoved(QMarginsF(*[MARGIN_MILLIMETRES] * 4)))
    item.setCrs(frame.crs)
    item.zoomToExtent(frame.aim(iface.mapCanvas().mapSettings()).extent())
    item.setMapRotation(frame.rotation)
    if recipe.theme:
        item.setFollowVisibilityPreset(True)
        item.setFollowVisibilityPresetName(recipe.theme)
    elif choices.source == "layer":
        item.setLayers([project.mapLayer(name) for name in recipe.layers])
        item.setKeepLayerSet(True)
    layout.addLayoutItem(item)
    manager.addLayout(layout)
    text = tr("Arrange the page, then choose Items > Cartoon this map.")
    tell(iface.openLayoutDesigner(layout).messageBar(), text, buttons={tr("OK"): lambda: None})
