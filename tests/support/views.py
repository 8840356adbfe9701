"""Opens 3D views in the desktop, and looks and points at them."""

import os
import subprocess

import numpy as np
import pytest
from qgis.core import Qgis, QgsRasterLayer
from qgis.PyQt.QtCore import QPoint, QRect, Qt
from qgis.PyQt.QtGui import QRasterWindow
from qgis.PyQt.QtWidgets import QApplication

from .launch import INSIDE
from .maps import add_vector, write
from .waiting import pause

HAS_3D = Qgis.versionInt() >= 34400
ALTITUDE = 2000


@pytest.fixture(autouse=True)
def views_closed(desktop):
    """QGIS crashes if its event loop ends with a 3D view open."""
    yield
    if INSIDE in os.environ:
        desktop.iface.newProject(False)
        desktop.wait_until(lambda: not any(map(is_3d, QApplication.allWindows())))


def is_3d(window):
    return window.inherits("Qgs3DMapCanvas")


def add_far_point():
    """Makes the project far larger than its imagery, as a basemap does."""
    add_vector("Point(571000 4978000)", crs="EPSG:32612")


def add_hills(desktop):
    """The sample over made-up hills, high enough to bury a camera that aims at sea level."""
    photo = desktop.add_raster()
    add_far_point()
    extent = photo.extent()
    y, x = np.mgrid[0:1:64j, 0:1:64j]
    heights = np.float32(ALTITUDE + 12 * np.sin(5 * x) * np.cos(4 * y))
    grid = extent.xMinimum(), extent.width() / 64, 0, extent.yMaximum(), 0, -extent.height() / 64
    path = write(desktop.home / "hills.tif", heights, photo.crs().authid(), grid)
    hills = desktop.project.addMapLayer(QgsRasterLayer(str(path), "hills"))
    desktop.project.layerTreeRoot().findLayer(hills).setItemVisibilityChecked(False)
    desktop.redraw()


class Scene:
    """The one 3D view, as the user sees it and points at it."""

    def __init__(self, desktop, size=(480, 400)):
        self.desktop = desktop
        (self.view,) = desktop.iface.mapCanvases3D()
        desktop.wait_until(self.view.isExposed)
        self.window = QApplication.topLevelAt(self.view.mapToGlobal(QPoint(9, 9)))
        self.window.setGeometry(340, 130, *size)
        desktop.wait_until(lambda: self.view.width() == size[0])
        self.settle()

    @property
    def camera(self):
        from geotoon.ui.view3d.camera import Camera

        return Camera.of(self.view)

    @property
    def overlays(self):
        return [w for w in self.view.findChildren(QRasterWindow) if w.isVisible()]

    def settle(self):
        """Wait until the scene has loaded, and two looks in a row agree."""
        looks = [None]

        def still():
            pause(100)
            looks.append(self.look())
            busy = self.view.scene().totalPendingJobsCount()
            return not busy and looks[-1][150:].std() > 10 and np.array_equal(*looks[-2:])

        self.desktop.wait_until(still)
        return looks[-1]

    def look(self):
        """The view's part of the screen, in logical pixels."""
        corner, size = self.view.mapToGlobal(QPoint(0, 0)), self.view.size()
        ratio, screen = self.view.devicePixelRatio(), QApplication.primaryScreen().grabWindow(0)
        return pixels(screen.toImage().copy(QRect(corner * ratio, size * ratio)), size)

    def point(self, x, y, *then):
        place = self.view.mapToGlobal(QPoint(x, y)) * self.view.devicePixelRatio()
        subprocess.run(["xdotool", "mousemove", str(place.x()), str(place.y()), *then], check=True)
        pause(60)

    def drag(self, start, end):
        self.point(*start, "mousedown", "1")
        for share in (0.3, 0.6, 1):
            self.point(*(round(a + share * (b - a)) for a, b in zip(start, end)))
        self.point(*end, "mouseup", "1")

    def cartoon(self):
        tools = self.desktop.controller.scene
        self.desktop.wait_until(
            lambda: not tools.cartoon or not tools.cartoon.overlay.cartoon.isNull()
        )
        assert self.overlays, self.desktop.messages()
        return self.overlays[0]

    def cover(self, action):
        self.desktop.click(action)
        self.desktop.wait_until(lambda: self.overlays)


def pixels(image, size=None):
    from geotoon.mapping.render.images import to_pixels

    if size:
        image = image.scaled(size, transformMode=Qt.TransformationMode.SmoothTransformation)
    return to_pixels(image)[..., :3].astype(float)


def difference(a, b):
    """Of the means of blocks, as a fractional pixel ratio shifts a picture by up to a pixel."""
    rows, columns = (side // 10 for side in a.shape[:2])
    blocks = (a - b)[: 10 * rows, : 10 * columns].reshape(rows, 10, columns, 10, 3)
    return np.abs(blocks.mean(axis=(1, 3))).mean()


def tilt(desktop, degrees):
    menu = desktop.action("scene_view").parent()
    next(action for action in menu.actions() if f" {degrees}°" in action.text()).trigger()


def open_hills(desktop, **options):
    add_hills(desktop)
    tilt(desktop, 30)
    return Scene(desktop, **options)
