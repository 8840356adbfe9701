"""Lays out the dock's three questions, and says what a run would cost."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from qgis.core import QgsProject
from qgis.gui import QgisInterface, QgsDockWidget
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QAction, QMenu, QPushButton, QSizePolicy, QWidget

from ...mapping.i18n import tr
from ...mapping.jobs.estimate import estimate
from ...mapping.render.recipe import Recipe
from ...mapping.results.result_layers import is_result
from ...stylize.errors import GeoToonError
from ..runner import Runner
from ..state import State
from ..widgets import SPACING, action_button, column, flat_button, note, row, scrolling
from ..words import cost, engine_name
from .area_panel import AreaPanel
from .look_panel import LookPanel
from .purpose_panel import PurposePanel, purpose_of
from .wheel import leave_wheel_to_scrolling

SETTLE_MILLISECONDS = 150
FOR_A_CARTOON = ("run_again", "touch_up", "export")
MORE = ("match", "use_style", "drape", "scene_raise", "", "output_folder", "set_up")


class Dock(QgsDockWidget):
    """It follows the map only while it is visible."""

    def __init__(
        self, iface: QgisInterface, state: State, runner: Runner, actions: Mapping[str, QAction]
    ) -> None:
        super().__init__("GeoToon", iface.mainWindow())
        self.setObjectName("geotoonDock")
        self._state, self._actions = state, actions
        self.area = AreaPanel(iface, state)
        self.look = LookPanel(iface, state, runner, actions)
        self.purpose = PurposePanel(state, actions)
        self.preview = self.look.preview
        self.area.roles_requested.connect(self.look.show_roles)
        self.cost, self.run = note(), QPushButton()
        self.run.setStyleSheet("font-weight: bold; padding: 5px")
        self.run.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.run.clicked.connect(lambda: self._main_action.trigger())
        self.tools = {name: action_button(actions[name]) for name in FOR_A_CARTOON}
        self.help = action_button(actions["help"])
        self._lay_out()

        self._settle = QTimer(self, singleShot=True, interval=SETTLE_MILLISECONDS)
        self._settle.timeout.connect(self._follow_map)
        canvas, project = iface.mapCanvas(), QgsProject.instance()
        self._connections = (
            (canvas.mapCanvasRefreshed, self._settle.start),
            (canvas.layersChanged, self._settle.start),
            (canvas.selectionChanged, self._settle.start),
            (project.cleared, self.preview.forget),
            (project.cleared, self._settle.start),
        )
        for signal, slot in self._connections:
            signal.connect(slot)
        self.opened.connect(self._settle.start)
        self.closed.connect(self.area.hide_outline)
        state.choices_changed.connect(self._settle.start)
        state.choices_changed.connect(self._follow_choices)
        state.style_changed.connect(self._follow_choices)
        self.preview.view_3d.changed.connect(self._follow_choices)
        self._follow_choices()
        self.widget().setMinimumWidth(self.widget().widget().minimumSizeHint().width())

    def shut_down(self) -> None:
        self._settle.stop()
        for signal, slot in self._connections:
            signal.disconnect(slot)
        for panel in (self.look, self.area, self.purpose):
            panel.shut_down()

    @property
    def _main_action(self) -> QAction:
        """It draws what the preview shows, which may be a 3D view."""
        purpose = purpose_of(self._state)
        return self._actions[purpose.action if self.preview.view is None else purpose.in_3d]

    def _lay_out(self) -> None:
        more = flat_button(tr("More") + "  ")
        more.setMenu(menu := QMenu(more))
        for name in MORE:
            menu.addAction(self._actions[name]) if name else menu.addSeparator()
        tools = row(*self.tools.values(), None, more)
        tools.setSpacing(0)
        layout = column(
            self.area, self.look, self.purpose, self.cost, row(self.run, self.help), tools
        )
        layout.setStretchFactor(self.look, 1)
        layout.setSpacing(SPACING + 1)
        (page := QWidget()).setLayout(layout)
        # Only a screen smaller than any laptop's makes it scroll.
        self.setWidget(scrolling(page))
        for panel in (self.area, self.purpose):
            leave_wheel_to_scrolling(panel)

    def _follow_map(self) -> None:
        if self.isVisible():
            self._follow_choices()
            self.area.show_outline()
            self.preview.capture()

    def _follow_choices(self) -> None:
        recipe, action = None, self._main_action
        try:
            recipe = self._state.recipe()
            self.cost.setText(cost(recipe, estimate(recipe)))
        except GeoToonError as error:
            # The preview tells a newcomer what to do with an empty project.
            self.cost.setText(str(error) if QgsProject.instance().count() else "")
        draws = action is self._actions["run"]
        if action is self._actions["scene_view"]:
            self.cost.setText(tr("For the map instead, pan or zoom it."))
        elif not draws:
            self.cost.setText(purpose_of(self._state).hint)
        recipe = recipe or self._recipe_of_view()
        engine = engine_name((recipe.running_style if recipe else self._state.style).engine)
        self.run.setIcon(action.icon())
        self.run.setText(tr("Draw with the {} engine").format(engine) if draws else action.text())
        self.area.show_roles(recipe)
        self.look.show_for(recipe, self.preview.view is not None)
        has_cartoon = any(map(is_result, QgsProject.instance().mapLayers().values()))
        for button in self.tools.values():
            button.setEnabled(has_cartoon)

    def _recipe_of_view(self) -> Recipe | None:
        with suppress(GeoToonError):
            return self._state.recipe_of_view()
        return None
