"""Renders a 3D view's scene out of sight, at any size and from any pose, for a task."""

from __future__ import annotations

import math
import threading
import time
from typing import Any, Callable, TypeVar

import numpy as np
from qgis.core import QgsLayout, QgsProject
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, QRectF, QSize, QTimer
from qgis.PyQt.QtGui import QColor, QImage

from ...mapping.i18n import tr
from ...mapping.main_thread import on_main_thread
from ...mapping.render.images import blank_image, painting
from ...mapping.task import Task
from ...stylize.errors import Cancelled, GeoToonError, SourceError
from ...stylize.film.flight import Pose
from ...stylize.film.shot import BARE_GROUND, Depth, Matrix, Shot
from ...stylize.progress import Report
from .buffers import scene_pixels, unpack_depth
from .camera import aim
from .qt3d import Capture, Nodes, new_scene
from .terrain import layers_of
from .views import View, is_globe

T = TypeVar("T")
Matrices = tuple[Matrix, Matrix]
Rendered = tuple[list[QImage], Matrices]

DPI = 96
HAIR = 0.01
"""QGIS rounds an item's size up, so a rounding error would add a pixel."""

MOST_SMOOTHED = 2048
"""Up to this side the scene is rendered twice as large, since QGIS's edges are jagged."""

POLL_SECONDS, IDLE_MILLISECONDS = 0.01, 50


class OffscreenScene(QObject):
    """A copy of a view's scene. Make and close it on the main thread, and shoot from another."""

    def __init__(self, view: View, size: QSize, margin: int = 0) -> None:
        """Shots show what the view does in `size` pixels, and `margin` more on every side."""
        from qgis._3d import Qgs3DMapSettings, QgsLayoutItem3DMap

        super().__init__()
        self._closed, self._fault = threading.Event(), GeoToonError("")
        self._fineness = 2 if max(size.width(), size.height()) <= MOST_SMOOTHED else 1
        self._globe, self._loaded = is_globe(view), True
        own = view.mapSettings().backgroundColor()
        # Terrain with no imagery has the background's colour, and would look like snow.
        self._void = QColor(*BARE_GROUND) if own == QColor("white") else None
        self._layers = {layer.id() for layer in layers_of(view)}
        self._layout = QgsLayout(QgsProject.instance())
        self._layout.renderContext().setDpi(DPI)
        item = QgsLayoutItem3DMap(self._layout)
        self._layout.addLayoutItem(item)
        sides = (
            self._fineness * (side + 2 * margin) - HAIR for side in (size.width(), size.height())
        )
        item.attemptSetSceneRect(QRectF(0, 0, *(side * 25.4 / DPI for side in sides)))
        item.setBackgroundColor(self._void or own)
        settings = Qgs3DMapSettings(view.mapSettings())
        half = math.tan(math.radians(settings.fieldOfView() / 2)) * (1 + 2 * margin / size.height())
        settings.setFieldOfView(2 * math.degrees(math.atan(half)))
        item.setMapSettings(settings)
        item.setCameraPose(view.cameraController().cameraPose())
        # Asked for a preview, the item starts its scene and returns at once.
        with new_scene() as scenes, painting(_canvas := blank_image(8, 8)) as painter:
            self._layout.render(painter, QRectF(0, 0, 8, 8), item.rect())
        self._scene, self._nodes = scenes[0], Nodes(scenes[0])
        self._first_frame = Capture(self._nodes.depth)
        self._scene.sceneStateChanged.disconnect()
        self._scene.totalPendingJobsCountChanged.connect(self._note_loading)
        QgsProject.instance().layersWillBeRemoved["QStringList"].connect(self._close_without)

    @property
    def closed(self) -> bool:
        return self._closed.is_set()

    def shot(self, pose: Pose, report: Report) -> Shot:
        """The scene's colours and depth, once all that the pose shows has loaded."""
        (depth, colour), matrices = self._render(pose, True, report)
        pixels = scene_pixels(colour, depth, self._void, self._fineness)
        up = pose.target if self._globe else (0.0, 0.0, 1.0)
        return Shot(pixels, self._depth(depth, matrices), pose.distance, up)

    def depth(self, pose: Pose, report: Report) -> Depth:
        (depth,), matrices = self._render(pose, False, report)
        return self._depth(depth, matrices)

    def task(self, description: str, work: Callable[[Report], Any]) -> Task:
        """A task, not yet started, with whose end this scene closes."""
        task = Task(description, work)
        for end in (task.cancelling, task.succeeded, task.failed):
            end.connect(lambda *_: self.close())
        return task

    def close(self, fault: GeoToonError | None = None) -> None:
        """A task that is shooting ends with `fault`, or as cancelled."""
        if not self._closed.is_set():
            self._fault = fault or Cancelled("Cancelled.")
            self._closed.set()
            QgsProject.instance().layersWillBeRemoved["QStringList"].disconnect(self._close_without)
            self._tear_down()

    def _tear_down(self) -> None:
        """QGIS crashes if a scene is deleted before its first frame, or while terrain loads."""

        def delete_if_idle() -> None:
            if self._first_frame.ready and not self._scene.totalPendingJobsCount():
                sip.delete(self._layout)
            else:
                QTimer.singleShot(IDLE_MILLISECONDS, delete_if_idle)

        self._scene.setSceneUpdatesEnabled(False)
        delete_if_idle()
        if not sip.isdeleted(self._layout):
            self._scene.mapSettings().setLayers([])

    def _close_without(self, layers: list[str]) -> None:
        """The scene would go on using them, and crash."""
        if self._layers.intersection(layers):
            self.close(SourceError(tr("A layer of the 3D view was removed while it was drawn.")))

    def _note_loading(self) -> None:
        self._loaded = True

    def _depth(self, image: QImage, matrices: Matrices) -> Depth:
        return Depth.from_opengl(unpack_depth(image, self._fineness), *matrices)

    def _render(self, pose: Pose, in_colour: bool, report: Report) -> Rendered:
        self._on_main(lambda: self._move(pose))
        while True:
            self._wait(self._is_ready, report)
            if rendered := self._try_frame(in_colour, report):
                return rendered

    def _try_frame(self, in_colour: bool, report: Report) -> Rendered | None:
        """Nothing if the scene was not at rest, as what has just loaded may show a frame late."""

        def request() -> tuple[bool, Matrices, list[Capture]]:
            fresh, self._loaded = self._loaded, False
            if fresh:
                self._nodes.relight_untextured()
            nodes = [self._nodes.depth, self._nodes.colour] if in_colour else [self._nodes.depth]
            return fresh, self._nodes.matrices(), [Capture(node) for node in nodes]

        def collect() -> Rendered | None:
            images = [capture.take() for capture in captures]
            # QGIS fits the near and far planes to the scene as it goes, and depth is read by them.
            same = np.array_equal(matrices, self._nodes.matrices())
            whole = images[0].size() == images[-1].size()
            return (images, matrices) if same and whole and not (fresh or self._loaded) else None

        fresh, matrices, captures = self._on_main(request)
        self._wait(lambda: all(capture.ready for capture in captures), report)
        return self._on_main(collect)

    def _move(self, pose: Pose) -> None:
        aim(control := self._scene.cameraController(), pose)
        # Else the scene would hear of the move only after it had rendered a frame.
        control.frameTriggered(0)

    def _is_ready(self) -> bool:
        """The first frame's capture turns its target off as it ends, so no other may overlap it."""
        scene = self._scene
        loading = scene.sceneState() != scene.SceneState.Ready or scene.totalPendingJobsCount()
        return self._first_frame.ready and not loading

    def _wait(self, condition: Callable[[], bool], report: Report) -> None:
        while not self._on_main(condition):
            report("Rendering", 0.0)
            time.sleep(POLL_SECONDS)

    def _on_main(self, work: Callable[[], T]) -> T:
        def unless_closed() -> T:
            if self._closed.is_set():
                raise self._fault
            return work()

        try:
            return on_main_thread(unless_closed, self._closed)
        except Cancelled:
            raise self._fault from None
