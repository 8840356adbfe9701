"""What each of the plugin's actions does."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Callable

from qgis.core import QgsGeometry, QgsProject, QgsRasterLayer
from qgis.gui import QgisInterface
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QAction, QWidget

from ...mapping.i18n import tr
from ...mapping.install.steps import AGREED
from ...mapping.jobs.plan import as_things_are, for_layer
from ...mapping.jobs.unfinished import Unfinished
from ...mapping.render.area import Shape
from ...mapping.render.recipe import Recipe
from ...mapping.results.result_layers import is_result, measurements_of, recipe_of
from ...mapping.sample_layers import sample_photo, sample_town
from ...stylize.engines.registry import abilities, check_libraries, is_interactive
from ...stylize.errors import GeoToonError, SourceError, StyleError
from ...stylize.styles import DEFAULT_STYLE, Style, load_style
from ..curtain import Curtain
from ..dock import Dock
from ..draw_again import ask_how
from ..draw_tool import DrawTool, PolygonTool, RectangleTool
from ..help_window import HelpWindow
from ..live import LiveView
from ..message_bar import faults_shown, withdraw_all
from ..output_folder_dialog import choose_output_folder
from ..print_layout import open_in_layout
from ..runner import Runner
from ..sample_view import show_sample
from ..setup import ensure_engine, is_ready, open_setup
from ..state import State
from ..style_edits import plain_name
from ..try_out import TryOutSheet

if TYPE_CHECKING:
    from ..touch_up import TouchUpMode
    from ..view3d import SceneTools


class Controller:
    """Has a method for each action of the same name. Made at the first click."""

    def __init__(self, iface: QgisInterface, actions: Mapping[str, QAction]) -> None:
        self._iface, self._actions, self._canvas = iface, actions, iface.mapCanvas()
        self.state, self.runner = State(iface), Runner(iface, self._ensure_engine)
        self.runner.compare_requested.connect(lambda: actions["curtain"].setChecked(True))
        self.panel: Dock | None = None
        self.divider: Curtain | None = None
        self.live_view: LiveView | None = None
        self.sheet: TryOutSheet | None = None
        self._tool: DrawTool | None = None

    @cached_property
    def scene(self) -> SceneTools:
        from ..view3d import SceneTools

        return SceneTools(self._iface, self.state, self.runner.ready_for)

    @cached_property
    def help_window(self) -> HelpWindow:
        return HelpWindow(self._iface.mainWindow())

    @cached_property
    def touch_up_mode(self) -> TouchUpMode:
        _check_libraries()
        from ..touch_up import TouchUpMode

        tool = TouchUpMode(self._iface, self.runner)
        tool.stopped.connect(lambda: self._actions["touch_up"].setChecked(False))
        return tool

    def perform(self, name: str, *arguments: object) -> None:
        """Do an action, and show its fault if it has one."""
        with faults_shown(self._iface.messageBar()):
            getattr(self, name)(*arguments)

    def run(self) -> None:
        if self.state.choices.area in ("rectangle", "polygon") and self.state.drawn is None:
            self._draw_chosen_area(then_run=True)
        else:
            self.runner.run(self.state.recipe())

    def run_rectangle(self) -> None:
        choices = replace(self.state.choices, area="rectangle")
        self._draw(RectangleTool, lambda shape: self.runner.run(self.state.recipe(choices, shape)))

    def run_layer(self) -> None:
        layer = self._iface.activeLayer()
        if not isinstance(layer, QgsRasterLayer):
            raise SourceError(tr("Select a raster layer in the Layers panel first."))
        if is_result(layer):
            raise SourceError(tr("The selected layer is a cartoon already; select its source."))
        self.runner.run(self.state.recipe(for_layer(self.state.choices, layer)))

    def run_again(self) -> None:
        layer, recipe = self._result(), as_things_are(self._recipe(), QgsProject.instance())
        if how := ask_how(self._iface.mainWindow(), layer.name(), recipe.style, self.state.style):
            self.runner.run(replace(recipe, style=how.style), layer if how.in_place else None)

    def match(self) -> None:
        """Draw the chosen area as a neighbour of a cartoon: on its grid, in its style and tone."""
        layer, recipe = self._result(), self.state.recipe()
        recipe = replace(recipe, like=measurements_of(layer))
        if model := recipe_of(layer):
            project, area = QgsProject.instance(), Shape(recipe.frame.outline(), recipe.frame.crs)
            mask = Shape(QgsGeometry.fromWkt(recipe.mask), area.crs) if recipe.mask else None
            recipe = replace(
                recipe,
                style=model.style,
                frame=area.frame_on(model.frame, project),
                mask=mask.to(model.frame.crs, project).geometry.asWkt() if mask else "",
            )
        self.runner.run(recipe)

    def try_out(self) -> None:
        """Diffusion styles are shown together, as nobody can guess which suits the imagery."""
        style = self.state.style
        others = [
            s
            for s in self.state.styles.values()
            if abilities(s).needs_worker and s.name != plain_name(style)
        ]
        self._close_sheet()
        styles = [style, *others] if abilities(style).needs_worker else [style]
        self.sheet = TryOutSheet(self._iface.mainWindow(), self.state, self.runner, styles)
        self.sheet.show()

    def use_style(self) -> None:
        self.state.set_style(self._recipe().style)
        self._actions["dock"].setChecked(True)

    def export(self) -> None:
        from ..export_dialog import export_result

        export_result(self._iface, self.state, self.runner, self._result())

    def drape(self) -> None:
        self.scene.drape(self._result())

    def scene_raise(self) -> None:
        self.scene.raise_scene(self._result(), self._recipe())

    def scene_view(self) -> None:
        self.scene.stylize_view()

    def scene_region(self) -> None:
        self.scene.stylize_region()

    def scene_angle(self, degrees: int) -> None:
        self.scene.set_angle(degrees)

    def scene_export(self) -> None:
        self.scene.export_picture()

    def scene_film(self) -> None:
        self.scene.film()

    def set_up(self) -> None:
        before = AGREED.get()
        open_setup(self._iface.mainWindow())
        self._after_set_up(before)

    def output_folder(self) -> None:
        choose_output_folder(self._iface.mainWindow())

    def sample_photo(self) -> None:
        show_sample(self._canvas, sample_photo())

    def sample_town(self) -> None:
        show_sample(self._canvas, sample_town(), share=0.45)

    def layout(self) -> None:
        open_in_layout(self._iface, self.state.recipe(), self.state.choices)

    def design(self) -> None:
        _check_libraries()
        from ...stylize.design.design_job import check_has_shapes
        from ..design_export import export_design

        # First, so that nobody installs an engine only to learn that it draws pixels.
        check_has_shapes(self.state.style)
        if self.runner.ready_for(self.state.style):
            export_design(self._iface, self.state.recipe())

    def web_map(self) -> None:
        _check_libraries()
        from ..web_map_export import export_web_map

        if self.runner.ready_for(self.state.style):
            export_web_map(self._iface, self.state.recipe())

    def help(self) -> None:
        self.help_window.show()
        self.help_window.activateWindow()

    def offer_to_continue(self) -> None:
        Unfinished.tidy()
        self.runner.offer_to_continue(self.runner.queue.unfinished())

    def dock(self, shown: bool) -> None:
        if self.panel is None:
            self.panel = Dock(self._iface, self.state, self.runner, self._actions)
            self.panel.area.draw_requested.connect(self._draw_chosen_area)
            self.panel.visibilityChanged.connect(self._actions["dock"].setChecked)
            # Under the Processing toolbox, it would be too short for its three questions.
            right = Qt.DockWidgetArea.RightDockWidgetArea
            self._iface.addTabifiedDockWidget(right, self.panel, [], True)
        self.panel.setUserVisible(shown)

    def touch_up(self, on: bool) -> None:
        if not on:
            if "touch_up_mode" in vars(self):
                self.touch_up_mode.stop()
            return
        try:
            self.touch_up_mode.start(self._result())
        except GeoToonError:
            self._actions["touch_up"].setChecked(False)
            raise

    def curtain(self, shown: bool) -> None:
        if self.divider is not None:
            self.divider.close()
        self.divider = Curtain(self._canvas) if shown else None

    def live(self, on: bool) -> None:
        if self.live_view is not None:
            self.live_view.close()
        self.live_view = None
        if on and not is_interactive(self.state.style):
            self._actions["live"].setChecked(False)
            raise StyleError(tr("Live mode needs a style that draws offline; bake this one first."))
        if on:
            self.live_view = LiveView(self._canvas, self.state)

    def close(self) -> None:
        self.curtain(False)
        self.live(False)
        self._close_sheet()
        self._drop_tool()
        if "touch_up_mode" in vars(self):
            self.touch_up_mode.close()
        if "scene" in vars(self):
            self.scene.unload()
        if "help_window" in vars(self):
            sip.delete(self.help_window)
        self.runner.close()
        self.state.close()
        withdraw_all(self._iface.messageBar())
        if self.panel is not None:
            self.panel.visibilityChanged.disconnect(self._actions["dock"].setChecked)
            self.panel.shut_down()
            self._iface.removeDockWidget(self.panel)
            sip.delete(self.panel)

    def _ensure_engine(self, parent: QWidget, style: Style) -> bool:
        before, ready = AGREED.get(), is_ready(style)
        if not ready and (ready := ensure_engine(parent, style)):
            self._after_set_up(before)
        return ready

    def _after_set_up(self, agreed_before: list[str]) -> None:
        """The first diffusion models end with a try-out, if the map shows anything to try."""
        self.state.style_changed.emit()
        is_first = not agreed_before and AGREED.get()
        if is_first and abilities(self.state.style).needs_worker and not self._has_sheet:
            with suppress(SourceError):
                self.try_out()

    @property
    def _has_sheet(self) -> bool:
        return self.sheet is not None and not sip.isdeleted(self.sheet) and self.sheet.isVisible()

    def _close_sheet(self) -> None:
        if self.sheet is not None and self._has_sheet:
            self.sheet.close()
        self.sheet = None

    def _draw_chosen_area(self, then_run: bool = False) -> None:
        def keep(shape: Shape) -> None:
            self.state.drawn = shape
            self.state.choices_changed.emit()
            if then_run:
                self.run()

        self._draw(PolygonTool if self.state.choices.area == "polygon" else RectangleTool, keep)

    def _draw(self, kind: type[DrawTool], take: Callable[[Shape], None]) -> None:
        def guarded(shape: Shape) -> None:
            with faults_shown(self._iface.messageBar()):
                take(shape)

        self._drop_tool()
        self._tool = kind(self._canvas)
        self._tool.drawn.connect(guarded)
        self._canvas.setMapTool(self._tool)
        self._iface.statusBarIface().showMessage(self._tool.hint, 8000)

    def _drop_tool(self) -> None:
        if self._tool is not None:
            self._tool.leave()
            sip.delete(self._tool)
        self._tool = None

    def _result(self) -> QgsRasterLayer:
        """The selected layer if it is a cartoon, or else the topmost cartoon."""
        layers = [self._iface.activeLayer(), *QgsProject.instance().layerTreeRoot().layerOrder()]
        if (layer := next(filter(is_result, layers), None)) is None:
            raise SourceError(tr("There is no cartoon in this project yet."))
        return layer

    def _recipe(self) -> Recipe:
        if (recipe := recipe_of(self._result())) is None:
            raise SourceError(
                tr("This cartoon was made outside this project, so it has no recipe.")
            )
        return recipe


def _check_libraries() -> None:
    """A Linux QGIS may lack what the illustrator needs, and so do the features imported late."""
    check_libraries(load_style(DEFAULT_STYLE).engine)
