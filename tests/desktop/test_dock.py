"""The dock, as a new user meets it."""

import numpy as np
import pytest
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QFileDialog, QSlider

from support.desktop import SAMPLE
from support.maps import read
from support.waiting import pause


def open_dock(desktop):
    desktop.add_raster()
    desktop.canvas.zoomByFactor(0.8)
    desktop.click("dock")
    dock = desktop.controller.panel
    desktop.wait_until(lambda: not dock.preview.image.isNull())
    return dock


def pick(box, text):
    box.setCurrentText(text)
    box.activated.emit(box.currentIndex())


def choose_file(monkeypatch, path, kind=""):
    for dialog in ("getOpenFileName", "getSaveFileName"):
        monkeypatch.setattr(QFileDialog, dialog, lambda *_: (str(path), kind))


def test_the_gallery_and_the_sliders_steer_the_preview_and_the_button(desktop):
    from geotoon.mapping.results.result_layers import recipe_of

    dock = open_dock(desktop)
    assert "1 tile, about" in dock.cost.text()

    def thumbnails():
        icons = (
            dock.gallery.item(row).icon().pixmap(40).toImage()
            for row in range(dock.gallery.count())
        )
        return {icon.constBits().asstring(icon.sizeInBytes()) for icon in icons}

    desktop.wait_until(lambda: len(thumbnails()) >= 5)
    (poster,) = dock.gallery.findItems("Poster", Qt.MatchFlag.MatchExactly)
    for change in (
        lambda: QTest.mouseClick(
            dock.gallery.viewport(),
            Qt.MouseButton.LeftButton,
            pos=dock.gallery.visualItemRect(poster).center(),
        ),
        lambda: dock.findChild(QSlider, "outline").setValue(90),
    ):
        before = dock.preview.image
        change()
        desktop.wait_until(lambda before=before: dock.preview.image != before)
    desktop.click("dock")
    desktop.click("run")
    style = recipe_of(cartoon := desktop.finish()).style
    assert (style.name, style.outline) == ("Poster (edited)", 0.9)

    desktop.controller.state.set_style(style.but(outline=0))
    desktop.canvas.zoomByFactor(0.5)
    desktop.click("run_again")
    assert np.array_equal(read(desktop.finish(2).source()), read(cartoon.source()))
    desktop.click("use_style")
    assert (dock.isVisible(), dock.findChild(QSlider, "outline").value()) == (True, 90)


def test_a_drawn_polygon_at_native_resolution_and_its_exports(desktop, monkeypatch):
    dock = open_dock(desktop)
    pick(dock.area.resolution, "Native")
    pick(dock.area.area, "Drawn polygon")
    for corner in ((150, 100), (550, 120), (350, 450)):
        desktop.point(*corner, "click", "1")
    desktop.point(350, 450, "click", "3")
    desktop.wait_until(lambda: "px" in dock.cost.text())
    dock.run.click()
    cartoon = desktop.finish()
    alpha = read(cartoon.source())[..., 3]
    assert cartoon.rasterUnitsPerPixelX() == pytest.approx(0.1)
    assert (alpha[-1, 0], alpha[len(alpha) // 2, alpha.shape[1] // 2]) == (0, 255)
    desktop.redraw()
    desktop.screenshot("polygon")

    for name, kind in (
        ("pair", "Before and after picture (*.png)"),
        ("tiles", "MBTiles (*.mbtiles)"),
    ):
        choose_file(monkeypatch, desktop.home / name, kind)
        desktop.click("export")
        desktop.wait_until(lambda name=name: any(f"{name}." in m for m in desktop.messages()))
    assert read(desktop.home / "pair.png").shape[:2] == (alpha.shape[0], 2 * alpha.shape[1] + 8)
    assert (desktop.home / "tiles.mbtiles").exists()


def test_styles_are_saved_shared_and_made(desktop, monkeypatch):
    dock = open_dock(desktop)
    menu, state = dock.style_menu, desktop.controller.state

    def type_in(text):
        desktop.answer(lambda dialog: (dialog.setTextValue(text), dialog.accept()))

    choose_file(monkeypatch, SAMPLE.with_name("town.jpg"))
    menu.take_palette()
    type_in("<i>Mine</i>/é")
    menu.save()
    mine = state.style
    assert (dock.gallery.currentItem().text(), bool(mine.palette)) == ("<i>Mine</i>/é", True)
    choose_file(monkeypatch, desktop.home / "shared.json")
    menu.share()
    menu.add_file()
    assert state.style == mine.but(name="<i>Mine</i>/é 2")
    desktop.answer(lambda box: box.button(box.StandardButton.Yes).click())
    menu.delete()
    assert dock.gallery.item(dock.gallery.count() - 1).text() == "<i>Mine</i>/é"

    (lora := desktop.home / "woodcut.safetensors").touch()
    choose_file(monkeypatch, lora)
    type_in("woodcut print")
    menu.from_lora()
    assert (state.style.loras[0].path, state.style.prompt) == (str(lora), "woodcut print")
    assert dock.findChild(QSlider, "control_weight").value() == 85
    assert (dock.preview.button.isVisible(), "diffusion" in dock.run.text()) == (True, True)
    desktop.screenshot("dock-diffusion")


@pytest.mark.slow
def test_preview_and_bake_a_diffusion_style_then_go_live(desktop, trained_style):
    from geotoon.stylize.styles import load_style

    desktop.use_engine()
    dock = open_dock(desktop)
    state = desktop.controller.state
    state.set_style(load_style(trained_style).but(steps=2))
    photo = dock.preview.image
    dock.preview.button.click()
    desktop.wait_until(lambda: dock.preview.image != photo)
    assert not dock.preview.image.isNull()
    desktop.answer(lambda dialog: (dialog.setDoubleValue(1), dialog.accept()))
    dock.style_menu.bake()
    desktop.wait_until(lambda: not any(text.startswith("Baking") for text in desktop.messages()))
    assert state.style.engine == "baked", desktop.messages()
    assert dock.gallery.currentItem().text() == "Miniature baked"
    desktop.click("live")
    desktop.wait_until(lambda: desktop.controller.live_view.picture.frame)
    desktop.click("run")
    assert desktop.finish().name().endswith("(baked)")


def test_the_toolbox_loads_a_result_with_its_recipe(desktop):
    import processing

    from geotoon.mapping.results.result_layers import recipe_of

    source = desktop.add_raster()
    for name in ("stylizelayer", "stylizemap"):
        dialog = processing.createAlgorithmDialog(
            f"geotoon:{name}", {"INPUT": source, "EXTENT": source, "PIXEL_SIZE": 0.4}
        )
        dialog.show()
        desktop.screenshot(name)
        count = len(desktop.results())
        dialog.runButton().click()
        desktop.wait_until(lambda count=count: len(desktop.results()) > count)
        assert all(recipe_of(layer).style.name == "Storybook" for layer in desktop.results())
        dialog.close()
        pause(50)


def test_edits_are_kept_marked_undone_and_reset_and_stay_in_their_project(desktop):
    dock = open_dock(desktop)
    state, gallery = desktop.controller.state, dock.gallery
    plain, row = state.style, gallery.currentRow()

    def choose(row):
        gallery.setCurrentRow(row)
        pause(50)

    def now():
        return state.style.name, gallery.currentItem().text()

    slider = next(s for s in dock.controls.findChildren(QSlider) if s.isVisible())
    key, start = slider.objectName(), slider.value()
    middle = slider.mapToGlobal(slider.rect().center()) - desktop.canvas.viewport().mapToGlobal(
        QPoint()
    )
    desktop.point(middle.x(), middle.y(), "click", "5")
    assert state.style == plain

    slider.setValue(start + 5)
    slider.setValue(start + 10)
    edited = state.style
    assert now() == (f"{plain.name} (edited)", f"✎ {plain.name}")
    choose(row + 1)
    choose(row)
    assert state.style == edited
    dock.controls.reset.click()
    assert (state.style, now()) == (plain, (plain.name, plain.name))
    dock.controls.undo.click()
    assert state.style == edited
    assert desktop.project.write(project := str(desktop.home / "p.qgz"))
    dock.controls.undo.click()
    assert state.style == plain

    assert desktop.project.read(project)
    assert dock.findChild(QSlider, key).value() == start + 10
    desktop.project.clear()
    assert (state.style, dock.findChild(QSlider, key).value()) == (plain, start)
