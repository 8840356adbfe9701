"""Drives the QGIS desktop as a user does, from inside it."""

import os
import shutil
import subprocess
import sys
import traceback
from pathlib import Path

import qgis.utils
from qgis.core import (
    QgsMapRendererCache,
    QgsMapRendererParallelJob,
    QgsMapSettings,
    QgsProject,
    QgsRasterLayer,
    QgsSettings,
)
from qgis.PyQt.QtCore import QPoint, Qt, QTimer
from qgis.PyQt.QtTest import QSignalSpy, QTest
from qgis.PyQt.QtWidgets import (
    QAction,
    QApplication,
    QDockWidget,
    QMessageBox,
    QPushButton,
    QToolBar,
)

from .waiting import pause, wait_until

SAMPLE = Path(__file__).resolve().parents[2] / "sample" / "yellowstone.tif"


class Desktop:
    def __init__(self, home):
        self.home, self.iface, self.project = home, qgis.utils.iface, QgsProject.instance()
        self.window, self.canvas = self.iface.mainWindow(), self.iface.mapCanvas()
        self.errors = []
        sys.excepthook = lambda *error: self.errors.append(
            "".join(traceback.format_exception(*error))
        )
        # There is no window manager to maximize the window.
        self.window.setGeometry(QApplication.primaryScreen().geometry())
        self.window.findChild(QDockWidget, "Browser").hide()
        for item in self.iface.messageBar().items():
            if item.title() != "GeoToon":
                self.iface.messageBar().popWidget(item)
        self._question = None
        self._watchdog = QTimer(self.window)
        self._watchdog.timeout.connect(self._dismiss_forgotten_question)
        self._watchdog.start(5000)
        # Most tests are not about the look, and ink draws soonest.
        QgsSettings().setValue(
            "geotoon/style", (SAMPLE.parents[1] / "stylize/styles/builtin/comic.json").read_text()
        )
        pause(50)

    def use_default_style(self):
        QgsSettings().remove("geotoon/style")

    def _dismiss_forgotten_question(self):
        box = QApplication.activeModalWidget()
        if isinstance(box, QMessageBox) and box is self._question:
            self.errors.append(f"Nobody answered: {box.text()}")
            box.done(0)
        self._question = box

    @property
    def controller(self):
        return qgis.utils.plugins["geotoon"].controller

    def check_for_errors(self):
        assert not self.errors, "\n".join(self.errors)

    def wait_until(self, condition, seconds=120):
        def checked():
            self.check_for_errors()
            return condition()

        return wait_until(checked, seconds)

    def add_raster(self, path=SAMPLE, name=None):
        # QGIS writes statistics beside what it opens.
        copy = shutil.copy(path, self.home) if Path(path).parent != self.home else path
        layer = self.project.addMapLayer(QgsRasterLayer(str(copy), name or Path(path).stem))
        self.wait_until(lambda: layer in self.canvas.layers())
        self.iface.setActiveLayer(layer)
        self.project.setCrs(layer.crs())
        self.canvas.setExtent(layer.extent())
        self.redraw()
        return layer

    def redraw(self):
        # Changes to the layer tree reach the canvas by a timer.
        pause(30)
        refreshed = QSignalSpy(self.canvas.mapCanvasRefreshed)
        self.canvas.stopRendering()
        self.canvas.refresh()
        self.wait_until(lambda: len(refreshed) and not self.canvas.isDrawing())

    def use_engine(self):
        """Run diffusion in the test environment, as "use my own Python environment" does."""
        from geotoon.mapping.install import OWN_PYTHON

        OWN_PYTHON.set(os.environ["GEOTOON_TEST_PYTHON"])

    def use_plain_engine(self):
        """Draw with an engine that changes nothing."""
        from geotoon.mapping.jobs import job_queue

        from .pictures import Plain, as_pixels

        job_queue.request_for = as_pixels
        job_queue.open_engine = (engine := Plain()).open
        return engine

    def canvas_pixels(self):
        from geotoon.mapping.render.images import to_pixels

        self.redraw()
        # Under Xvfb the pixel ratio is a little over 1, so a grab of the widget would be resampled.
        (view := QgsMapSettings(self.canvas.mapSettings())).setDevicePixelRatio(1)
        (job := QgsMapRendererParallelJob(view)).setCache(_cache := QgsMapRendererCache())
        job.start()
        job.waitForFinished()
        return to_pixels(job.renderedImage())[..., :3]

    def action(self, name):
        return self.window.findChild(QAction, f"geotoon_{name}")

    def click(self, name):
        """Click an action's toolbar button, or choose it from the menu if it has none."""
        action = self.action(name)
        if button := self.window.findChild(QToolBar, "geotoonToolbar").widgetForAction(action):
            QTest.mouseClick(button, Qt.MouseButton.LeftButton)
        else:
            action.trigger()

    def drag(self, start, end):
        """Drag on the canvas with the real pointer."""
        for point, button in ((start, "mousedown"), (end, "mouseup")):
            self.point(*point, button, "1")

    def point(self, x, y, *then):
        """Move the real pointer to a pixel of the canvas, then run more of xdotool's commands."""
        place = self.canvas.viewport().mapToGlobal(QPoint(x, y)) * self.window.devicePixelRatioF()
        subprocess.run(["xdotool", "mousemove", str(place.x()), str(place.y()), *then], check=True)
        pause(60)

    def messages(self):
        return [item.text() for item in self.iface.messageBar().items()]

    def press(self, label):
        """Press a button in the message bar."""
        items = self.iface.messageBar().items()
        buttons = (button for item in items for button in item.findChildren(QPushButton))
        next(button for button in buttons if button.text() == label).click()

    def answer(self, act):
        """Call `act` with the next modal dialog."""

        def look():
            if dialog := QApplication.activeModalWidget():
                act(dialog)
            else:
                QTimer.singleShot(20, look)

        QTimer.singleShot(20, look)

    def results(self):
        from geotoon.mapping.results.result_layers import is_result

        return [layer for layer in self.project.layerTreeRoot().layerOrder() if is_result(layer)]

    def finish(self, count=1):
        """Wait for the queue to empty, and return the newest of `count` cartoons."""
        self.wait_until(lambda: not self.controller.runner.queue.jobs)
        assert len(self.results()) == count, self.messages()
        return self.results()[0]

    def screenshot(self, name, settle=100):
        """Grab the screen, and save it if GEOTOON_TEST_SHOTS names a folder."""
        pause(settle)
        shot = QApplication.primaryScreen().grabWindow(0)
        if folder := os.environ.get("GEOTOON_TEST_SHOTS"):
            shot.save(str(Path(folder, f"{name}.png")))
        return shot.toImage()
