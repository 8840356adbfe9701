"""Lays out the dock, and says what a run would cost."""

from __future__ import annotations

from collections.abc import Mapping

from qgis.gui import QgisInterface, QgsDockWidget, QgsScrollArea
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import (
    QAction,
    QFrame,
    QLabel,
    QPushButton,
    QToolBar,
    QVBoxLayout,
    QWidget,
)

from ...mapping.i18n import tr
from ...mapping.jobs.estimate import estimate
from ...stylize.errors import GeoToonError
from ..runner import Runner
from ..state import State
from ..words import cost, engine_name
from .area_panel import AreaPanel
from .controls import StyleControls
from .gallery import Gallery
from .preview import Preview
from .style_menu import StyleMenu
from .wheel import leave_wheel_to_scrolling

SETTLE_MILLISECONDS = 150
TOOLS = ("curtain", "live", "run_again", "use_style", "export", "drape", "set_up")


class Dock(QgsDockWidget):
    """It works only while it is visible."""

    def __init__(
        self, iface: QgisInterface, state: State, runner: Runner, actions: Mapping[str, QAction]
    ) -> None:
        super().__init__("GeoToon", iface.mainWindow())
        self.setObjectName("geotoonDock")
        self._state = state
        self.preview = Preview(iface, state, runner)
        self.gallery = Gallery(state, runner)
        self.controls = StyleControls(state)
        self.area = AreaPanel(iface, state)
        leave_wheel_to_scrolling(self.area)
        self.style_menu = StyleMenu(iface, state, runner)
        self.style_menu.menu().insertAction(self.style_menu.menu().actions()[0], actions["try_out"])
        self.cost = QLabel()
        self.cost.setWordWrap(True)
        self.cost.setTextFormat(Qt.TextFormat.PlainText)
        self.run = QPushButton(actions["run"].icon(), "")
        self.run.clicked.connect(actions["run"].trigger)

        tools = QToolBar()
        tools.setIconSize(iface.iconSize(True))
        tools.addWidget(self.style_menu)
        tools.addActions([actions[name] for name in TOOLS])
        scroll = QgsScrollArea()
        scroll.setWidgetResizable(True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setVerticalOnly(True)
        scroll.setWidget(_column(self.gallery, self.controls, self.area, stretch=True))
        self.setWidget(_column(tools, self.preview, scroll, self.cost, self.run, margin=4))

        self._settle = QTimer(self)
        self._settle.setSingleShot(True)
        self._settle.setInterval(SETTLE_MILLISECONDS)
        self._settle.timeout.connect(self._follow_map)
        self._canvas = iface.mapCanvas()
        self._canvas.mapCanvasRefreshed.connect(self._settle.start)
        self._canvas.selectionChanged.connect(self._show_cost)
        self.opened.connect(self._settle.start)
        self.closed.connect(self.area.hide_outline)
        state.choices_changed.connect(self._settle.start)
        state.style_changed.connect(self._show_cost)
        self.preview.captured.connect(self.gallery.illustrate)
        self._show_cost()

    def shut_down(self) -> None:
        self._settle.stop()
        self._canvas.mapCanvasRefreshed.disconnect(self._settle.start)
        self._canvas.selectionChanged.disconnect(self._show_cost)
        for panel in (self.preview, self.gallery, self.area):
            panel.shut_down()

    def _follow_map(self) -> None:
        if self.isVisible():
            self._show_cost()
            self.area.show_outline()
            self.preview.capture()

    def _show_cost(self) -> None:
        self.run.setText(
            tr("Draw with the {} engine").format(engine_name(self._state.style.engine))
        )
        try:
            recipe = self._state.recipe()
            self.cost.setText(cost(recipe, estimate(recipe)))
        except GeoToonError as error:
            self.cost.setText(str(error))


def _column(*widgets: QWidget, margin: int = 0, stretch: bool = False) -> QWidget:
    column = QWidget()
    layout = QVBoxLayout(column)
    layout.setContentsMargins(margin, 0, margin, margin)
    layout.setSpacing(4)
    for widget in widgets:
        layout.addWidget(widget)
    if stretch:
        layout.addStretch()
    return column
