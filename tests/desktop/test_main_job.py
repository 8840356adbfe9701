"""Click the button, or draw an extent, and get the layer."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
import qgis.utils
from qgis.core import QgsApplication, QgsRectangle
from qgis.PyQt.QtWidgets import QAction, QDockWidget, QMessageBox, QToolBar

from support.desktop import SAMPLE
from support.disks import ends
from support.maps import gdal, read
from support.waiting import pause


def likeness(desktop, cartoon, source):
    """The correlation of a cartoon with the same ground in its source, as GDAL cuts it."""
    box, size = cartoon.extent(), {"width": 24, "height": 24, "resampleAlg": "average"}
    window = [box.xMinimum(), box.yMaximum(), box.xMaximum(), box.yMinimum()]
    for name, layer in (("a", cartoon), ("b", source)):
        gdal.Translate(str(desktop.home / f"{name}.tif"), layer.source(), projWin=window, **size)
    pair = (read(desktop.home / f"{name}.tif")[..., :3].mean(axis=2).ravel() for name in "ab")
    return np.corrcoef(*pair)[0, 1]


def ortho():
    folder = os.environ.get("GEOTOON_TEST_DATA")
    return Path(folder, "ortho", "namie_commercial.tif") if folder else SAMPLE


@pytest.mark.screen(unzip=False)
def test_install_from_the_zip_then_click_and_draw_with_ink(desktop):
    import pyplugin_installer

    pyplugin_installer.instance().installFromZipFile(str(desktop.home / "plugin.zip"))
    assert "geotoon.stylize.engines.contract" not in sys.modules, (
        "Loading the plugin imports too much."
    )
    source = desktop.add_raster(ortho())
    desktop.canvas.zoomByFactor(0.6)
    desktop.click("run")
    first = desktop.finish()
    assert first.name().endswith("Comic (ink)")
    assert Path(first.source()).parent == desktop.home / "Documents" / "GeoToon"
    assert first.extent().toString(3) == desktop.canvas.extent().toString(3)
    assert likeness(desktop, first, source) > 0.8

    desktop.click("run")
    assert np.array_equal(read(desktop.finish(2).source()), read(first.source()))

    pan = desktop.canvas.mapTool()
    desktop.click("run_rectangle")
    desktop.drag((200, 150), (500, 400))
    drawn = desktop.finish(3)
    corners = (
        desktop.canvas.getCoordinateTransform().toMapCoordinates(*p)
        for p in ((200, 150), (500, 400))
    )
    assert drawn.extent().toString(3) == QgsRectangle(*corners).toString(3)
    assert (drawn.width(), drawn.height(), desktop.canvas.mapTool()) == (300, 250, pan)

    desktop.iface.setActiveLayer(source)
    desktop.click("run_layer")
    whole = desktop.finish(4)
    assert (whole.width(), whole.extent().toString(3)) == (
        source.width(),
        source.extent().toString(3),
    )


def test_click_and_draw_with_diffusion_in_a_warm_worker(desktop, trained_style):
    from geotoon.mapping import settings
    from geotoon.mapping.install.host import HOST
    from geotoon.stylize.styles import load_style

    desktop.use_engine()
    settings.STYLE.set(load_style(trained_style).but(steps=4).to_dict())
    source = desktop.add_raster(ortho())
    desktop.canvas.zoomByFactor(0.4)
    desktop.click("run_rectangle")
    desktop.drag((200, 150), (460, 340))
    drawn, worker = desktop.finish(), HOST.worker
    assert gdal.Open(drawn.source()).GetMetadataItem("GEOTOON_ENGINE") == "diffusion"
    assert likeness(desktop, drawn, source) > 0.8

    desktop.click("run")
    assert likeness(desktop, desktop.finish(2), source) > 0.8
    desktop.screenshot("diffusion")
    assert HOST.worker is worker
    assert "torch" not in sys.modules
    qgis.utils.unloadPlugin("geotoon")
    assert ends(worker.pid)


def test_mistakes_get_a_sentence_and_a_long_job_asks_first(desktop):
    for action, words in (
        ("run", "nothing to draw"),
        ("run_layer", "Select a raster"),
        ("export", "no cartoon"),
    ):
        desktop.click(action)
        assert any(words in message for message in desktop.messages())
    desktop.add_raster()
    desktop.controller.state.choose(resolution="custom", pixel_size=0.001)
    asked = []
    desktop.answer(
        lambda box: asked.append(box.text()) or box.button(QMessageBox.StandardButton.No).click()
    )
    desktop.click("run")
    assert "This is a long job" in asked[0]
    assert not desktop.controller.runner.queue.jobs


def test_unloading_in_mid_run_leaves_nothing_behind(desktop):
    def inventory():
        kinds = (QAction, QDockWidget, QToolBar)
        names = [
            item.objectName()
            for item in desktop.window.findChildren(kinds)
            if "geotoon" in item.objectName()
        ]
        providers = [provider.id() for provider in QgsApplication.processingRegistry().providers()]
        return (
            names,
            len(desktop.canvas.scene().items()),
            desktop.canvas.mapTool(),
            "geotoon" in providers,
        )

    desktop.add_raster()
    _, items, tool, _ = inventory()
    for _ in range(2):
        for action in ("dock", "curtain", "live"):
            desktop.click(action)
        desktop.controller.state.choose(resolution="custom", pixel_size=0.04)
        desktop.click("run")
        desktop.click("run")
        desktop.click("run_rectangle")
        assert qgis.utils.unloadPlugin("geotoon")
        pause(100)
        assert inventory() == ([], items, tool, False)
        assert (QgsApplication.taskManager().countActiveTasks(), desktop.messages()) == (0, [])
        desktop.redraw()
        assert qgis.utils.loadPlugin("geotoon") and qgis.utils.startPlugin("geotoon")
    assert not desktop.results()
