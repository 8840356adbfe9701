"""The curtain and live mode."""

import numpy as np
import pytest

from support.maps import read
from support.waiting import pause


def shown(desktop):
    from geotoon.mapping.render.images import to_pixels

    return to_pixels(desktop.canvas.grab().toImage())[..., :3].astype(int)


def check_the_curtain(desktop):
    # At a fractional scale, QGIS's late previews of the surroundings show in the last row.
    desktop.canvas.setPreviewJobsEnabled(False)
    source = desktop.add_raster()
    desktop.click("run_layer")
    cartoon = desktop.finish()
    node = desktop.project.layerTreeRoot().findLayer(cartoon)
    for rotation, zoom in ((0, 0.7), (30, 0.6)):
        desktop.canvas.setRotation(rotation)
        desktop.canvas.zoomByFactor(zoom)
        desktop.canvas.setCenter(source.extent().buffered(zoom * 9).center().project(5, rotation))
        pictures = []
        for visible in (False, True):
            node.setItemVisibilityChecked(visible)
            desktop.redraw()
            pictures.append(shown(desktop))
        original, drawn = pictures
        desktop.action("curtain").setChecked(True)
        picture = desktop.controller.divider.original
        desktop.wait_until(lambda picture=picture: picture.frame)
        image, extent = picture.image.cacheKey(), desktop.canvas.extent()
        desktop.drag((picture.divider, 300), (desktop.canvas.width() // 4, 300))
        assert (picture.image.cacheKey(), desktop.canvas.extent()) == (image, extent)
        both, quarter = shown(desktop), original.shape[1] // 4
        assert np.array_equal(both[:, : quarter - 40], drawn[:, : quarter - 40])
        # At a fractional scale, QGIS 3.22 rounds the place of its own picture by up to a pixel.
        one_pixel = np.abs(original - np.roll(original, (1, 1), (0, 1))).mean()
        allowed = one_pixel if desktop.window.devicePixelRatioF() % 1 else 0.5
        assert np.abs(both - original)[4:-4, quarter + 40 : -4].mean() < allowed
        assert np.abs(drawn - original).mean() > 10
        assert node.isVisible()
        desktop.screenshot(f"curtain-{desktop.window.devicePixelRatioF():g}")
        desktop.action("curtain").setChecked(False)


def test_the_curtain_is_aligned(desktop):
    check_the_curtain(desktop)


@pytest.mark.screen(scale=2, theme="Night Mapping")
def test_the_curtain_is_aligned_on_a_dense_screen(desktop):
    check_the_curtain(desktop)


@pytest.mark.screen(scale=1.5)
def test_the_curtain_is_aligned_at_a_fractional_scale(desktop):
    check_the_curtain(desktop)


def test_live_mode_follows_the_view_and_drops_stale_requests(desktop):
    from geotoon.mapping.render.frame import Frame
    from geotoon.mapping.render.images import to_pixels

    desktop.add_raster()
    desktop.click("live")
    live = desktop.controller.live_view
    desktop.wait_until(lambda: live.picture.frame)
    first, frames, show = to_pixels(live.picture.image), [], live.picture.show_image
    live.picture.show_image = lambda image, frame: frames.append(frame) or show(image, frame)
    desktop.click("run")
    assert np.array_equal(read(desktop.finish().source()), first)
    desktop.redraw()
    frames.clear()
    for _ in range(5):
        desktop.canvas.zoomByFactor(0.9)
        pause(1)
    last = Frame.of_view(desktop.canvas.mapSettings())
    desktop.wait_until(lambda: live.picture.frame == last)
    assert len(frames) < 5
