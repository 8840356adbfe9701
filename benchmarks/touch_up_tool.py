"""Times touch-ups in the real desktop: from the click until the result's file holds the change.

RASTER=ortho.tif scripts/qgis conda -s benchmarks/touch_up_tool.py

With no RASTER, it is the bundled Helsinki in Toytown, on the canvas.
"""

import os
import statistics
import time
from pathlib import Path

import numpy as np

from support.desktop import Desktop
from support.launch import INSIDE, Launcher
from support.touch_up_tool import Tool
from support.waiting import pause

CLICKS, VIEW_PIXELS = 8, 1400


def test_touch_ups(tmp_path):
    """Start QGIS, and run `measure` in it."""
    from geotoon.scripts.build_zip import build_zip

    Launcher(tmp_path, build_zip(tmp_path), size=(1920, 1080))(measure)


def draw(desktop):
    """The cartoon to touch up."""
    from geotoon.mapping.jobs import estimate
    from geotoon.mapping.sample_layers import sample_town
    from geotoon.stylize.styles import load_style

    estimate.LONG_SECONDS = estimate.LONG_TILES = float("inf")
    desktop.use_default_style()
    if raster := os.environ.get("RASTER"):
        desktop.add_raster(raster)
        desktop.click("run_layer")
    else:
        desktop.project.addMapLayers(sample_town())
        desktop.wait_until(desktop.canvas.layers)
        desktop.click("dock")
        desktop.controller.state.set_style(load_style("toytown"))
        desktop.canvas.zoomToFullExtent()
        desktop.canvas.zoomByFactor(0.4)
        desktop.redraw()
        desktop.click("run")
    return desktop.finish()


def measure():
    """Click at random in the middle of the cartoon, and say that each place is a building."""
    desktop = Desktop(Path(os.environ[INSIDE]))
    tool = Tool(desktop, draw(desktop))
    frame, random = tool.frame, np.random.default_rng(0)
    side = min(frame.width, frame.height, VIEW_PIXELS)
    desktop.canvas.zoomByFactor(side * frame.pixel_size / desktop.canvas.extent().height())
    desktop.redraw()
    tool.settled()
    pause(3000)
    times = {"brush": [], "undo": [], "click": []}

    def timed(name, act, *arguments):
        started = time.perf_counter(), time.process_time()
        act(*arguments)
        desktop.wait_until(lambda: tool.handle.followers[-1].is_settled)
        times[name].append((time.perf_counter() - started[0], time.process_time() - started[1]))
        desktop.redraw()

    for place in (
        np.array([frame.width, frame.height]) / 2 + random.uniform(-0.4, 0.4, (CLICKS, 2)) * side
    ):
        tool.press(tool.panel.modes["brush"], tool.panel.roles["water"])
        tool.at(*place - 20, "mousedown", "1")
        timed("brush", tool.at, *place + 20, "mouseup", "1")
        timed("undo", tool.press, tool.panel.undo)
        tool.press(tool.panel.modes["click"], tool.panel.roles["buildings"])
        timed("click", tool.at, *place, "click", "1")
    desktop.screenshot("touch-up-benchmark")
    print(f"\n{frame.width} × {frame.height}, load {os.getloadavg()[0]:.1f}", desktop.messages())
    for name, pairs in times.items():
        clock, cpu = (
            f"{statistics.median(own):.2f} s, at most {max(own):.2f}" for own in zip(*pairs)
        )
        print(f"{name}: {clock}; CPU {cpu}")
