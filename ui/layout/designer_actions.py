"""Puts the actions into each layout designer. Loaded at QGIS's start, so it stays light."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Callable

from qgis.gui import QgisInterface, QgsLayoutDesignerInterface
from qgis.PyQt import sip
from qgis.PyQt.QtWidgets import QAction

from ...mapping.i18n import tr
from ..actions import icon

if TYPE_CHECKING:
    from ..app.controller import Controller


class DesignerActions:
    """Both are in the Items menu, and the first is on a toolbar too."""

    def __init__(self, iface: QgisInterface, controller: Callable[[], Controller]) -> None:
        self._iface, self._controller = iface, controller
        self._actions: list[QAction] = []
        iface.layoutDesignerOpened.connect(self._add_to)
        for designer in iface.openLayoutDesigners():
            self._add_to(designer)

    def remove(self) -> None:
        self._iface.layoutDesignerOpened.disconnect(self._add_to)
        for action in self._actions:
            if not sip.isdeleted(action):
                sip.delete(action)

    def _add_to(self, designer: QgsLayoutDesignerInterface) -> None:
        actions = [QAction(designer.window())]
        actions[0].setSeparator(True)
        for name, text in (
            ("cartoon_map", tr("Cartoon this map…")),
            ("original_map", tr("Show the original map")),
        ):
            actions.append(action := QAction(text, designer.window()))
            action.setObjectName(f"geotoon_{name}")
            action.triggered.connect(partial(self._perform, name, designer))
        actions[1].setIcon(icon("geotoon.svg"))
        designer.itemsMenu().addActions(actions)
        designer.actionsToolbar().addAction(actions[1])
        self._actions += actions

    def _perform(self, name: str, designer: QgsLayoutDesignerInterface, *_: object) -> None:
        from ..message_bar import faults_shown
        from .poster import Poster

        with faults_shown(designer.messageBar()):
            getattr(Poster(self._iface, designer, self._controller()), name)()
