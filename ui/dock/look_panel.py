"""Which look? The preview, and under it the styles, their sliders, colours and layers' roles."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from qgis.gui import QgisInterface
from qgis.PyQt.QtWidgets import QAction, QTabWidget, QWidget

from ...mapping.i18n import tr
from ...mapping.jobs.swatch import Swatch
from ...mapping.render.guidance import Guidance
from ...mapping.render.recipe import Recipe
from ...stylize.engines.registry import abilities
from ..actions import icon
from ..runner import Runner
from ..state import State
from ..widgets import column, flat_button, question, row, scrolling
from .colours_panel import ColoursPanel
from .controls import StyleControls
from .gallery import Gallery
from .preview import Preview
from .roles_panel import RolesPanel
from .situation import Situation
from .style_menu import StyleMenu


class LookPanel(QWidget):
    """The tabs share one place, so that the preview stays in sight whatever is being changed."""

    def __init__(
        self, iface: QgisInterface, state: State, runner: Runner, actions: Mapping[str, QAction]
    ) -> None:
        super().__init__()
        self._state, self._situation = state, Situation()
        self.preview, self.gallery = Preview(iface, state, runner), Gallery(state, runner)
        self.controls, self.roles = StyleControls(state), RolesPanel(state)
        self.colours = ColoursPanel(state, iface.messageBar())
        self.style_menu = StyleMenu(iface, state, runner, actions["try_out"])
        more = flat_button(tr("Style") + " ", icon("/propertyicons/symbology.svg"))
        more.setMenu(self.style_menu)
        self.preview.captured.connect(self._take)
        self.preview.drawn_slowly.connect(self.gallery.keep_thumbnail)
        self.preview.sample.menu().addActions([actions["sample_photo"], actions["sample_town"]])
        self.undo = flat_button(tr("Undo"), icon("/mActionUndo.svg"))
        self.undo.clicked.connect(state.undo_edit)
        self.tabs = QTabWidget(usesScrollButtons=False)
        self.tabs.addTab(self.gallery, tr("Styles"))
        self.tabs.addTab(scrolling(self.controls), tr("Adjust"))
        self._colours_tab = self.tabs.addTab(scrolling(self.colours), tr("Colours"))
        self._roles_tab = self.tabs.addTab(scrolling(self.roles), tr("Layers"))
        heading = row(question(tr("2. Which look?")), None, self.undo, more)
        layout = column(heading, self.preview, self.tabs)
        layout.setStretch(1, 1)
        layout.setStretch(2, 2)
        self.setLayout(layout)
        state.style_changed.connect(self._follow_style)
        self._follow_style()

    def show_for(self, recipe: Recipe | None, in_3d: bool) -> None:
        """Show the controls that affect a job, or a 3D view, which has no guides."""
        guidance = recipe.guidance if recipe and not in_3d else None
        self._learn(guidance=guidance or Guidance(), in_3d=in_3d)
        self.roles.show_for(recipe)

    def show_roles(self) -> None:
        self.tabs.setCurrentIndex(self._roles_tab)

    def shut_down(self) -> None:
        self.preview.shut_down()
        self.gallery.shut_down()

    def _take(self, swatch: Swatch | None) -> None:
        self.gallery.draw_thumbnails(swatch)
        self._learn(artwork=swatch is not None and swatch.measured.tone.artwork)

    def _learn(self, **facts: Any) -> None:
        if (situation := replace(self._situation, **facts)) != self._situation:
            self._situation = situation
            self.controls.show_for(situation)
            self.colours.show_for(situation)

    def _follow_style(self) -> None:
        self.undo.setVisible(self._state.can_undo)
        self.tabs.setTabVisible(self._colours_tab, abilities(self._state.style).takes_palette)
