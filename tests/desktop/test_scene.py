import json

import pytest
from osgeo import gdal
from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QEvent, Qt
from qgis.PyQt.QtGui import QImage
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QDialogButtonBox, QToolBar

from support.views import (
    ALTITUDE,
    HAS_3D,
    Scene,
    add_far_point,
    add_hills,
    difference,
    is_3d,
    open_hills,
    pixels,
    tilt,
)
from support.views import views_closed as views_closed


@pytest.mark.skipif(HAS_3D, reason="needs a QGIS without the 3D API")
def test_each_action_names_the_version_it_needs(desktop):
    desktop.add_raster()
    desktop.click("run")
    desktop.finish()
    for action in (
        ["scene_view"],
        ["scene_region"],
        ["scene_export"],
        ["scene_film"],
        ["scene_raise"],
        ["drape"],
        ["scene_angle", 0],
    ):
        desktop.iface.messageBar().clearWidgets()
        desktop.controller.perform(*action)
        assert "need QGIS 3.44 or later" in desktop.messages()[0]


@pytest.mark.skipif(not HAS_3D, reason="needs QGIS 3.44")
@pytest.mark.parametrize(
    "screen",
    ["plain", pytest.param("dense", marks=pytest.mark.screen(scale=2, theme="Night Mapping"))],
)
def test_cartoon_is_in_place_left_of_a_curtain_until_the_camera_moves(desktop, screen):
    scene = open_hills(desktop)
    live, camera = scene.settle(), scene.camera
    desktop.click("scene_view")
    overlay = scene.cartoon()
    cartoon = pixels(overlay.cartoon, scene.view.size())
    assert overlay.cartoon.size() == scene.view.size() * scene.view.devicePixelRatio()
    assert overlay.caption.endswith("(ink)")

    rows, left, right = slice(220, 300), slice(120, 220), slice(260, 340)
    seen = scene.settle()
    desktop.screenshot(f"scene-view-{screen}")
    assert difference(seen[rows, left], cartoon[rows, left]) < 6
    assert difference(seen[rows, left], live[rows, left]) > 10
    assert difference(seen[rows, right], live[rows, right]) < 8

    scene.drag((overlay.divider, 100), (380, 120))
    desktop.wait_until(lambda: abs(overlay.divider - 380) <= 1)
    assert scene.camera == camera
    assert difference(scene.settle()[rows, right], cartoon[rows, right]) < 6

    scene.drag((200, 200), (260, 240))
    desktop.wait_until(lambda: not scene.overlays)
    assert scene.camera != camera


@pytest.mark.skipif(not HAS_3D, reason="needs QGIS 3.44")
def test_a_dragged_region_is_cartooned_and_every_way_out_clears_it(desktop):
    import qgis.utils

    scene = open_hills(desktop)
    live, camera = scene.settle(), scene.camera
    scene.cover("scene_region")
    desktop.screenshot("scene-choosing")
    scene.drag((200, 200), (202, 202))
    scene.drag((339, 299), (100, 120))
    overlay = scene.cartoon()
    assert overlay.region.getRect() == pytest.approx((100, 120, 240, 180), abs=1)
    assert overlay.cartoon.size() == overlay.region.size()
    assert scene.camera == camera
    desktop.screenshot("scene-region")

    button = overlay.close_button.center()
    scene.point(button.x(), button.y(), "click", "1")
    desktop.wait_until(lambda: not scene.overlays)
    desktop.wait_until(lambda: difference(scene.look(), live) < 1)

    scene.cover("scene_region")
    QTest.keyClick(scene.view, Qt.Key.Key_Escape)
    assert scene.view.cursor().shape() != Qt.CursorShape.CrossCursor
    assert not scene.overlays

    scene.cover("scene_view")
    scene.window.resize(470, 390)
    desktop.wait_until(lambda: not scene.overlays)

    scene.cover("scene_view")
    add_far_point()
    desktop.wait_until(lambda: not scene.overlays)

    desktop.click("scene_view")
    desktop.iface.closeMapCanvas3D("GeoToon 3D 1")
    # A test never returns to the main loop, where these would be delivered.
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not any(map(is_3d, QApplication.allWindows()))
    desktop.wait_until(lambda: not QgsApplication.taskManager().countActiveTasks())

    tilt(desktop, 0)
    scene = Scene(desktop)
    assert "GeoToon 3D 2" in scene.window.windowTitle()
    scene.cover("scene_view")
    toolbar = scene.window.findChild(QToolBar)
    assert toolbar.actions()[0].text() == "GeoToon"
    qgis.utils.unloadPlugin("geotoon")
    assert not scene.overlays
    assert toolbar.actions()[0].text() != "GeoToon"


@pytest.mark.skipif(not HAS_3D, reason="needs QGIS 3.44")
def test_drape_tilt_and_export(desktop):
    from dataclasses import replace

    desktop.click("scene_view")
    assert "nothing to show in 3D" in desktop.messages()[0]
    add_hills(desktop)
    desktop.click("run")
    result = desktop.finish()
    desktop.project.layerTreeRoot().findLayer(result).setItemVisibilityChecked(False)
    desktop.click("drape")
    scene = Scene(desktop)
    draped = scene.settle()
    desktop.screenshot("scene-drape")
    assert abs(scene.camera.target[2] - ALTITUDE) < 12
    desktop.project.layerTreeRoot().findLayer(result).setItemVisibilityChecked(False)
    desktop.wait_until(lambda: difference(scene.look(), draped) > 2)

    # A target far below the ground must not make the tilt swing the scene out of sight.
    ground = replace(scene.camera, yaw=70)
    replace(ground, target=ground.along_sight(900), distance=900).apply_to(scene.view)
    for degrees in (0, 30, 60):
        tilt(desktop, degrees)
        assert scene.camera.pitch == pytest.approx(degrees, abs=0.3)
        assert scene.camera.target == pytest.approx(ground.target, abs=10)

    path = desktop.home / "vue é.png"
    path.with_suffix(".pgw").write_text("1\n0\n0\n-1\n5\n5\n")

    def fill_in(dialog):
        dialog.lock.setLocked(False)
        dialog.columns.setValue(321)
        dialog.rows.setValue(200)
        dialog.file.setFilePath(str(path))
        desktop.screenshot("scene-export")
        dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Save).click()

    desktop.answer(fill_in)
    desktop.click("scene_export")
    desktop.wait_until(lambda: any(path.name in text for text in desktop.messages()))
    picture = gdal.Open(str(path))
    assert (picture.RasterXSize, picture.RasterYSize) == (321, 200)
    assert picture.GetGeoTransform(can_return_null=True) is None
    assert not picture.GetProjection()
    tags = picture.GetMetadata()
    assert (tags["GEOTOON_SYNTHETIC"], tags["GEOTOON_ENGINE"]) == ("true", "ink")
    assert tags["GEOTOON_TREATMENT"] == "photo"
    camera = json.loads(tags["GEOTOON_CAMERA"])
    assert (camera["crs"], camera["pitch"], camera["yaw"]) == ("EPSG:32612", 60, 70)
    assert tuple(camera["target"]) == scene.camera.target


@pytest.mark.slow
@pytest.mark.skipif(not HAS_3D, reason="needs QGIS 3.44")
def test_diffusion_is_in_place_far_from_the_scenes_origin(desktop, trained_style):
    """QGIS moves a scene's origin when the camera travels, and the still must follow."""
    from geotoon.mapping import settings
    from geotoon.stylize.styles import load_style

    desktop.use_engine()
    settings.STYLE.set(load_style(trained_style).but(steps=2).to_dict())
    desktop.add_raster()
    add_far_point()
    desktop.redraw()
    tilt(desktop, 30)
    scene = Scene(desktop)
    assert (
        scene.view.mapSettings().origin().x()
        < 545000
        < scene.view.mapSettings().extent().center().x()
    )
    live = scene.settle()
    desktop.click("scene_view")
    overlay = scene.cartoon()
    assert overlay.caption.endswith("(diffusion)")
    still = pixels(overlay.still, scene.view.size())
    assert difference(still[150:], live[150:]) < 5


@pytest.mark.slow
def test_a_jpeg_keeps_its_record_and_a_failed_save_is_named(desktop):
    from geotoon.stylize.errors import OutputError
    from geotoon.ui.view3d.picture import save_picture

    image, path = QImage(64, 64, QImage.Format.Format_RGB32), desktop.home / "view.jpg"
    image.setText("GEOTOON_CAMERA", '{"pitch": 30}')
    save_picture(image, path)
    assert QImage(str(path)).text("GEOTOON_CAMERA") == '{"pitch": 30}'
    with pytest.raises(OutputError, match="Cannot save"):
        save_picture(image, path / "inside.png")
