"""Measures how steady films are, and how long they take, in the real desktop.

GEOTOON_TEST_DATA=FOLDER scripts/qgis conda -s benchmarks/film.py

STYLES lists styles as PATH does, and may name baked ones. SCENES picks from those below.
"""

import os
import time
from dataclasses import replace
from pathlib import Path

import pytest
from qgis.core import QgsCoordinateReferenceSystem
from qgis.PyQt.QtCore import QSize

from support.desktop import Desktop
from support.launch import INSIDE, Launcher
from support.views import Scene, tilt
from support.waiting import pause

STYLES = os.environ.get("STYLES", "storybook:comic:anime:poster:sketch:watercolour")
SCENES = os.environ.get("SCENES", "city:park:town").split(":")
SIZE, RATE, TURN, FRAMES = (1280, 720), 25, 300, 11
"""The dialog's first choices: these frames run from one drawing of an orbit to the next."""


@pytest.mark.parametrize("scene", SCENES)
def test_film(tmp_path, monkeypatch, scene):
    """Start QGIS, and run `measure` in it."""
    from geotoon.scripts.build_zip import build_zip

    monkeypatch.setenv("SCENES", scene)
    Launcher(tmp_path, build_zip(tmp_path))(measure)


def open_scene(desktop, name):
    """3D Tiles, imagery over its surface model from near by, or flat imagery to the horizon."""
    from qgis._3d import QgsTiledSceneLayer3DRenderer
    from qgis.core import QgsTiledSceneLayer

    data = Path(os.environ["GEOTOON_TEST_DATA"])
    if name == "city":
        tiles = data / "scene3d/tokyo_chiyoda_textured/tileset.json"
        layer = QgsTiledSceneLayer(str(tiles), name, "cesiumtiles")
        layer.setRenderer3D(QgsTiledSceneLayer3DRenderer())
        desktop.project.addMapLayer(layer)
        pause(100)
        desktop.project.setCrs(QgsCoordinateReferenceSystem("EPSG:32654"))
        desktop.canvas.zoomToFullExtent()
    files = {
        "park": ["scene3d/brighton_pair_dsm.tif", "scene3d/brighton_pair_ortho.tif"],
        "town": ["ortho/namie_whole_town.tif"],
    }
    for file in files.get(name, ()):
        desktop.add_raster(data / file)
    tilt(desktop, 60)
    scene = Scene(desktop)
    poses = {
        "city": {"target": (386640, 3948290, 90), "distance": 650, "pitch": 74, "yaw": 20},
        "park": {"distance": 60, "pitch": 62},
        "town": {"distance": 650, "pitch": 73, "yaw": 200},
    }
    return scene.view, replace(scene.camera, **poses[name]).pose


class Recording:
    """A studio's shots, rendered once for all the styles, and what each kind of them cost."""

    def __init__(self, studio, poses, report):
        studio.shot(poses[0], report)
        started = time.perf_counter()
        self.shots = {pose: studio.shot(pose, report) for pose in poses}
        middle = time.perf_counter()
        for pose in poses[:3]:
            studio.depth(pose, report)
        self._costs = (middle - started) / len(poses), (time.perf_counter() - middle) / 3
        self.seconds = 0.0

    def shot(self, pose, report):
        self.seconds += self._costs[0]
        return self.shots[pose]

    def depth(self, pose, report):
        self.seconds += self._costs[1]
        return self.shots[pose].depth


def measure():
    """Print a row for each style."""
    from geotoon.mapping.install.host import open_engine, request_for
    from geotoon.stylize.film.film_job import MARGIN
    from geotoon.stylize.film.flicker import warped_change
    from geotoon.stylize.film.flight import Flight, orbit
    from geotoon.stylize.film.frames import drawn_frames
    from geotoon.stylize.film.shot_artist import ShotArtist, measure_shots
    from geotoon.stylize.raster.grid import Window
    from geotoon.stylize.styles import load_style
    from geotoon.ui.view3d.offscreen_scene import OffscreenScene

    desktop, margin = Desktop(Path(os.environ[INSIDE])), round(MARGIN * max(SIZE))
    view, start = open_scene(desktop, SCENES[0])
    flight, window = Flight(orbit(start, TURN).poses[:FRAMES], False), Window(margin, margin, *SIZE)
    studio = OffscreenScene(view, QSize(*SIZE), margin)

    def work(report):
        recording = Recording(studio, flight.poses, report)
        shots = [shot.cropped(window) for shot in recording.shots.values()]
        depths, measured = [shot.depth for shot in shots], measure_shots(shots[::5])
        source = warped_change([shot.pixels for shot in shots], depths)
        print(f"\n{SCENES[0]}: source {source:.2f} levels at load {os.getloadavg()[0]:.1f}")
        for name in STYLES.split(os.pathsep):
            artist = ShotArtist(request_for(load_style(name)), open_engine, measured)
            singly = warped_change([artist.draw(shot, report)[0] for shot in shots[:2]], depths)
            recording.seconds, started = 0.0, time.perf_counter()
            frames = drawn_frames(flight, RATE, window, range(FRAMES), recording, artist, report)
            frames = [frame for _, frame in frames]
            seconds = (time.perf_counter() - started) / FRAMES, recording.seconds / FRAMES
            print(
                f"  {Path(name).stem}: film {warped_change(frames, depths) / source:.2f}×, drawn "
                f"singly {singly / source:.2f}×; a frame takes {seconds[0]:.2f} s, of which "
                f"rendering is {seconds[1]:.2f} s"
            )

    task, ends = studio.task("Benchmark", work), []
    task.succeeded.connect(ends.append)
    task.failed.connect(ends.append)
    task.start()
    assert desktop.wait_until(lambda: ends, 3600) == [None]
    desktop.iface.newProject(False)
    pause(500)
