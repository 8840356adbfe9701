"""Wires GeoToon into QGIS. All that is slow to import waits for the first click."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, cast

from qgis.core import QgsApplication
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QTimer

from .mapping.label_cover import cover_live_labels
from .mapping.processing import Provider
from .mapping.settings import UNFINISHED, profile_folder

if TYPE_CHECKING:
    from .ui.actions import Actions
    from .ui.app.controller import Controller


class Plugin:
    """`qgis_process` calls only `initProcessing`; the desktop calls `initGui`."""

    def __init__(self, iface: QgisInterface) -> None:
        self._iface = iface
        self.actions: Actions | None = None
        self.controller: Controller | None = None

    def initProcessing(self) -> None:
        self._provider = Provider()
        QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        from .ui.actions import Actions
        from .ui.layout.designer_actions import DesignerActions

        self.initProcessing()
        self.designers = DesignerActions(self._iface, self._controller)
        self.actions = Actions(self._iface, self.perform)
        self._iface.mapCanvas().layersChanged.connect(self._cover_live_labels)
        if any(file.suffix != ".damaged" for file in profile_folder(UNFINISHED).glob("*")):
            QTimer.singleShot(0, lambda: self.perform("offer_to_continue"))

    def perform(self, action: str, *arguments: object) -> None:
        if self.actions is not None:
            self._controller().perform(action, *arguments)

    def unload(self) -> None:
        # What was never imported has nothing running.
        if tasks := sys.modules.get(f"{__package__}.mapping.task"):
            tasks.stop_all_tasks()
        if self.controller is not None:
            self.controller.close()
        if host := sys.modules.get(f"{__package__}.mapping.install.host"):
            host.HOST.stop()
        if self.actions is not None:
            self._iface.mapCanvas().layersChanged.disconnect(self._cover_live_labels)
            self.actions.remove()
            self.designers.remove()
        self.actions = self.controller = None
        QgsApplication.processingRegistry().removeProvider(self._provider)

    def _controller(self) -> Controller:
        from .ui.app.controller import Controller

        actions = cast("Actions", self.actions).by_name
        self.controller = self.controller or Controller(self._iface, actions)
        return self.controller

    def _cover_live_labels(self) -> None:
        cover_live_labels(self._iface.mapCanvas().layers())
