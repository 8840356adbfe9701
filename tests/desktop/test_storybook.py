"""The illustrator through the toolbar: the first click, a neighbouring sheet, and the try-out."""

import time

import numpy as np
from qgis.core import QgsRasterLayer, QgsRectangle
from qgis.PyQt.QtWidgets import QPushButton

from support.desktop import SAMPLE
from support.maps import read

CANAL = SAMPLE.with_name("amsterdam.tif")


def test_the_first_click_knows_what_is_in_the_picture(desktop):
    from geotoon.mapping.gdal_io import file_tags

    desktop.use_default_style()
    desktop.add_raster(CANAL)
    desktop.click("dock")
    desktop.click("run_layer")
    result = desktop.finish().source()
    assert (file_tags(result)["GEOTOON_ENGINE"], file_tags(result)["GEOTOON_RECOGNISER"]) == (
        "illustrator",
        "quick",
    )
    red, _, blue, _ = np.median(read(result)[500:600, 980:1080], (0, 1))
    assert blue > red + 100
    desktop.wait_until(lambda: not desktop.controller.panel.preview.image.isNull())
    desktop.screenshot("storybook", 1500)


def test_a_matched_cartoon_agrees_with_its_neighbour(desktop):
    from geotoon.mapping.results.result_layers import recipe_of
    from geotoon.stylize.styles import load_style

    layer = desktop.add_raster(CANAL)
    desktop.click("dock")
    desktop.controller.state.set_style(load_style("watercolour"))
    desktop.click("run_layer")
    first = desktop.finish()
    desktop.controller.state.set_style(load_style("comic"))
    desktop.canvas.setExtent(QgsRectangle.fromCenterAndSize(layer.extent().center(), 70, 70))
    desktop.redraw()
    desktop.click("match")
    second = desktop.finish(2)
    whole, part = (recipe_of(result).frame for result in (first, second))
    x, y = map(round, whole.to_pixel(part.left, part.top))
    difference = read(first.source())[y:, x:][: part.height, : part.width] - read(
        second.source()
    ).astype(int)
    assert np.abs(difference[120:-120, 120:-120]).max() <= 1


def test_a_click_on_the_try_out_sheet_chooses_the_style(desktop):
    desktop.use_default_style()
    desktop.add_raster(CANAL)
    desktop.click("try_out")
    cells = desktop.controller.sheet.cells
    desktop.wait_until(lambda: all(button.isEnabled() for button, _ in cells))
    desktop.screenshot("try-out")
    first, last = (button.icon().pixmap(64).toImage() for button, _ in (cells[0], cells[-1]))
    assert first != last
    cells[-1][0].click()
    assert desktop.controller.state.style.boldness == 3


def test_the_try_out_sheet_outlasts_a_first_set_up_and_closes_while_layers_are_copied(desktop):
    from geotoon.mapping.install import steps
    from geotoon.mapping.render import layer_copies
    from geotoon.stylize.styles import load_style
    from geotoon.ui.app import controller

    photo = desktop.add_raster()
    desktop.project.addMapLayers([QgsRasterLayer(photo.source(), str(n)) for n in range(3)])
    desktop.redraw()
    desktop.click("help")
    desktop.controller.state.set_style(load_style("cute-cartoon"))
    controller.ensure_engine = lambda *_: steps.AGREED.set(["owner/model"]) or True
    layer_copies.SLICE_SECONDS = 0.001
    desktop.click("try_out")
    (sheet := desktop.controller.sheet).findChild(QPushButton).click()
    assert desktop.controller.sheet is sheet
    # With no events meanwhile, the capture comes to wait for this thread.
    time.sleep(0.2)
    sheet.close()
