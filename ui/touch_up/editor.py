"""Turns the tool's clicks and shapes into edits of the layer of touch-ups."""

from __future__ import annotations

from functools import partial

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsVectorLayer,
)
from qgis.gui import QgisInterface, QgsColorDialog
from qgis.PyQt.QtCore import QObject
from qgis.PyQt.QtGui import QCursor
from qgis.PyQt.QtWidgets import QApplication, QMenu

from ...mapping.i18n import tr
from ...mapping.touch_up import corrections_layer as edits
from ...mapping.touch_up.corrections_layer import Meaning
from ...mapping.touch_up.workbench import Shapes
from ...stylize.errors import SourceError
from ..message_bar import faults_shown
from .cartoon_updater import CartoonUpdater
from .shape_tool import BRUSH, ERASE, ShapeTool
from .touch_up_panel import TouchUpPanel, swatch

FID_NULL = -(2**63)
"""The id that no feature has."""


class Editor(QObject):
    """Each edit is one step of QGIS's own undo."""

    def __init__(
        self, iface: QgisInterface, layer: QgsVectorLayer, panel: TouchUpPanel, tool: ShapeTool
    ) -> None:
        super().__init__(panel)
        self.updater: CartoonUpdater | None = None
        self._iface, self._layer, self._panel, self._tool = iface, layer, panel, tool
        self._last = FID_NULL
        self._choices, self._kept = Shapes([], 0, False), QgsGeometry()
        """The shapes of the last click, and what the last touch-up was before that joined it."""
        tool.clicked.connect(self._click)
        tool.drawn.connect(self._take_drawn)
        tool.hovered.connect(self._hover)
        tool.resized.connect(self._resize)
        panel.smaller.clicked.connect(partial(self._resize, -1))
        panel.larger.clicked.connect(partial(self._resize, 1))
        panel.undo.clicked.connect(layer.undoStack().undo)
        panel.redo.clicked.connect(layer.undoStack().redo)
        layer.undoStack().indexChanged.connect(self._forget_choices)
        layer.afterCommitChanges.connect(self._forget_choices)
        self._forget_choices()

    def unmark(self, work: str) -> None:
        """Once a shape is drawn, its outline would only hide it."""
        if not (work or QApplication.activePopupWidget() or self._tool.mode == ERASE):
            self._tool.mark(QgsGeometry())

    def _click(self, point: QgsPointXY, joins: bool) -> None:
        with faults_shown(self._iface.messageBar()):
            if self._tool.mode == ERASE:
                if (found := edits.topmost_at(self._layer, self._on_layer(point))) is not None:
                    edits.erase(self._layer, found.id())
            elif self.updater:
                crs, meaning = self.updater.recipe.frame.crs, self._panel.meaning
                there = _moved(QgsGeometry.fromPointXY(point), self._map_crs, crs).asPoint()
                self.updater.find(there, meaning.role, partial(self._take, crs, meaning, joins))

    def _take_drawn(self, shape: QgsGeometry, joins: bool) -> None:
        with faults_shown(self._iface.messageBar()):
            self._take(self._map_crs, self._panel.meaning, joins, Shapes([shape], 0, False))

    def _take(
        self, crs: QgsCoordinateReferenceSystem, meaning: Meaning, joins: bool, found: Shapes
    ) -> None:
        found = found._replace(shapes=[_moved(s, crs, self._layer.crs()) for s in found.shapes])
        if joins and (last := self._layer.getFeature(self._last)).isValid():
            self._choose(found, last.geometry())
        elif any(meaning):
            self._add(found, meaning)
        else:
            self._ask(found)

    def _ask(self, found: Shapes) -> None:
        """The panel says nothing, so a menu at the pointer does."""
        self._mark(found.shapes[found.best])
        menu = QMenu(self._panel, objectName="geotoonWhatIsIt")
        for role, label in edits.role_labels().items():
            menu.addAction(swatch(role), label, partial(self._say, found, Meaning(role)))
        menu.addSeparator()
        menu.addAction(tr("Colour…"), partial(self._ask_for_colour, found))
        menu.addAction(tr("Highlight"), partial(self._say, found, Meaning(highlight=True)))
        menu.aboutToHide.connect(partial(self._tool.mark, QgsGeometry()))
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(QCursor.pos())

    def _ask_for_colour(self, found: Shapes) -> None:
        colour = QgsColorDialog.getColor(self._panel.colour.color(), self._panel, tr("Colour"))
        if colour.isValid():
            self._say(found, Meaning(colour=colour.name()))

    def _say(self, found: Shapes, meaning: Meaning) -> None:
        with faults_shown(self._iface.messageBar()):
            self._add(found, meaning)

    def _add(self, found: Shapes, meaning: Meaning) -> None:
        if found.is_trees and meaning.colour and not meaning.role:
            meaning = meaning._replace(role="trees")
        self._last = edits.add(self._layer, found.shapes[found.best], meaning)
        self._panel.name.clear()
        self._offer(found, QgsGeometry())

    def _choose(self, found: Shapes, kept: QgsGeometry) -> None:
        shape = found.shapes[found.best]
        edits.reshape(self._layer, self._last, shape if kept.isNull() else kept.combine(shape))
        self._offer(found, kept)

    def _offer(self, found: Shapes, kept: QgsGeometry) -> None:
        self._choices, self._kept = found, kept
        self._panel.smaller.setEnabled(found.best > 0)
        self._panel.larger.setEnabled(found.best < len(found.shapes) - 1)
        if found.shapes:
            self._mark(self._layer.getFeature(self._last).geometry())
            # QGIS's undo is that of the selected layer.
            self._iface.setActiveLayer(self._layer)

    def _resize(self, step: int, *_: object) -> None:
        brush, found = self._panel.brush, self._choices
        if self._tool.mode == BRUSH:
            brush.setValue(brush.value() + step * brush.singleStep())
        elif 0 <= found.best + step < len(found.shapes):
            with faults_shown(self._iface.messageBar()):
                self._choose(found._replace(best=found.best + step), self._kept)

    def _forget_choices(self, *_: object) -> None:
        self._offer(Shapes([], 0, False), QgsGeometry())
        self._tool.mark(QgsGeometry())
        self._panel.undo.setEnabled(self._layer.undoStack().canUndo())
        self._panel.redo.setEnabled(self._layer.undoStack().canRedo())

    def _hover(self, point: QgsPointXY) -> None:
        try:
            found = edits.topmost_at(self._layer, self._on_layer(point))
            self._mark(QgsGeometry() if found is None else found.geometry())
        except SourceError:
            self._tool.mark(QgsGeometry())

    def _mark(self, shape: QgsGeometry) -> None:
        self._tool.mark(_moved(shape, self._layer.crs(), self._map_crs))

    def _on_layer(self, point: QgsPointXY) -> QgsPointXY:
        return _moved(QgsGeometry.fromPointXY(point), self._map_crs, self._layer.crs()).asPoint()

    @property
    def _map_crs(self) -> QgsCoordinateReferenceSystem:
        return self._iface.mapCanvas().mapSettings().destinationCrs()


def _moved(
    shape: QgsGeometry, before: QgsCoordinateReferenceSystem, after: QgsCoordinateReferenceSystem
) -> QgsGeometry:
    moved = QgsGeometry(shape)
    try:
        moved.transform(QgsCoordinateTransform(before, after, QgsProject.instance()))
    except QgsCsException as error:
        raise SourceError(tr("That place is outside the cartoon.")) from error
    return moved
