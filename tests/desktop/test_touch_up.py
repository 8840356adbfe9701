"""Touch-ups through the toolbar, with the real pointer."""

import sys
from pathlib import Path

import numpy as np
import pytest
import qgis.utils
from qgis.core import NULL, QgsCoordinateReferenceSystem, QgsVectorLayer
from qgis.PyQt.QtCore import QEvent, Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtTest import QSignalSpy, QTest
from qgis.PyQt.QtWidgets import QAction, QApplication, QMessageBox

from support.desktop import SAMPLE
from support.maps import add_vector, read
from support.touch_up_tool import Tool

CANAL = SAMPLE.with_name("amsterdam.tif")


def is_blue(pixels, x, y):
    red, _, blue, _ = np.median(pixels[y - 4 : y + 4, x - 4 : x + 4], (0, 1))
    return blue > red + 60


def fresh(desktop, cartoon):
    """What a job of its own draws from the cartoon's recipe."""
    from geotoon.mapping.jobs.job_queue import draw_map
    from geotoon.mapping.render.map_source import MapSource
    from geotoon.mapping.results.result_layers import recipe_of
    from geotoon.stylize.progress import quiet

    source = MapSource(recipe_of(cartoon), desktop.project)
    return read(draw_map(source, desktop.home / "fresh.tif", quiet, overwrite=True).path)


def choose(desktop, text):
    menu = desktop.wait_until(QApplication.activePopupWidget)
    action = next(action for action in menu.actions() if action.text() == text)
    desktop.screenshot("touch-up-menu")
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())


def touch_up_the_canal(desktop):
    desktop.use_default_style()
    desktop.add_raster(CANAL)
    desktop.click("run_layer")
    cartoon = desktop.finish()
    desktop.project.setCrs(QgsCoordinateReferenceSystem("EPSG:28991"))
    desktop.canvas.setRotation(5)
    tool = Tool(desktop, cartoon)
    panel, original = tool.panel, tool.settled()
    jobs = QSignalSpy(desktop.controller.runner.queue.started)

    tool.at(1030, 550, "click", "1")
    choose(desktop, "Grass")
    assert is_blue(original, 1030, 550) and not is_blue(tool.settled(), 1030, 550)
    assert is_blue(tool.settled(), 900, 100)
    x, y = tool.on_screen(1030, 550)
    assert not is_blue(
        np.dstack([shown := desktop.canvas_pixels().astype(int), shown[..., 0]]), x, y
    )
    desktop.screenshot("touch-up-click", 300)
    (area,) = (feature.geometry().area() for feature in tool.layer.getFeatures())
    tool.press(panel.smaller)
    assert next(tool.layer.getFeatures()).geometry().area() < area
    for _ in range(2):
        desktop.window.findChild(QAction, "mActionUndo").trigger()
    assert np.abs(tool.settled() - original).max() <= 1

    tool.press(panel.modes["brush"], panel.roles["water"])
    for x, y, *button in ((200, 430, "mousedown", "1"), (260, 410), (330, 385, "mouseup", "1")):
        tool.at(x, y, *button)
    area = next(tool.layer.getFeatures()).geometry().area()
    tool.at(330, 360, "keydown", "shift", "click", "1", "keyup", "shift")
    assert [feature.geometry().area() > area for feature in tool.layer.getFeatures()] == [True]
    tool.press(panel.modes["polygon"], panel.roles["buildings"])
    for x, y, button in ((700, 620, 1), (790, 620, 1), (790, 670, 1), (700, 670, 1), (720, 640, 3)):
        tool.at(x, y, "click", str(button))
    tool.press(panel.modes["click"], panel.roles[""])
    panel.colour.setColor(QColor("#ff00ff"))
    tool.at(240, 500, "click", "1")
    assert is_blue(pixels := tool.settled(), 260, 410)
    assert (tool.said(), tool.said("colour")[2]) == (["water", "buildings", NULL], "#ff00ff")
    assert ((pixels[..., 0] > 180) & (pixels[..., 1] < 90) & (pixels[..., 2] > 180)).sum() > 500
    desktop.redraw()
    desktop.screenshot("touch-up-three")
    assert np.abs(pixels - fresh(desktop, cartoon)).max() <= 1

    desktop.project.write(str(desktop.home / "canal.qgz"))
    assert not tool.layer.isModified() and tool.layer.isEditable()
    tool.press(panel.modes["erase"])
    tool.at(740, 640, "click", "1")
    assert tool.said() == ["water", NULL]
    assert (tool.settled() != pixels).any()
    assert not len(jobs), desktop.messages()
    # The last edit is unsaved as the project closes, so QGIS asks.
    desktop.answer(lambda box: box.button(QMessageBox.StandardButton.Save).click())
    desktop.project.clear()
    assert not desktop.action("touch_up").isChecked()


def open_again_and_change_the_style(desktop):
    from geotoon.stylize.styles import load_style

    desktop.project.read(str(desktop.home / "canal.qgz"))
    (first,) = desktop.results()
    tool = Tool(desktop, first)
    assert tool.said() == ["water", NULL]
    tool.layer.changeAttributeValue(1, tool.layer.fields().lookupField("colour"), "#2040c0")
    assert (np.abs(tool.settled()[410, 260, :3] - (32, 64, 192)) < 12).all()
    assert not [text for text in desktop.messages() if "whole" in text]
    size = Path(first.source()).stat().st_size
    tool.press(tool.panel.done)
    desktop.wait_until(lambda: not tool.handle.updaters)
    assert not tool.layer.isEditable() and first.isValid()
    assert Path(first.source()).stat().st_size < 0.7 * size
    assert {file.suffix for file in Path(first.source()).parent.iterdir() if file.is_dir()} == set()

    desktop.controller.state.set_style(load_style("comic"))
    desktop.controller.state.choose(
        area="layer", area_layer=first.id(), resolution="custom", pixel_size=0.8
    )
    desktop.project.setCrs(first.crs())
    desktop.canvas.setRotation(0)
    desktop.click("run")
    pixels = read(desktop.finish(2).source()).astype(int)
    x, y = (round(side * tool.frame.pixel_size / 0.8) for side in (260, 410))
    assert (np.abs(pixels[y, x, :3] - (32, 64, 192)) < 25).all()


def test_touch_ups_are_drawn_undone_and_kept(launch):
    launch(touch_up_the_canal)
    launch(open_again_and_change_the_style)


def test_a_footprint_is_highlighted_on_a_map_with_no_imagery(desktop):
    desktop.click("touch_up")
    assert desktop.messages() == ["There is no cartoon in this project yet."]
    assert not desktop.action("touch_up").isChecked()

    desktop.use_default_style()
    shapes = (
        f"Polygon(({x} 0, {x + 30} 0, {x + 30} 12, {x + 12} 12, {x + 12} 30, {x} 30, {x} 0))"
        for x in (0, 60)
    )
    houses = add_vector(*shapes, name="Buildings", crs="EPSG:3857")
    desktop.wait_until(desktop.canvas.layers)
    desktop.project.setCrs(houses.crs())
    desktop.canvas.setExtent(houses.extent().buffered(90))
    desktop.redraw()
    desktop.click("run")
    tool = Tool(desktop, cartoon := desktop.finish())
    original, path = tool.settled(), cartoon.source()
    tool.press(tool.panel.highlight)
    QTest.keyClicks(tool.panel.name, "<b>Shelter")
    tool.at(*tool.frame.to_pixel(65, 5), "click", "1")
    pixels = tool.settled()
    (found,) = tool.layer.getFeatures()
    assert found.geometry().symDifference(houses.getFeature(2).geometry()).area() < 0.1
    assert (found["name"], found["highlight"], tool.panel.name.text()) == ("<b>Shelter", True, "")
    assert (desktop.results(), cartoon.source()) == ([cartoon], path)
    x, y = map(round, tool.frame.to_pixel(5, 8))
    assert np.ptp(pixels[y, x, :3]) < np.ptp(original[y, x, :3]) / 2
    desktop.screenshot("touch-up-highlight", 300)
    tool.press(tool.panel.undo)
    assert np.abs(tool.settled() - original).max() <= 1

    tool.press(tool.panel.highlight, tool.panel.roles["water"])
    tool.at(*tool.frame.to_pixel(5, 5), "click", "1")
    assert is_blue(tool.settled(), x, y)
    desktop.project.layerTreeRoot().findLayer(tool.layer).setItemVisibilityChecked(False)
    assert not is_blue(tool.settled(), x, y)

    # The rectangle's tool outlives the tool that it would hand the canvas back to.
    desktop.click("run_rectangle")
    desktop.click("touch_up")
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    desktop.drag((200, 150), (260, 210))
    tool = Tool(desktop, desktop.finish(2))
    qgis.utils.unloadPlugin("geotoon")
    desktop.redraw()
    assert QgsVectorLayer(tool.layer.source()).featureCount() == 1


@pytest.mark.slow
def test_sam_finds_the_shape_in_the_worker_and_an_ink_style_comes_back(desktop):
    from geotoon.mapping.gdal_io import file_tags
    from geotoon.mapping.install.host import HOST
    from geotoon.mapping.install.steps import AGREED
    from geotoon.stylize.analysis.recognisers.models import MODELS

    desktop.use_engine()
    AGREED.set([model.path for model in MODELS["fine"]])
    desktop.add_raster(CANAL)
    desktop.click("run_layer")
    tool = Tool(desktop, cartoon := desktop.finish())
    original = tool.settled()
    assert tool.panel.sam.isChecked()
    tool.press(tool.panel.roles["buildings"])
    tool.at(590, 520, "click", "1")
    tool.settled()
    (roof,) = tool.layer.getFeatures()
    assert 400 < roof.geometry().area() < 700
    assert HOST.worker is not None and "torch" not in sys.modules
    assert file_tags(cartoon.source())["GEOTOON_ENGINE"] == "illustrator"
    desktop.redraw()
    desktop.screenshot("touch-up-sam")
    tool.press(tool.panel.undo)
    assert (tool.settled() == original).all()
