"""The plugin's actions, and where they appear. Loaded at QGIS's start, so it stays light."""

from __future__ import annotations

from pathlib import Path
from typing import Callable

from qgis.core import QgsApplication
from qgis.gui import QgisInterface
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction, QMenu, QToolButton

from ..mapping.i18n import tr

ICONS = Path(__file__).parents[1] / "icons"
TOOLBAR = ("dock", "run", "run_rectangle", "run_layer", "touch_up", "curtain", "live")
ANGLES = (0, 30, 60)


class Actions:
    """Each calls `perform` with its name, and a toggle with its state too."""

    def __init__(self, iface: QgisInterface, perform: Callable[..., None]) -> None:
        self._iface, self._perform = iface, perform
        self.by_name: dict[str, QAction] = {}
        self._menu = menu = QMenu("GeoToon", iface.mainWindow())
        menu.setIcon(icon("geotoon.svg"))
        self._add(menu, "dock", tr("Styles and settings"), "dock.svg", "GeoToon", toggle=True)
        self._add(menu, "run", tr("Draw a cartoon"), "draw.svg", tr("Draw"))
        self._add(
            menu, "run_rectangle", tr("Cartoon a rectangle"), "rectangle.svg", tr("Rectangle")
        )
        text = tr("Cartoon the selected raster layer")
        self._add(menu, "run_layer", text, "layer.svg", tr("Layer"))
        text = tr("Put the area in a layout…")
        self._add(menu, "layout", text, "for_print.svg", tr("In a layout…"))
        self._add(menu, "web_map", tr("Draw a web map…"), "for_web.svg")
        self._add(menu, "design", tr("Save a designer's file…"), "for_design.svg")
        menu.addSeparator()
        text = tr("Touch up this cartoon")
        self._add(menu, "touch_up", text, "touch_up.svg", tr("Touch up"), toggle=True)
        text = tr("Compare with a curtain")
        self._add(menu, "curtain", text, "curtain.svg", tr("Compare"), toggle=True)
        self._add(menu, "live", tr("Live mode"), "live.svg", tr("Live"), toggle=True)
        self._add(menu, "try_out", tr("Try out this style…"), "/mActionIconView.svg")
        menu.addSeparator()
        text = tr("Draw this cartoon again…")
        self._add(menu, "run_again", text, "/mActionRefresh.svg", tr("Draw again"))
        self._add(menu, "match", tr("Match this cartoon"), "/mActionEditCopy.svg")
        self._add(menu, "use_style", tr("Use this cartoon's style"), "/mActionEditPaste.svg")
        text = tr("Export this cartoon…")
        self._add(menu, "export", text, "/mActionSharingExport.svg", tr("Export"))
        self._add(menu, "drape", tr("Drape this cartoon in 3D"), "/mActionNew3DMap.svg")
        self._add(menu, "scene_raise", tr("Show the scene in 3D"), "/3d.svg")
        menu.addSeparator()
        scene = menu.addMenu(icon("/3d.svg"), tr("3D view"))
        self._add(scene, "scene_view", tr("Cartoon the 3D view"), "draw.svg")
        self._add(scene, "scene_region", tr("Cartoon a region of it"))
        self._add(scene, "scene_export", tr("Export a picture of it…"))
        self._add(scene, "scene_film", tr("Make a film…"), "for_film.svg")
        scene.addSeparator()
        for degrees in ANGLES:
            text = tr("Tilt the camera to {}°").format(degrees)
            scene.addAction(text, lambda d=degrees: perform("scene_angle", d))
        self._add(menu, "set_up", tr("Engine set-up…"), "/mActionOptions.svg")
        self._add(menu, "output_folder", tr("Save cartoons in…"), "/mIconFolder.svg")
        menu.addSeparator()
        samples = menu.addMenu(tr("Open a sample"))
        self._add(samples, "sample_photo", tr("An aerial photo"), "/mIconRaster.svg")
        self._add(samples, "sample_town", tr("A town's layers"), "/mIconVector.svg")
        self._add(menu, "help", tr("Help"), "/mActionHelpContents.svg")
        iface.rasterMenu().addMenu(menu)

        self._toolbar = iface.addToolBar("GeoToon")
        self._toolbar.setObjectName("geotoonToolbar")
        self._toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._toolbar.addActions([self.by_name[name] for name in TOOLBAR])
        self._toolbar.addAction(scene.menuAction())
        button = self._toolbar.widgetForAction(scene.menuAction())
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)

    def remove(self) -> None:
        self._iface.rasterMenu().removeAction(self._menu.menuAction())
        for widget in (self._toolbar, self._menu):
            sip.delete(widget)

    def _add(
        self,
        menu: QMenu,
        name: str,
        text: str,
        picture: str = "",
        short: str = "",
        toggle: bool = False,
    ) -> None:
        """`short` labels a button, and `text` is then its tip."""
        action = self.by_name[name] = menu.addAction(icon(picture) if picture else QIcon(), text)
        action.setIconText(short)
        action.setObjectName(f"geotoon_{name}")
        action.setCheckable(toggle)
        if toggle:
            action.toggled.connect(lambda on: self._perform(name, on))
        else:
            action.triggered.connect(lambda: self._perform(name))


def icon(name: str) -> QIcon:
    """One of the plugin's icons, or of QGIS's if the name starts with a slash."""
    return QgsApplication.getThemeIcon(name) if name.startswith("/") else QIcon(str(ICONS / name))
