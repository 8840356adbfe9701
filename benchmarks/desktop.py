"""Times the plugin in the real desktop, on the rasters that RASTERS lists as PATH does.

RASTERS=small.tif:large.tif scripts/qgis conda -s benchmarks/desktop.py

With STYLE set to another style than the default, only whole layers are timed.
"""

import os
import resource
import statistics
import sys
import time
from pathlib import Path

import qgis.utils
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QSlider

from support.desktop import Desktop
from support.launch import INSIDE, Launcher
from support.waiting import pause

STYLE = os.environ.get("STYLE", "storybook")


def test_desktop(tmp_path):
    """Start QGIS, and run `measure` in it."""
    from geotoon.scripts.build_zip import build_zip

    Launcher(tmp_path, build_zip(tmp_path), size=(2400, 1400))(measure)


def seconds(act):
    """How long a call takes."""
    started = time.perf_counter()
    act()
    return time.perf_counter() - started


def measure():
    """Print each figure."""
    desktop = Desktop(Path(os.environ[INSIDE]))
    rasters = os.environ["RASTERS"].split(os.pathsep)
    loads = []
    for _ in range(5):
        qgis.utils.unloadPlugin("geotoon")
        loads.append(
            seconds(lambda: qgis.utils.loadPlugin("geotoon") and qgis.utils.startPlugin("geotoon"))
        )
    print(f"\nPlugin load: {1000 * statistics.median(loads):.0f} ms")
    ticks = []
    clock = QTimer()
    clock.timeout.connect(lambda: ticks.append(time.perf_counter()))
    clock.start(5)
    if choose_style(desktop):
        time_canvas(desktop, rasters[-1], ticks)
    for raster in rasters:
        time_layer(desktop, raster, ticks)


def choose_style(desktop):
    """Make STYLE the current one, and let long jobs start unasked. True if it is offline."""
    from geotoon.mapping import settings
    from geotoon.mapping.jobs import estimate
    from geotoon.stylize.engines.registry import is_interactive
    from geotoon.stylize.styles import load_style

    settings.STYLE.set((style := load_style(STYLE)).to_dict())
    estimate.LONG_SECONDS = estimate.LONG_TILES = float("inf")
    desktop.use_engine()
    return is_interactive(style)


def forget_scenes():
    """Each timing recognises afresh."""
    if understanding := sys.modules.get("geotoon.stylize.pipeline.understanding"):
        understanding.ODDS.clear()
        understanding.SCENES.clear()


def click(desktop, action, ticks):
    """The time from a click to its layer, and the window's longest stall meanwhile."""
    forget_scenes()
    ticks[:] = [time.perf_counter()]
    taken = seconds(lambda: (desktop.click(action), desktop.finish()))
    stall = max(later - earlier for earlier, later in zip(ticks, [*ticks[1:], time.perf_counter()]))
    desktop.project.removeMapLayer(desktop.results()[0])
    pause(500)
    return f"{taken:.2f} s (longest stall {1000 * stall:.0f} ms)"


def time_canvas(desktop, raster, ticks):
    """The toolbar, the preview, live mode and cancel, on a full-HD canvas."""
    desktop.add_raster(raster)
    desktop.canvas.setFixedSize(1922, 1082)
    pause(700)
    desktop.canvas.zoomToFullExtent()
    for zoom in (1, 0.35):
        desktop.canvas.zoomByFactor(zoom)
        desktop.redraw()
        size = desktop.canvas.mapSettings().outputSize()
        times = ", ".join(click(desktop, "run", ticks) for _ in range(3))
        print(f"Toolbar, {size.width()}×{size.height()}, {zoom} of the raster's width: {times}")
    desktop.click("live")
    live = desktop.controller.live_view.picture
    desktop.wait_until(lambda: live.frame)
    frame = live.frame
    desktop.canvas.zoomByFactor(0.9)
    print(f"Live mode: {seconds(lambda: desktop.wait_until(lambda: live.frame != frame)):.2f} s")
    desktop.click("live")
    desktop.click("dock")
    dock = desktop.controller.panel
    pause(3000)
    before = dock.preview.image
    dock.findChild(QSlider, "detail").setValue(51)
    waited = seconds(lambda: desktop.wait_until(lambda: dock.preview.image != before))
    print(f"Preview: {1000 * waited:.0f} ms")
    desktop.click("dock")
    desktop.click("run_layer")
    pause(2000)
    jobs = desktop.controller.runner.queue.jobs
    if jobs:
        waited = seconds(lambda: (jobs[0].task.cancel(), desktop.wait_until(lambda: not jobs)))
        print(f"Cancel: {waited:.2f} s")
    for job in desktop.controller.runner.queue.unfinished():
        job.discard()


def time_layer(desktop, raster, ticks):
    """A whole layer, through the toolbar and through Processing."""
    import processing

    desktop.project.clear()
    layer = desktop.add_raster(raster)
    forget_scenes()
    parameters = {"INPUT": layer, "STYLE": STYLE, "OUTPUT": "TEMPORARY_OUTPUT"}
    taken = seconds(lambda: processing.run("geotoon:stylizelayer", parameters))
    print(f"{layer.name()}: Processing {taken:.2f} s, toolbar {click(desktop, 'run_layer', ticks)}")
    print(
        f"  QGIS's peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB"
    )
