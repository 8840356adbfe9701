"""What each 3D action does."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Callable

from qgis.core import QgsMapLayer, QgsProject, QgsRasterLayer
from qgis.gui import QgisInterface
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QImage
from qgis.PyQt.QtWidgets import QAction

from ...mapping.i18n import tr
from ...mapping.render.layer_facts import files_of
from ...mapping.render.map_source import MapSource
from ...mapping.render.recipe import Recipe
from ...mapping.results.result_layers import output_folder
from ...mapping.task import Task
from ...stylize.engines.registry import check_libraries
from ...stylize.errors import SourceError
from ...stylize.pipeline.destination import check_output, saving
from ...stylize.styles import InkStyle, Style
from ...stylize.styles.role_colours import role_colours
from ..actions import icon
from ..message_bar import faults_shown, tell, tell_fault, tell_saved
from ..state import State
from ..task_bar import start_task
from .camera import Camera
from .picture import PictureDialog, save_picture
from .raised import add_raised_layers, theme_of
from .still_task import line_density, picture_task
from .terrain import adopt_terrain, elevation_model, extent_in, heights_of, sharpen_terrain
from .view_cartoon import ViewCartoon
from .views import View, add_to_toolbars, current_view, is_globe, open_view

if TYPE_CHECKING:
    from .film_dialog import FilmDialog

DRAPE_PITCH = 45.0
EXPORT_SIDE = 2048


class SceneTools:
    """Its methods raise a `GeoToonError` that is fit to show."""

    def __init__(
        self, iface: QgisInterface, state: State, ready_for: Callable[[Style], bool]
    ) -> None:
        self._iface, self._state, self._ready_for = iface, state, ready_for
        self.film_dialog: FilmDialog | None = None
        self._project, self._bar = QgsProject.instance(), iface.messageBar()
        self._window = iface.mainWindow()
        self._cartoon: ViewCartoon | None = None
        self._button = QAction(icon("geotoon.svg"), "GeoToon", self._window)
        self._button.setMenu(self._window.findChild(QAction, "geotoon_scene_view").parent())

    @property
    def cartoon(self) -> ViewCartoon | None:
        """The cartoon that is in place, or on its way."""
        return None if self._cartoon is None or sip.isdeleted(self._cartoon) else self._cartoon

    def stylize_view(self) -> None:
        if cartoon := self._new_cartoon():
            cartoon.stylize(cartoon.overlay.whole)

    def stylize_region(self) -> None:
        if cartoon := self._new_cartoon():
            cartoon.choose_region()

    def set_angle(self, degrees: float) -> None:
        """Tilt about the middle of the view. At 0 the camera looks straight down."""
        view = self._view()
        camera = Camera.of(view).grounded(heights_of(view))
        replace(camera, pitch=degrees).apply_to(view)

    def export_picture(self) -> None:
        if not (ready := self._view_and_style()):
            return
        view, style = ready
        size = view.size().scaled(EXPORT_SIDE, EXPORT_SIDE, Qt.AspectRatioMode.KeepAspectRatio)
        dialog = PictureDialog(self._window, size, output_folder(self._project) / "3D cartoon.png")
        accepted, size, path = dialog.exec(), dialog.picture_size, dialog.path
        dialog.deleteLater()
        if not accepted:
            return
        check_output(path, True, files_of(self._project.mapLayers().values()))
        camera = Camera.of(view).to_json(view.mapSettings().crs())

        def save(cartoon: QImage) -> None:
            cartoon.setText("GEOTOON_CAMERA", camera)
            save_picture(cartoon, path)

        task = picture_task(view, size, style, save, line_density(size))
        text = tr("Saved {}").format(path)
        start_task(self._iface, task, tr("3D picture"), lambda _: tell_saved(self._bar, text))

    def film(self) -> None:
        """Open the film dialog, which stays while the user moves the camera."""
        # Late, since stills are drawn without Pillow.
        from .film_dialog import FilmDialog

        view = self._view()
        if self.film_dialog is None or self.film_dialog.view is not view:
            self._close_film_dialog()
            self.film_dialog = FilmDialog(self._iface, view, self._state, self._ready_for)
        self.film_dialog.show()
        self.film_dialog.raise_()

    def drape(self, layer: QgsRasterLayer) -> None:
        """Show a result on the terrain. Being a texture, it holds still as the camera flies."""
        if not layer.crs().isValid():
            raise SourceError(tr("This cartoon has no georeference, so it cannot be draped."))
        view = self._view()
        self._show_on_terrain(view, layer)
        if is_globe(view):
            return
        if (extent := extent_in(view, layer)).isEmpty():
            raise SourceError(tr("This cartoon lies outside the 3D view's CRS."))
        if not view.mapSettings().extent().contains(extent.center()):
            view.mapSettings().setExtent(extent)
        sharpen_terrain(view, extent.width() / layer.width())
        camera = Camera.of(view).framing(extent, heights_of(view))
        replace(camera, pitch=DRAPE_PITCH).apply_to(view)

    def raise_scene(self, layer: QgsRasterLayer, recipe: Recipe) -> None:
        """Drape a result, and stand its buildings and trees up. They are saved beside it."""
        view = self._view()
        if is_globe(view):
            raise SourceError(tr("The scene cannot be raised on a globe; close that 3D view."))
        check_libraries("illustrator")
        from ...mapping.jobs.raised_scene import RaisedScene, scene_file

        self.drape(layer)
        view.mapSettings().setExtent(extent_in(view, layer))
        cartoon, style = Path(layer.source()), recipe.style
        with saving(cartoon):
            scene, ground = scene_file(cartoon), None
        if getattr(style, "rise", 0):
            # Its houses stand up already, and would lie on the ground as well.
            recipe, ground = replace(recipe, style=style.but(rise=0)), scene.with_suffix(".tif")
        leaves = role_colours(style if isinstance(style, InkStyle) else InkStyle())["trees"][0]

        def stand_up(*_: object) -> None:
            if not sip.isdeleted(layer):
                with faults_shown(self._bar):
                    layers = add_raised_layers(self._project, layer, scene, ground, leaves)
                    self._show_raised(layer, layers)

        if scene.exists() and (ground or cartoon).exists():
            stand_up()
            return
        raised = RaisedScene(source := MapSource(recipe, self._project), view.mapSettings().crs())
        task = Task(tr("GeoToon: 3D scene"), partial(raised.save, ground or cartoon, scene))
        start_task(self._iface, task, tr("3D scene"), stand_up, source.cancel)

    def _show_raised(self, cartoon: QgsRasterLayer, layers: list[QgsMapLayer]) -> None:
        houses, trees, _, _, *ground = layers
        if not (houses.featureCount() or trees.featureCount()):
            tell(self._bar, tr("No buildings or trees were found, so the scene is flat."))
        if view := current_view(self._iface):
            self._show_on_terrain(view, cartoon)
            if ground:
                view.mapSettings().setTerrainMapTheme(theme_of(self._project, *ground))

    def unload(self) -> None:
        self._close_cartoon()
        self._close_film_dialog()
        sip.delete(self._button)

    def _close_film_dialog(self) -> None:
        if self.film_dialog is not None:
            sip.delete(self.film_dialog)
        self.film_dialog = None

    def _close_cartoon(self) -> None:
        if cartoon := self.cartoon:
            cartoon.close()

    def _show_on_terrain(self, view: View, layer: QgsRasterLayer) -> None:
        """Above all other imagery, but under any roads and labels that are above all of it."""
        if node := self._project.layerTreeRoot().findLayer(layer):
            node.setItemVisibilityCheckedParentRecursive(True)
        # The view follows the map, whose pending update would undo the order set here.
        self._iface.layerTreeCanvasBridge().setCanvasLayers()
        settings = view.mapSettings()
        others = [other for other in settings.layers() if other is not layer]
        above = [*takewhile(lambda one: not isinstance(one, QgsRasterLayer), settings.layers())]
        settings.setLayers([*above, layer, *others[len(above) :]])
        settings.setTerrainMapTheme("")
        settings.setTerrainRenderingEnabled(True)

    def _view(self) -> View:
        view = current_view(self._iface) or self._new_view()
        add_to_toolbars(self._button)
        return view

    def _new_view(self) -> View:
        """A view that has terrain if the project has heights, and that looks at the ground."""
        if model := adopt_terrain(self._project, self._iface.mapCanvas().mapSettings()):
            text = tr("{} is now the terrain; change it in Project > Properties > Terrain.")
            tell(self._bar, text.format(model.name()))
        view = open_view(self._iface)
        camera = Camera.of(view).grounded(heights_of(view))
        # QGIS draws nothing of a model that is a speck in the scene, as it is beside a basemap.
        if (model := elevation_model(view)) and not (extent := extent_in(view, model)).isEmpty():
            view.mapSettings().setExtent(extent)
        camera.apply_to(view)
        return view

    def _view_and_style(self) -> tuple[View, Style] | None:
        """Nothing if the user has yet to frame a scene, or declines to set up the engine."""
        framed, view = current_view(self._iface) is not None, self._view()
        if not framed:
            tell(self._bar, tr("Frame your scene in the new 3D view, then choose this again."))
            return None
        return (view, self._state.style) if self._ready_for(self._state.style) else None

    def _new_cartoon(self) -> ViewCartoon | None:
        if not (ready := self._view_and_style()):
            return None
        view, style = ready
        self._close_cartoon()
        self._cartoon = ViewCartoon(view, style)
        self._cartoon.failed.connect(partial(tell_fault, self._bar))
        return self._cartoon
