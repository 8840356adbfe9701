"""Finds and opens 3D views."""

from __future__ import annotations

import importlib
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from qgis.core import Qgis, QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtGui import QWindow
from qgis.PyQt.QtWidgets import (
    QAction,
    QApplication,
    QDockWidget,
    QMainWindow,
    QToolBar,
    QToolButton,
)
from qgis.PyQt.QtXml import QDomDocument

from ...mapping.compat import VERSION
from ...mapping.i18n import tr
from ...stylize.errors import GeoToonError, SourceError

if TYPE_CHECKING:
    from qgis._3d import Qgs3DMapCanvas as View
else:
    View = QWindow

IDENTIFY_RESULTS = "IdentifyResultsDock"


def current_view(iface: QgisInterface) -> View | None:
    """The view that the user is working in, or else the newest."""
    _require_3d()
    window = (QApplication.activeWindow() or iface.mainWindow()).windowHandle()

    def nearness(view: View) -> tuple[bool, ...]:
        inside = window.isAncestorOf(view, QWindow.AncestorMode.ExcludeTransients)
        return view.isVisible(), inside, view is QApplication.focusWindow()

    return max(reversed(iface.mapCanvases3D()), key=nearness, default=None)


def visible_views(iface: QgisInterface) -> list[View]:
    """None where QGIS has no API for them."""
    if VERSION < 34400 or not any(w.inherits("Qgs3DMapCanvas") for w in QApplication.allWindows()):
        return []
    _require_3d()
    return [view for view in iface.mapCanvases3D() if view.isVisible() and view.scene()]


def open_view(iface: QgisInterface) -> View:
    """Open a view of what the map shows, under a name that the project does not use yet."""
    if iface.mapCanvas().fullExtent().isEmpty():
        raise SourceError(tr("There is nothing to show in 3D; add imagery or 3D Tiles first."))
    # Python is not given the list of names, but it is given the XML that holds them.
    document = QDomDocument()
    views = QgsProject.instance().viewsManager().writeXml(document).childNodes()
    taken = {views.at(i).toElement().attribute("name") for i in range(views.count())}
    names = (f"GeoToon 3D {number}" for number in itertools.count(1))
    with _without_identify_results(iface.mainWindow()):
        view = iface.createNewMapCanvas3D(next(name for name in names if name not in taken))
    if view is None:
        raise GeoToonError(tr("QGIS could not open a 3D view of this project."))
    return view


def is_globe(view: View) -> bool:
    """A globe's coordinates start at the centre of the Earth, and its z is not a height."""
    return view.mapSettings().sceneMode() == Qgis.SceneMode.Globe


def add_to_toolbars(action: QAction) -> None:
    """Put a menu's action on each view's toolbar, as a floating view may hide the main window.

    QGIS has no API for this before 4.4.1. Deleting the action takes it off again.
    """
    for widget in QApplication.allWidgets():
        toolbar = widget.findChild(QToolBar) if widget.inherits("Qgs3DMapCanvasWidget") else None
        if toolbar is not None and action not in toolbar.actions():
            toolbar.insertAction(toolbar.actions()[0], action)
            button = toolbar.widgetForAction(action)
            button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)


@contextmanager
def _without_identify_results(window: QMainWindow) -> Iterator[None]:
    """QGIS's first view opens that panel, empty, which would squeeze the dock out of sight."""
    existed = window.findChild(QDockWidget, IDENTIFY_RESULTS) is not None
    # Even for a moment, the panel would leave the window and the dock larger.
    window.layout().setEnabled(False)
    try:
        yield
    finally:
        if not existed and (panel := window.findChild(QDockWidget, IDENTIFY_RESULTS)) is not None:
            panel.hide()
        window.layout().setEnabled(True)
        window.layout().update()


def _require_3d() -> None:
    if VERSION < 34400:
        text = tr("3D scenes need QGIS 3.44 or later; this is QGIS {}.")
        raise GeoToonError(text.format(Qgis.version().partition("-")[0]))
    try:
        # QGIS crashes if it hands a view to Python before this module is loaded.
        importlib.import_module("qgis._3d")
    except ImportError as error:
        raise GeoToonError(tr("This QGIS was built without 3D support.")) from error
