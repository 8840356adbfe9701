import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from PIL import Image
from qgis.core import QgsApplication, QgsCoordinateReferenceSystem, QgsRectangle
from qgis.PyQt.QtCore import QSize
from qgis.PyQt.QtWidgets import QDockWidget

from support.desktop import SAMPLE
from support.dock import has_to_scroll, open_dock
from support.maps import add_vector
from support.views import HAS_3D, Scene, difference, open_hills, pixels, tilt
from support.views import views_closed as views_closed
from support.waiting import pause

pytestmark = pytest.mark.skipif(not HAS_3D, reason="needs QGIS 3.44")
STORED = SAMPLE.parents[1] / "tests" / "stored"
TILES = Path(os.environ.get("GEOTOON_TEST_DATA", ""), "scene3d/tokyo_chiyoda_textured/tileset.json")


def open_dialog(desktop, name):
    desktop.click("scene_film")
    dialog = desktop.controller.scene.film_dialog
    dialog.sizes.addItem("small", QSize(240, 160))
    dialog.sizes.setCurrentText("small")
    dialog.seconds.setValue(1)
    dialog.rate.setValue(6)
    dialog.file.setFilePath(str(desktop.home / name))
    return dialog


def said(desktop, words):
    desktop.wait_until(lambda: any(words in text for text in desktop.messages()))


def frames_of(path):
    with Image.open(path) as film:
        return [film.seek(n) or np.array(film.convert("RGB"), float) for n in range(film.n_frames)]


def blue(picture):
    return np.mean((picture[..., 2] > picture[..., 0] + 25) & (picture[..., 2] > 200))


def test_a_path_is_filmed_cancelled_and_continued(desktop):
    scene = open_hills(desktop)
    dialog, start = open_dialog(desktop, "flight.gif"), scene.camera
    dialog.path.click()
    for camera in (start, replace(start, yaw=40, pitch=75)):
        assert not dialog.start.isEnabled()
        camera.apply_to(scene.view)
        dialog.stops.add.click()
    desktop.screenshot("film-dialog")
    dialog.start.click()
    (task,), shares = QgsApplication.taskManager().activeTasks(), []
    task.progressed.connect(lambda stage, share: shares.append(share))
    desktop.wait_until(lambda: shares and shares[-1] >= 0.3)
    desktop.press("Cancel")
    said(desktop, "flight.gif is unfinished")

    # Another day: the project has kept the path, and the camera is elsewhere.
    desktop.controller.scene.unload()
    del desktop.controller.scene
    replace(start, yaw=200).apply_to(scene.view)
    desktop.click("scene_film")
    dialog = desktop.controller.scene.film_dialog
    assert (dialog.stops.list.count(), dialog.resume.isVisible()) == (2, True)
    dialog.resume.click()
    (task,), shares = QgsApplication.taskManager().activeTasks(), []
    task.progressed.connect(lambda stage, share: shares.append(share))
    said(desktop, "Saved")
    assert shares[0] >= 0.3
    frames = frames_of(desktop.home / "flight.gif")
    assert [frame.shape for frame in frames] == [(160, 240, 3)] * 6
    assert blue(frames[-1][:30]) > 0.5 > blue(frames[0][60:100, 100:140])
    assert not list(desktop.home.glob("*.unfinished"))

    open_dialog(desktop, "removed.gif").start.click()
    desktop.project.removeMapLayer(desktop.project.mapLayersByName(SAMPLE.stem)[0])
    said(desktop, "was removed")


def test_the_dock_previews_the_view_in_use_and_diffusion_is_filmed_through_its_student(desktop):
    from geotoon.mapping import library
    from geotoon.stylize.styles import load_style

    scene = open_hills(desktop)
    replace(scene.camera, pitch=88, distance=2 * scene.camera.distance).apply_to(scene.view)
    preview = (dock := open_dock(desktop, raster=False)).preview
    desktop.wait_until(lambda: not preview.image.isNull() and blue(pixels(preview.image)) > 0.3)
    desktop.screenshot("film-preview")
    assert (has_to_scroll(dock), dock.run.text()) == ([], "Cartoon the 3D view")
    assert desktop.window.findChild(QDockWidget, "IdentifyResultsDock").isHidden()
    dock.purpose.buttons["print"].click()
    desktop.wait_until(lambda: not preview.image.isNull() and blue(pixels(preview.image)) < 0.1)
    dock.purpose.buttons["film"].click()
    desktop.wait_until(lambda: not preview.image.isNull() and blue(pixels(preview.image)) > 0.3)
    desktop.canvas.zoomByFactor(0.8)
    desktop.wait_until(lambda: not preview.image.isNull() and blue(pixels(preview.image)) < 0.1)

    desktop.project.writeEntry("geotoon", "film", (STORED / "film-1.json").read_text())
    desktop.controller.state.set_style(load_style("film-scenery"))
    dock.run.click()
    dialog = desktop.controller.scene.film_dialog
    assert [pose.distance for pose in dialog.stops.poses] == [400, 250]
    assert (dialog.path.isChecked(), dialog.sizes.currentText()) == (True, "1920 × 1080")
    assert (dialog.start.isEnabled(), dialog.bake.isVisible()) == (False, True)
    student = load_style(STORED / "baked-style-1.json")
    library.keep(student.but(name="Pupil", description="Baked from Film scenery."))
    dialog.file.setFilePath(str(desktop.home / "a.gif"))
    assert (dialog.start.isEnabled(), dialog.look.currentText()) == (True, "Pupil (baked)")


@pytest.mark.slow
def test_the_dialog_bakes_a_diffusion_style_and_films_its_student(desktop, trained_style):
    from geotoon.stylize.styles import load_style

    desktop.use_engine()
    open_hills(desktop)
    desktop.controller.state.set_style(load_style(trained_style).but(steps=2))
    dialog = open_dialog(desktop, "baked.gif")
    desktop.answer(lambda question: (question.setDoubleValue(1), question.accept()))
    dialog.bake.click()
    desktop.wait_until(dialog.start.isEnabled)
    assert (dialog.look.currentText(), dialog.bake.isVisible()) == (
        "Miniature baked (baked)",
        False,
    )
    dialog.start.click()
    said(desktop, "Saved")
    assert len(frames_of(desktop.home / "baked.gif")) == 6


def test_the_scene_of_a_cartoon_stands_up_and_is_filmed_as_it_is(desktop):
    from geotoon.mapping import settings
    from geotoon.stylize.styles import load_style
    from geotoon.ui.view3d.offscreen_scene import OffscreenScene

    house = QgsRectangle(2776000, 8438000, 2776040, 8438024).asWktPolygon()
    layer = add_vector(house, crs="EPSG:3857", name="buildings")
    desktop.project.setCrs(layer.crs())
    desktop.canvas.setExtent(layer.extent().buffered(40))
    desktop.redraw()
    settings.STYLE.set(load_style("toytown").to_dict())
    desktop.click("run")
    cartoon = desktop.finish()
    desktop.click("scene_raise")
    (houses,) = desktop.wait_until(lambda: desktop.project.mapLayersByName("Houses"))
    scene = Scene(desktop)
    desktop.screenshot("film-raised")
    walls, _ = (feature.geometry() for feature in houses.getFeatures())
    assert walls.boundingBox().width() == pytest.approx(40, abs=1.5)
    (ground,) = desktop.project.mapLayersByName("Ground")
    assert json.loads(gdal.Open(ground.source()).GetMetadataItem("GEOTOON_SETTINGS"))["rise"] == 0

    offscreen = OffscreenScene(scene.view, QSize(120, 120))
    depth = in_a_task(
        desktop, offscreen, lambda r: offscreen.depth(replace(scene.camera, pitch=0), r)
    )
    # Web Mercator doubles every length in Helsinki, and heights must follow.
    assert 12 < scene.camera.distance - 1 / depth.nearness[60, 60] < 40

    shown = scene.view.mapSettings().layers()
    assert shown.index(cartoon) < shown.index(layer)
    theme = scene.view.mapSettings().terrainMapTheme()
    assert desktop.project.mapThemeCollection().mapThemeVisibleLayers(theme) == [ground]
    assert [role.layer for role in desktop.controller.state.recipe().guidance.roles] == [layer.id()]
    count = desktop.project.count()
    desktop.iface.messageBar().clearWidgets()
    desktop.click("scene_raise")
    assert (desktop.project.count(), QgsApplication.taskManager().countActiveTasks()) == (count, 0)
    assert not desktop.messages()
    dialog = open_dialog(desktop, "raised.webp")
    assert dialog.look.currentText().startswith("None")
    dialog.start.click()
    desktop.wait_until((desktop.home / "raised.webp").exists)
    frames = frames_of(desktop.home / "raised.webp")
    assert len(frames) == 6
    assert difference(frames[0], frames[1]) > 3


@pytest.mark.skipif(not TILES.exists(), reason="needs GEOTOON_TEST_DATA")
def test_untextured_3d_tiles_are_light(desktop):
    from qgis._3d import QgsTiledSceneLayer3DRenderer
    from qgis.core import QgsTiledSceneLayer

    from geotoon.ui.view3d.camera import Camera

    layer = QgsTiledSceneLayer(str(TILES), "Tokyo", "cesiumtiles")
    layer.setRenderer3D(QgsTiledSceneLayer3DRenderer())
    desktop.project.addMapLayer(layer)
    pause(100)
    desktop.project.setCrs(QgsCoordinateReferenceSystem("EPSG:32654"))
    desktop.canvas.zoomToFullExtent()
    tilt(desktop, 60)
    scene = Scene(desktop)
    Camera((386230, 3948560, 100), 330, 65, 20, 45).apply_to(scene.view)
    black = scene.settle().max(2) < 15
    desktop.click("scene_view")
    cartoon = pixels(scene.cartoon().cartoon, scene.view.size())
    desktop.screenshot("film-tiles")
    assert black.mean() > 0.05
    assert np.percentile(cartoon[black].min(1), 20) > 110


def in_a_task(desktop, offscreen, work):
    task, ends = offscreen.task("test", work), []
    task.succeeded.connect(ends.append)
    task.start()
    return desktop.wait_until(lambda: ends)[0]
