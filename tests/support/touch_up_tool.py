"""Drives the touch-up tool with the real pointer."""

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest

from .maps import read
from .waiting import pause


class Tool:
    """Places are the pixels of the cartoon."""

    def __init__(self, desktop, cartoon):
        from geotoon.mapping.results.result_layers import recipe_of

        self.desktop, self.cartoon, self.frame = desktop, cartoon, recipe_of(cartoon).frame
        desktop.click("touch_up")
        self.handle = desktop.controller.touch_up_mode
        self.panel, self.layer = self.handle.panel, self.handle.layer
        desktop.redraw()

    def press(self, *buttons):
        for button in buttons:
            QTest.mouseClick(button, Qt.MouseButton.LeftButton)

    def on_screen(self, x, y):
        view = self.desktop.canvas.mapSettings()
        there = view.layerToMapCoordinates(self.cartoon, self.frame.to_map(x, y))
        place = view.mapToPixel().transform(there)
        return round(place.x()), round(place.y())

    def at(self, x, y, *then):
        self.desktop.point(*self.on_screen(x, y), *then)

    def settled(self):
        pause(50)
        self.desktop.wait_until(lambda: all(f.is_settled for f in self.handle.updaters))
        return read(self.cartoon.source()).astype(int)

    def said(self, field="role"):
        return [f[field] for f in sorted(self.layer.getFeatures(), key=lambda f: f["step"])]
