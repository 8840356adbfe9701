"""The dock, as a new user meets it."""

from unittest.mock import patch

import numpy as np
import pytest
from qgis.core import QgsApplication, QgsProcessingModelAlgorithm
from qgis.gui import QgsCollapsibleGroupBoxBasic
from qgis.PyQt.QtCore import QPoint, Qt, QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QComboBox, QDockWidget, QSlider, QToolBar

from support.desktop import SAMPLE
from support.dock import choose, choose_file, draw_again, has_to_scroll, open_dock, pick
from support.maps import read
from support.waiting import pause


def test_the_gallery_and_the_sliders_steer_the_preview_and_the_button(desktop):
    from geotoon.mapping.results.result_layers import recipe_of

    dock = open_dock(desktop)
    assert " px, " in dock.cost.text()

    def thumbnails():
        icons = (
            dock.look.gallery.item(row).icon().pixmap(40).toImage()
            for row in range(dock.look.gallery.count())
        )
        return {icon.constBits().asstring(icon.sizeInBytes()) for icon in icons}

    desktop.wait_until(lambda: len(thumbnails()) >= 5)
    (poster,) = dock.look.gallery.findItems("Poster", Qt.MatchFlag.MatchExactly)
    for change in (
        lambda: QTest.mouseClick(
            dock.look.gallery.viewport(),
            Qt.MouseButton.LeftButton,
            pos=dock.look.gallery.visualItemRect(poster).center(),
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
    draw_again(desktop, "Keep both", restyle=False)
    assert np.array_equal(read(desktop.finish(2).source()), read(cartoon.source()))
    desktop.click("use_style")
    assert (dock.isVisible(), dock.findChild(QSlider, "outline").value()) == (True, 90)


def test_a_drawn_polygon_at_native_resolution_and_its_exports(desktop, monkeypatch):
    dock = open_dock(desktop)
    pick(dock.purpose.resolution, "The imagery's own pixels")
    pick(dock.area.area, "A polygon")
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
    menu, state = dock.look.style_menu, desktop.controller.state

    def type_in(text):
        desktop.answer(lambda dialog: (dialog.setTextValue(text), dialog.accept()))

    choose_file(monkeypatch, SAMPLE.with_name("town.jpg"))
    choose(dock.look.colours.palette_button.menu(), "From a picture…")
    type_in("<i>Mine</i>/é")
    menu.save()
    mine = state.style
    assert (dock.look.gallery.currentItem().text(), bool(mine.palette)) == ("<i>Mine</i>/é", True)
    choose_file(monkeypatch, desktop.home / "shared.json")
    menu.share()
    menu.add_file()
    assert state.style == mine.but(name="<i>Mine</i>/é 2")
    desktop.answer(lambda box: box.button(box.StandardButton.Yes).click())
    menu.delete()
    assert dock.look.gallery.item(dock.look.gallery.count() - 1).text() == "<i>Mine</i>/é"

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
    assert "Miniature" not in dock.look.gallery.thumbnails
    dock.preview.button.click()
    desktop.wait_until(lambda: dock.preview.image != photo)
    assert not dock.preview.image.isNull() and "Miniature" in dock.look.gallery.thumbnails
    desktop.answer(lambda dialog: (dialog.setDoubleValue(1), dialog.accept()))
    dock.look.style_menu.bake()
    desktop.wait_until(lambda: not any(text.startswith("Baking") for text in desktop.messages()))
    assert state.style.engine == "baked", desktop.messages()
    assert dock.look.gallery.currentItem().text() == "Miniature baked"
    desktop.click("live")
    desktop.wait_until(lambda: desktop.controller.live_view.picture.frame)
    desktop.click("run")
    assert desktop.finish().name().endswith("(baked)")


def test_the_toolbox_lists_the_styles_takes_a_file_and_loads_a_result_with_its_recipe(desktop):
    import processing
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
    from processing.modeler.ModelerParametersDialog import ModelerParametersDialog

    from geotoon.mapping.results.result_layers import recipe_of

    source = desktop.add_raster()
    (file := desktop.home / "mine.json").write_text('{"engine": "ink"}')
    for name in ("stylizelayer", "stylizemap"):
        dialog = processing.createAlgorithmDialog(
            f"geotoon:{name}",
            {"INPUT": source, "EXTENT": source, "PIXEL_SIZE": 0.4, "STYLE": str(file)},
        )
        dialog.show()
        (styles,) = (box for box in dialog.findChildren(QComboBox) if box.findText("Poster") >= 0)
        assert styles.currentText() == str(file)
        if name == "stylizemap":
            pick(styles, "Poster")
        desktop.screenshot(name)
        count = len(desktop.results())
        dialog.runButton().click()
        desktop.wait_until(lambda count=count: len(desktop.results()) > count)
        dialog.close()
        pause(50)
    assert {recipe_of(layer).style.name for layer in desktop.results()} == {"mine", "Poster"}

    algorithm = QgsApplication.processingRegistry().createAlgorithmById("geotoon:stylizelayer")
    batch = BatchAlgorithmDialog(algorithm, parent=desktop.window)
    batch.show()
    assert any(box.findText("Poster") >= 0 for box in batch.findChildren(QComboBox))
    batch.close()
    model = QgsProcessingModelAlgorithm()
    in_model = ModelerParametersDialog(algorithm, model)
    child = in_model.createAlgorithm()
    assert child.parameterSources()["STYLE"][0].staticValue() == "storybook"


def test_edits_are_kept_marked_undone_and_reset_and_stay_in_their_project(desktop):
    dock = open_dock(desktop)
    state, gallery = desktop.controller.state, dock.look.gallery
    plain, row = state.style, gallery.currentRow()

    def choose_row(row):
        gallery.setCurrentRow(row)
        pause(50)

    def now():
        return state.style.name, gallery.currentItem().text()

    dock.look.tabs.setCurrentIndex(1)
    pause(50)
    slider = next(s for s in dock.look.controls.findChildren(QSlider) if s.isVisible())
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
    choose_row(row + 1)
    choose_row(row)
    assert state.style == edited
    dock.look.style_menu.reset.trigger()
    assert (state.style, now()) == (plain, (plain.name, plain.name))
    dock.look.undo.click()
    assert state.style == edited
    assert desktop.project.write(project := str(desktop.home / "p.qgz"))
    dock.look.undo.click()
    assert state.style == plain

    assert desktop.project.read(project)
    assert dock.findChild(QSlider, key).value() == start + 10
    desktop.project.clear()
    assert (state.style, dock.findChild(QSlider, key).value()) == (plain, start)


# A title bar and a task bar leave this much of 768 px.
@pytest.mark.screen(size=(1366, 700), theme="Night Mapping")
def test_a_newcomer_finds_every_main_choice_in_sight_and_labelled(desktop):
    desktop.use_default_style()
    desktop.click("dock")
    dock = desktop.controller.panel
    desktop.wait_until(dock.preview.sample.isVisible)
    assert (has_to_scroll(dock), dock.tools["run_again"].isEnabled()) == ([], False)
    choose(dock.preview.sample.menu(), "An aerial photo")
    desktop.wait_until(lambda: "Storybook" in dock.look.gallery.thumbnails)
    for button in dock.purpose.buttons.values():
        button.click()
        for tab in range(dock.look.tabs.count()):
            dock.look.tabs.setCurrentIndex(tab)
            pause(20)
            assert has_to_scroll(dock) == [], (button.text(), tab)
    assert (dock.width() < 380, desktop.window.height() <= 700) == (True, True)

    titles = []
    for purpose in ("web", "design"):
        dock.purpose.buttons[purpose].click()
        desktop.answer(lambda dialog: (titles.append(dialog.windowTitle()), dialog.reject()))
        dock.run.click()
    assert titles == ["Draw a web map", "Save a designer's file"]

    toolbar = desktop.window.findChild(QToolBar, "geotoonToolbar")
    buttons = [*map(toolbar.widgetForAction, toolbar.actions()), *dock.tools.values(), dock.help]
    assert {b.toolButtonStyle() for b in buttons} == {Qt.ToolButtonStyle.ToolButtonTextBesideIcon}
    assert len({b.text() for b in buttons if b.text()}) == len({b.defaultAction() for b in buttons})

    dock.help.click()
    manual = desktop.controller.help_window.manual
    assert "Which area?" in manual.toPlainText()
    manual.anchorClicked.emit(QUrl("command-line.md#limits"))
    assert manual.textCursor().block().text() == "Limits"
    with patch.object(QDesktopServices, "openUrl") as opened:
        manual.anchorClicked.emit(QUrl("../stylize/film/steady.py"))
    assert opened.call_args[0][0].toLocalFile().endswith("geotoon/stylize/film/")


def test_the_dock_opens_beside_the_toolbox_and_without_its_last_style(desktop):
    from geotoon.mapping import settings

    settings.STYLE.set({"engine": "diffusion", "underpaint": str(desktop.home / "gone.json")})
    (toolbox := desktop.window.findChild(QDockWidget, "ProcessingToolbox")).show()
    dock = open_dock(desktop)
    assert "so Storybook is chosen" in desktop.messages()[0]
    assert (has_to_scroll(dock), dock.isUserVisible()) == ([], True)
    toolbox.raise_()
    desktop.wait_until(lambda: not desktop.action("dock").isChecked())
    desktop.click("dock")
    desktop.wait_until(dock.isUserVisible)


def test_thumbnails_are_drawings_of_this_project_and_controls_suit_the_style(desktop):
    from geotoon.stylize.styles import load_style

    dock = open_dock(desktop)
    look, state = dock.look, desktop.controller.state
    offline = {s.name for s in look.gallery.styles.values() if s.engine != "diffusion"}
    desktop.wait_until(lambda: set(look.gallery.thumbnails) == offline)

    look.tabs.setCurrentIndex(1)

    def controls(style, **changes):
        state.set_style(load_style(style).but(**changes))
        look.controls.findChild(QgsCollapsibleGroupBoxBasic).setCollapsed(False)
        shown = look.controls.findChildren((QSlider, QComboBox))
        keys = {widget.objectName() for widget in shown if widget.isVisibleTo(look.controls)}
        if look.tabs.isTabVisible(2):
            keys |= {
                k for k, (b, *_) in look.colours.buttons.items() if b.isVisibleTo(look.colours)
            }
        return keys & {"foliage", "hatching", "rise", "labels", "steps", "guidance", "water", "ink"}

    assert controls("comic") == {"foliage", "hatching", "ink"}
    assert controls("storybook") == {"hatching", "rise", "water", "ink"}
    assert controls("cute-cartoon") == {"steps", "guidance"}
    assert controls("cute-cartoon", preset="fast") == {"steps"}
    assert controls("cute-cartoon", treatment="map") == set()
    assert controls("storybook", treatment="map") == {"ink"}
    pick(dock.area.area, "A rectangle")
    desktop.drag((200, 150), (300, 250))
    assert state.drawn is not None
    desktop.project.clear()
    assert (look.gallery.thumbnails, dock.preview.image.isNull(), state.drawn) == ({}, True, None)


def test_a_print_is_drawn_again_in_place_in_another_style(desktop):
    from geotoon.mapping.results.result_layers import recipe_of
    from geotoon.stylize.styles import load_style

    dock = open_dock(desktop)
    desktop.controller.state.choose(area="layer", area_layer="of another project")
    assert (dock.area.area_layer.currentText(), "Choose" in dock.cost.text()) == ("", True)
    pick(dock.area.area, "What the map shows")
    dock.purpose.buttons["print"].click()
    pick(dock.purpose.paper, "A5")
    pick(dock.purpose.dpi, "150 dpi")
    dock.run.click()
    cartoon = desktop.finish()
    file, before = cartoon.source(), read(cartoon.source())
    assert max(cartoon.width() / 1240, cartoon.height() / 874) == pytest.approx(1, abs=0.002)
    desktop.controller.state.set_style(load_style("sketch"))
    draw_again(desktop, "Cancel")
    assert not desktop.controller.runner.queue.jobs
    shown = desktop.canvas_pixels()
    draw_again(desktop, "Replace it")
    assert (desktop.finish(), cartoon.source()) == (cartoon, file)
    assert (recipe_of(cartoon).style.name, (read(file) != before).any()) == ("Sketch", True)
    assert np.abs(desktop.canvas_pixels() - shown.astype(int)).mean() > 10

    desktop.click("layout")
    (designer,) = desktop.iface.openLayoutDesigners()
    layout = designer.layout()
    assert layout.pageCollection().page(0).pageSize().width() == 210
    assert layout.referenceMap().extent().buffered(0.5).contains(cartoon.extent())
    assert layout.referenceMap().extent().area() < 1.5 * cartoon.extent().area()
    desktop.screenshot("layout", 500)
    designer.close()
