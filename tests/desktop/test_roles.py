"""A map of vector layers through the toolbar and the dock: roles, colours and highlights."""

import os
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsApplication, QgsProjectColorScheme, QgsRectangle, QgsVectorLayer
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtTest import QTest

from support.dock import choose, choose_file, draw_again, open_dock, pick
from support.maps import add_features, box, read
from support.waiting import pause

NAVY, RED = "#123a8c", "#d02030"


def show_village(desktop):
    """Returns a pond whose name does not tell what it is."""
    pond = add_features("Site 7", box(110, 10, 80), name=["Mill, Old"])
    add_features("houses", box(20, 20, 25), box(60, 20, 25), name=["Inn", "School"])
    desktop.wait_until(lambda: len(desktop.canvas.layers()) == 2)
    desktop.project.setCrs(pond.crs())
    pond.renderer().symbol().setColor(QColor("#ff00ff"))
    desktop.canvas.setExtent(QgsRectangle(500000, 5999880, 500200, 6000000))
    desktop.redraw()
    return pond


def colour_at(cartoon, east, south, side=8):
    box, size = cartoon.extent(), cartoon.rasterUnitsPerPixelX()
    x, y = (500000 + east - box.xMinimum()) / size, (box.yMaximum() - 6000000 + south) / size
    patch = read(cartoon.source())[int(y) : int(y + side / size), int(x) : int(x + side / size)]
    return QColor(*map(int, np.median(patch[..., :3], (0, 1))))


def test_a_guess_is_shown_corrected_and_coloured(desktop, monkeypatch):
    desktop.use_default_style()
    pond = show_village(desktop)
    dock = open_dock(desktop, raster=False)
    look, state = dock.look, desktop.controller.state
    assert "buildings" in dock.area.roles.text()
    dock.area.roles.linkActivated.emit("roles")
    role = look.roles.boxes[pond.id()]
    assert (role.isVisible(), role.currentText()) == (True, "No role (guessed)")
    dock.run.click()
    cartoon = desktop.finish()
    assert colour_at(cartoon, 165, 62).green() < 100

    before = dock.preview.image
    pick(role, "Water")
    desktop.wait_until(lambda: dock.preview.image != before)
    look.colours.buttons["water"][0].setColor(QColor(NAVY))
    draw_again(desktop, "Replace it")
    water = colour_at(desktop.finish(), 165, 62)
    assert np.abs(np.subtract(water.getRgb(), QColor(NAVY).getRgb())).max() <= 1

    menu = look.colours.palette_button.menu()
    (brand := desktop.home / "brand.gpl").write_text(
        "GIMP Palette\nName: Brand\n#\n0 160 220 Sky\n208 32 48 Red\n20 120 60 Leaf\n"
    )
    choose_file(monkeypatch, brand)
    choose(menu, "From a palette file…")
    swatches = [look.colours.buttons[key][0].color().name() for key in ("water", "trees", "roofs")]
    assert swatches == ["#00a0dc", "#14783c", RED]
    brand.write_text("No palette")
    choose(menu, "From a palette file…")
    assert any("Cannot read" in message for message in desktop.messages())
    schemes = QgsApplication.colorSchemeRegistry().schemes()
    scheme = next(scheme for scheme in schemes if isinstance(scheme, QgsProjectColorScheme))
    scheme.setColors([(QColor(NAVY), "Navy"), (QColor(RED), "Red")])
    choose(menu, scheme.schemeName())
    assert state.style.palette == (NAVY, RED)
    choose(menu, "The style's own colours")
    assert state.style.name == "Storybook"

    look.tabs.setCurrentIndex(2)
    names = look.colours.highlight
    desktop.window.activateWindow()
    names.setFocus()
    desktop.wait_until(names.hasFocus)
    QTest.keyClicks(names, "Inn; old")
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
        QTest.keyClick(names.completer().popup(), key)
    assert state.style.highlight == ("Inn", "Mill, Old")
    draw_again(desktop, "Replace it")
    inn, school = (colour_at(desktop.finish(), east, 25).saturation() for east in (25, 65))
    assert inn > 1.5 * school

    desktop.click("live")
    live = desktop.controller.live_view.picture
    desktop.wait_until(lambda: live.frame)
    assert live.image.pixelColor(*map(int, live.frame.to_pixel(500175, 5999922))).red() < 150


@pytest.mark.skipif("GEOTOON_TEST_DATA" not in os.environ, reason="GEOTOON_TEST_DATA is not set")
def test_one_click_makes_a_tourist_map_and_offers_to_straighten_it(desktop):
    from geotoon.mapping.results.result_layers import recipe_of

    desktop.use_default_style()
    city = Path(os.environ["GEOTOON_TEST_DATA"], "vector", "helsinki.gpkg")
    for table in ("green", "water", "roads", "buildings", "places"):
        desktop.project.addMapLayer(QgsVectorLayer(f"{city}|layername={table}", f"city — {table}"))
    desktop.wait_until(lambda: len(desktop.canvas.layers()) == 5)
    desktop.canvas.zoomToFullExtent()
    desktop.redraw()
    desktop.click("run")
    cartoon = desktop.finish()
    roles = [role.role for role in recipe_of(cartoon).guidance.roles]
    assert roles == ["labels", "buildings", "roads", "water", "grass"]
    red, green, blue, _ = np.moveaxis(read(cartoon.source()).astype(int), 2, 0)
    assert ((green > red + 25) & (green > blue + 40)).mean() > 0.05
    desktop.press("Show it in WGS 84 / UTM zone 35N")
    assert desktop.project.crs().authid() == "EPSG:32635"
    pause(50)
    desktop.screenshot("helsinki", 500)
