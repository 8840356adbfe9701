"""QGIS is killed, or quit, in mid-run."""

import os
import signal

import pytest

from support.maps import read


def begin_a_long_job(desktop):
    from geotoon.mapping import settings

    desktop.add_raster()
    desktop.canvas.setExtent(desktop.canvas.layers()[0].extent().buffered(-20))
    settings.CHOICES.set({"resolution": "custom", "pixel_size": 0.03})
    desktop.click("run")
    drawn = []
    desktop.controller.runner.queue.jobs[0].tile_drawn.connect(lambda *tile: drawn.append(tile))
    desktop.wait_until(lambda: drawn)
    desktop.screenshot("progress", settle=0)


def be_killed(desktop):
    begin_a_long_job(desktop)
    os.kill(os.getpid(), signal.SIGKILL)


def quit_qgis(desktop):
    begin_a_long_job(desktop)


def carry_on(desktop):
    assert "yellowstone Comic.tif is unfinished." in desktop.messages()
    outcomes = []
    desktop.controller.runner.queue.finished.connect(lambda job, outcome: outcomes.append(outcome))
    desktop.press("Continue")
    resumed = desktop.finish()
    assert outcomes[0].reused_tiles > 0
    assert [file.name for file in outcomes[0].path.parent.iterdir()] == ["yellowstone Comic.tif"]
    assert read(resumed.source())[..., 3].mean() > 200


@pytest.mark.parametrize(
    ("first", "status"), [(be_killed, -9), (quit_qgis, 0)], ids=["kill", "quit"]
)
def test_qgis_offers_to_continue_after_a_restart(launch, first, status):
    launch(first, status)
    launch(carry_on)
