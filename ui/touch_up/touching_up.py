"""Opens and closes the touch-up tool, and sees that its edits are saved."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any, Callable

from qgis.core import QgsLayerTreeGroup, QgsLayerTreeNode, QgsMapLayer, QgsProject, QgsVectorLayer
from qgis.gui import QgisInterface, QgsMapTool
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
from .editor import Editor
from .follower import Follower
from .shape_tool import CLICK, ShapeTool
from .touch_up_panel import TouchUpPanel

USES_SAM = Setting("touch_up_with_sam", True)


class TouchUp(QObject):
    """The controller's handle on the tool, which is there only between `start` and `stop`."""

    stopped = pyqtSignal()

    def __init__(self, iface: QgisInterface, runner: Runner) -> None:
        super().__init__()
        self._iface, self._runner, self._project = iface, runner, QgsProject.instance()
        self.panel: TouchUpPanel | None = None
        self.followers: list[Follower] = []
        """The last is the one in use, while the tool is. The others are finishing."""
        self._seen: dict[str, Record] = {}
        self._links: list[tuple[Any, Callable[..., object]]] = []
        self._project.layerWillBeRemoved[str].connect(self._before_removal)

    def start(self, cartoon: QgsMapLayer) -> None:
        """Touch up a cartoon. Raises `GeoToonError` if it cannot be."""
        self.stop()
        follower = self._new_follower(cartoon)
        try:
            self.layer: QgsVectorLayer = edits.layer_to_edit(self._project, cartoon)
            edits.start_editing(self.layer)
        except GeoToonError:
            self._drop(follower)
            raise
        iface, canvas = self._iface, self._iface.mapCanvas()
        iface.setActiveLayer(self.layer)
        self._tool_before: QgsMapTool | None = canvas.mapTool()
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
        self._attach(follower)
        follower.follow()
        self._use(CLICK)

    def stop(self, *_: object) -> None:
        """Save the touch-ups, and put the tool away. Drawing that is due goes on."""
        if (panel := self.panel) is None:
            return
        self.panel, canvas = None, self._iface.mapCanvas()
        for signal, slot in self._links:
            signal.disconnect(slot)
        self._detach()
        sip.delete(self._editor)
        was_in_use = canvas.mapTool() is self.tool
        self.tool.close()
        if was_in_use and self._tool_before is not None and not sip.isdeleted(self._tool_before):
            canvas.setMapTool(self._tool_before)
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
        for follower in self.followers[:]:
            self._drop(follower)

    def _new_follower(self, cartoon: QgsMapLayer) -> Follower:
        for finishing in [other for other in self.followers if other.cartoon is cartoon]:
            self._drop(finishing)
        self.followers.append(follower := Follower(self._iface, self._runner, cartoon, self._seen))
        follower.ended.connect(partial(self._drop, follower))
        return follower

    def _attach(self, follower: Follower) -> None:
        if self.panel is not None:
            self._editor.follower, follower.with_sam = follower, self.panel.sam.isChecked()
            follower.working.connect(self.panel.show_work)
            follower.working.connect(self._editor.unmark)
            self.panel.setWindowTitle(tr("Touch up: {}").format(follower.cartoon.name()))

    def _detach(self) -> None:
        follower, self._editor.follower = self._editor.follower, None
        if follower is not None:
            follower.working.disconnect()
            follower.end()

    def _drop(self, follower: Follower) -> None:
        if self.panel is not None and follower is self._editor.follower:
            self.stop()
        self.followers.remove(follower)
        follower.close()

    def _use(self, mode: str) -> None:
        self.tool.use(mode)
        if self.panel is not None:
            self.panel.show_mode(mode)

    def _use_sam(self, wanted: bool) -> None:
        USES_SAM.set(wanted)
        if wanted and not has_sam():
            self._runner.ready_for(load_style(DEFAULT_STYLE).but(recogniser="fine"))
        if self.panel is not None and (follower := self._editor.follower):
            follower.with_sam = wanted and has_sam()
            self.panel.sam.setChecked(follower.with_sam)
            follower.wake()

    def _follow(self, *_: object) -> None:
        if follower := self._editor.follower:
            follower.follow()

    def _follow_tick(self, node: QgsLayerTreeNode) -> None:
        layers = node.findLayers() if isinstance(node, QgsLayerTreeGroup) else [node]
        if any(edits.is_corrections(own.layer()) for own in layers):
            self._follow()

    def _save(self) -> None:
        with faults_shown(self._iface.messageBar()):
            edits.save(self.layer, stop_editing=False)

    def _turn_to(self, layer: QgsMapLayer | None) -> None:
        """Being selected changes no cartoon. It takes the touch-ups at the next edit."""
        if is_result(layer) and (now := self._editor.follower) and layer is not now.cartoon:
            with faults_shown(self._iface.messageBar()):
                follower = self._new_follower(layer)
                self._detach()
                self._attach(follower)

    def _turn_to_new(self, job: MapJob, outcome: Result | GeoToonError) -> None:
        """A new cartoon lies on top, and would hide the one that is touched up."""
        if isinstance(outcome, Result) and not job.replaces:
            for layer in self._project.mapLayers().values():
                if Path(layer.source()) == outcome.path.absolute():
                    self._turn_to(layer)

    def _before_removal(self, name: str) -> None:
        is_own = self.panel is not None and name == self.layer.id()
        for follower in [f for f in self.followers if is_own or f.cartoon.id() == name]:
            self._drop(follower)
