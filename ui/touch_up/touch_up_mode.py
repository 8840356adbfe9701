"""Opens and closes the touch-up tool, and sees that its edits are saved."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any, Callable

from qgis.core import QgsLayerTreeGroup, QgsLayerTreeNode, QgsMapLayer, QgsProject, QgsVectorLayer
from qgis.gui import QgisInterface
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, Qt, pyqtSignal

from ...mapping.i18n import tr
from ...mapping.jobs.job_queue import MapJob
from ...mapping.results.result_layers import is_result
from ...mapping.settings import Setting
from ...mapping.touch_up import corrections_layer as edits
from ...mapping.touch_up.workbench import has_sam
from ...stylize.errors import GeoToonError
from ...stylize.guides.guide_layers import Record
from ...stylize.pipeline.job import Result
from ...stylize.styles import DEFAULT_STYLE, load_style
from ..message_bar import faults_shown
from ..runner import Runner
from .cartoon_updater import CartoonUpdater
from .editor import Editor
from .shape_tool import CLICK, ShapeTool
from .touch_up_panel import TouchUpPanel

USES_SAM = Setting("touch_up_with_sam", True)


class TouchUpMode(QObject):
    """The controller's handle on the tool, which is there only between `start` and `stop`."""

    stopped = pyqtSignal()

    def __init__(self, iface: QgisInterface, runner: Runner) -> None:
        super().__init__()
        self._iface, self._runner, self._project = iface, runner, QgsProject.instance()
        self.panel: TouchUpPanel | None = None
        self.updaters: list[CartoonUpdater] = []
        """The last is the one in use, while the tool is. The others are finishing."""
        self._seen: dict[str, Record] = {}
        self._links: list[tuple[Any, Callable[..., object]]] = []
        self._project.layerWillBeRemoved[str].connect(self._before_removal)

    def start(self, cartoon: QgsMapLayer) -> None:
        """Touch up a cartoon. Raises `GeoToonError` if it cannot be."""
        self.stop()
        updater = self._new_updater(cartoon)
        try:
            self.layer: QgsVectorLayer = edits.layer_to_edit(self._project, cartoon)
            edits.start_editing(self.layer)
        except GeoToonError:
            self._drop(updater)
            raise
        iface, canvas = self._iface, self._iface.mapCanvas()
        iface.setActiveLayer(self.layer)
        self.panel, self.tool = panel, tool = TouchUpPanel(iface.mainWindow()), ShapeTool(canvas)
        self._editor = Editor(iface, self.layer, panel, tool)
        panel.sam.setChecked(USES_SAM.get() and has_sam())
        panel.brush.setValue(tool.brush_pixels)
        panel.brush.valueChanged.connect(partial(setattr, tool, "brush_pixels"))
        self._links = [
            (panel.mode_chosen, self._use),
            (panel.sam.clicked, self._use_sam),
            (panel.done.clicked, self.stop),
            (panel.closed, self.stop),
            (tool.escaped, self.stop),
            (tool.deactivated, partial(panel.show_mode, "")),
            (self.layer.layerModified, self._follow),
            (self.layer.afterRollBack, self._follow),
            (self.layer.dataChanged, self._follow),
            (self._project.layerTreeRoot().visibilityChanged, self._follow_tick),
            (self._project.projectSaved, self._save),
            (iface.currentLayerChanged, self._turn_to),
            (self._runner.queue.finished, self._turn_to_new),
        ]
        for signal, slot in self._links:
            signal.connect(slot)
        iface.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, panel)
        self._attach(updater)
        updater.follow()
        self._use(CLICK)

    def stop(self, *_: object) -> None:
        """Save the touch-ups, and put the tool away. Drawing that is due goes on."""
        if (panel := self.panel) is None:
            return
        self.panel = None
        for signal, slot in self._links:
            signal.disconnect(slot)
        self._detach()
        sip.delete(self._editor)
        self.tool.close()
        self._iface.removeDockWidget(panel)
        for gone in (panel, self.tool):
            gone.deleteLater()
        with faults_shown(self._iface.messageBar()):
            edits.save(self.layer, stop_editing=True)
        self.stopped.emit()

    def close(self) -> None:
        """As the plugin unloads."""
        self._project.layerWillBeRemoved[str].disconnect(self._before_removal)
        self.stop()
        for updater in self.updaters[:]:
            self._drop(updater)

    def _new_updater(self, cartoon: QgsMapLayer) -> CartoonUpdater:
        for finishing in [other for other in self.updaters if other.cartoon is cartoon]:
            self._drop(finishing)
        self.updaters.append(
            updater := CartoonUpdater(self._iface, self._runner, cartoon, self._seen)
        )
        updater.ended.connect(partial(self._drop, updater))
        return updater

    def _attach(self, updater: CartoonUpdater) -> None:
        if self.panel is not None:
            self._editor.updater, updater.with_sam = updater, self.panel.sam.isChecked()
            updater.working.connect(self.panel.show_work)
            updater.working.connect(self._editor.unmark)
            self.panel.setWindowTitle(tr("Touch up: {}").format(updater.cartoon.name()))

    def _detach(self) -> None:
        updater, self._editor.updater = self._editor.updater, None
        if updater is not None:
            updater.working.disconnect()
            updater.end()

    def _drop(self, updater: CartoonUpdater) -> None:
        if self.panel is not None and updater is self._editor.updater:
            self.stop()
        self.updaters.remove(updater)
        updater.close()

    def _use(self, mode: str) -> None:
        self.tool.use(mode)
        if self.panel is not None:
            self.panel.show_mode(mode)

    def _use_sam(self, wanted: bool) -> None:
        USES_SAM.set(wanted)
        if wanted and not has_sam():
            self._runner.ready_for(load_style(DEFAULT_STYLE).but(recogniser="fine"))
        if self.panel is not None and (updater := self._editor.updater):
            updater.with_sam = wanted and has_sam()
            self.panel.sam.setChecked(updater.with_sam)
            updater.wake()

    def _follow(self, *_: object) -> None:
        if updater := self._editor.updater:
            updater.follow()

    def _follow_tick(self, node: QgsLayerTreeNode) -> None:
        layers = node.findLayers() if isinstance(node, QgsLayerTreeGroup) else [node]
        if any(edits.is_corrections(own.layer()) for own in layers):
            self._follow()

    def _save(self) -> None:
        with faults_shown(self._iface.messageBar()):
            edits.save(self.layer, stop_editing=False)

    def _turn_to(self, layer: QgsMapLayer | None) -> None:
        """Being selected changes no cartoon. It takes the touch-ups at the next edit."""
        if is_result(layer) and (now := self._editor.updater) and layer is not now.cartoon:
            with faults_shown(self._iface.messageBar()):
                updater = self._new_updater(layer)
                self._detach()
                self._attach(updater)

    def _turn_to_new(self, job: MapJob, outcome: Result | GeoToonError) -> None:
        """A new cartoon lies on top, and would hide the one that is touched up."""
        if isinstance(outcome, Result) and not job.replaces:
            for layer in self._project.mapLayers().values():
                if Path(layer.source()) == outcome.path.absolute():
                    self._turn_to(layer)

    def _before_removal(self, name: str) -> None:
        is_own = self.panel is not None and name == self.layer.id()
        for updater in [f for f in self.updaters if is_own or f.cartoon.id() == name]:
            self._drop(updater)
