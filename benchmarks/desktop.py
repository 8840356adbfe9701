"""Times the plugin in the real desktop, on the rasters that RASTERS lists as PATH does.

RASTERS=small.tif:large.tif scripts/qgis conda -s benchmarks/desktop.py

STYLE names another style than the default, and FEATURES some of `interfaces.py`'s, by commas.
A projected GeoPackage in RASTERS is drawn as a map of its layers, at PIXEL_SIZE in Processing.
"""

import os
import resource
import statistics
import sys
import time
from functools import partial
from pathlib import Path
from unittest.mock import patch

import qgis.utils
from qgis.core import QgsProviderRegistry, QgsVectorLayer
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QFileDialog, QSlider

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
    if choose_style(desktop) and "cartoon" in FEATURES and not rasters[-1].endswith(".gpkg"):
        time_canvas(desktop, rasters[-1], ticks)
    for raster in rasters:
        time_features(desktop, Path(raster), ticks)


def choose_style(desktop):
    """Make STYLE the current one, and let long jobs start unasked. True if it has a preview."""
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
    if slider := dock.findChild(QSlider, "detail"):
        slider.setValue(51)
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


def show_vectors(desktop, package):
    """Put each layer of a file on a full-HD canvas, and return their extent."""
    for table in QgsProviderRegistry.instance().querySublayers(str(package)):
        layer = desktop.project.addMapLayer(QgsVectorLayer(table.uri(), table.name()))
    desktop.wait_until(lambda: layer in desktop.canvas.layers())
    desktop.project.setCrs(layer.crs())
    desktop.canvas.setFixedSize(1922, 1082)
    pause(700)
    desktop.canvas.zoomToFullExtent()
    desktop.redraw()
    return desktop.canvas.fullExtent()


def time_features(desktop, file, ticks):
    """Each feature on a whole file, through Processing and the toolbar, where they have it."""
    import processing

    desktop.project.clear()
    if is_map := file.suffix == ".gpkg":
        source = {"EXTENT": show_vectors(desktop, file), "PIXEL_SIZE": os.environ["PIXEL_SIZE"]}
    else:
        layer = desktop.add_raster(file)
        source = {"INPUT": layer}
    for feature in FEATURES:
        algorithm, name, in_toolbar = (MAP_INTERFACES if is_map else INTERFACES)[feature]
        output, row = desktop.home / f"{file.stem} {name}", f"| {feature} | {file.stem} |"
        parameters = {**source, "STYLE": STYLE, "OUTPUT": str(output)}
        if feature == "design" and not is_map:
            parameters.update(EXTENT=layer, PIXEL_SIZE=layer.rasterUnitsPerPixelX())
        forget_scenes()
        row += f" Processing {seconds(partial(processing.run, algorithm, parameters)):.2f} s |"
        forget_scenes()
        if in_toolbar:
            row += f" toolbar {in_toolbar(desktop, output, ticks)} |"
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{row} QGIS's peak so far {peak:.0f} MiB |")


def until_saved(desktop, action):
    """The time from a click to the message that its file is saved."""
    desktop.iface.messageBar().clearWidgets()

    def is_saved():
        return any(text.startswith("Saved") for text in desktop.messages())

    return f"{seconds(lambda: (desktop.click(action), desktop.wait_until(is_saved, 900))):.2f} s"


def save_web_map(desktop, output, ticks):
    """Of the view, which shows the whole layer, at the usual zooms."""

    def choose(dialog):
        dialog.container.setCurrentIndex(dialog.container.findData(".pmtiles"))
        dialog.folder.setFilePath(str(output.parent))
        print(f"  Zooms {dialog.first.value()} to {dialog.last.value()}")
        dialog.draw.click()

    desktop.answer(choose)
    return until_saved(desktop, "web_map")


def save_design(desktop, output, ticks):
    """Of the view, at the screen's resolution."""
    with patch.object(QFileDialog, "getSaveFileName", return_value=(str(output), "")):
        return until_saved(desktop, "design")


INTERFACES = {
    "cartoon": (
        "geotoon:stylizelayer",
        "cartoon.tif",
        lambda desktop, _, ticks: click(desktop, "run_layer", ticks),
    ),
    "classes": ("geotoon:recognise", "classes.tif", None),
    "scene": ("geotoon:recognise", "scene.gpkg", None),
    "web": ("geotoon:tiles", "tiles.pmtiles", save_web_map),
    "design": ("geotoon:designfile", "design.svg", save_design),
}
"""The algorithm, the output and the toolbar's way, for each feature of `interfaces.py`."""

MAP_INTERFACES = {
    **INTERFACES,
    "cartoon": (
        "geotoon:stylizemap",
        "cartoon.tif",
        lambda desktop, _, ticks: click(desktop, "run", ticks),
    ),
}

FEATURES = os.environ.get("FEATURES", ",".join(INTERFACES)).split(",")
