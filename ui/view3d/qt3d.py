"""Reaches into a scene's Qt 3D objects for its pixels, its depth and its materials.

QGIS gives Python none of these, and PyQt's 3D modules are not part of it. The objects are found
by their class names, and used through Qt's properties and invokable methods.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QByteArray, QCoreApplication, QEvent, QMetaObject, QObject
from qgis.PyQt.QtGui import QImage

from ...mapping.i18n import tr
from ...stylize.errors import GeoToonError
from ...stylize.film.shot import Matrix

if TYPE_CHECKING:
    from qgis._3d import Qgs3DMapScene

DAYLIGHT = QByteArray(b"""#version 140
uniform vec4 baseColor;
in vec3 worldPosition;
out vec4 fragColor;
void main() {
    vec3 normal = normalize(cross(dFdx(worldPosition), dFdy(worldPosition)));
    float sun = smoothstep(-0.75, 0.8, dot(normal, normalize(vec3(-0.55, -0.35, 0.76))));
    vec3 light = mix(vec3(0.7, 0.69, 0.73), vec3(1.14, 1.1, 1.02), sun);
    fragColor = vec4(baseColor.rgb * light, 1.0);
}
""")
"""QGIS lights untextured 3D Tiles with no sky, and by normals that may be turned, so they come out
black. This shades each face by its own slope: warm in the sun, and cool out of it."""


class Capture:
    """The next frame that a scene renders."""

    def __init__(self, node: QObject) -> None:
        target = next(
            n for n in _ancestors(node) if n.inherits("Qt3DRender::QRenderTargetSelector")
        )
        QMetaObject.invokeMethod(node, "requestCapture")
        self._reply = cast(Any, node.children()[-1])
        self.completed = self._reply.completed
        # A frame goes to the screen unless its target is on.
        if not target.property("enabled"):
            target.setProperty("enabled", True)
            self.completed.connect(lambda: target.setProperty("enabled", False))

    @property
    def ready(self) -> bool:
        return bool(self._reply.property("complete"))

    def take(self) -> QImage:
        self._reply.deleteLater()
        return QImage(self._reply.property("image"))


class Nodes:
    """The parts of a scene that make pictures."""

    def __init__(self, scene: Qgs3DMapScene) -> None:
        *_, engine = _ancestors(scene)
        captures = {
            any(above.objectName().startswith("depth::") for above in _ancestors(node)): node
            for node in _of_class(engine, "Qt3DRender::QRenderCapture")
        }
        cameras = [c for c in _of_class(engine, "Qt3DRender::QCamera") if not c.objectName()]
        if len(captures) != 2 or len(cameras) != 1:
            raise _unknown_qgis()
        self.colour, self.depth, self._camera = captures[False], captures[True], cameras[0]
        self._scene = scene

    def matrices(self) -> tuple[Matrix, Matrix]:
        """The camera's lens, and what takes map coordinates to the camera's."""
        lens, view = (
            np.array(self._camera.property(name).copyDataTo()).reshape(4, 4)
            for name in ("projectionMatrix", "viewMatrix")
        )
        origin = self._scene.mapSettings().origin()
        view[:, 3] -= view[:, :3] @ [origin.x(), origin.y(), origin.z()]
        return lens, view

    def relight_untextured(self) -> None:
        """Relight the untextured materials that have loaded since."""
        programs = [
            program
            for material in _of_class(self._scene, "QgsMetalRoughMaterial")
            for program in _of_class(material, "Qt3DRender::QShaderProgram")
            if (code := bytes(program.property("fragmentShaderCode"))) != bytes(DAYLIGHT)
            and b"#define BASE_COLOR_MAP" not in code
        ]
        for program in programs:
            program.setProperty("fragmentShaderCode", DAYLIGHT)


class _SceneSpotter(QObject):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[QObject] = []

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ChildAdded and watched.inherits("Qgs3DMapScene"):
            self.found.append(watched)
            QCoreApplication.instance().removeEventFilter(self)
        return False


@contextmanager
def new_scene() -> Iterator[list[Qgs3DMapScene]]:
    """Afterwards the list holds the scene that the enclosed code made, and kept to itself."""
    from qgis._3d import Qgs3DMapScene

    spotter, scenes = _SceneSpotter(), list[Qgs3DMapScene]()
    QCoreApplication.instance().installEventFilter(spotter)
    try:
        yield scenes
    finally:
        QCoreApplication.instance().removeEventFilter(spotter)
    if not spotter.found:
        raise _unknown_qgis()
    scenes.append(sip.cast(spotter.found[0], Qgs3DMapScene))


def _unknown_qgis() -> GeoToonError:
    return GeoToonError(tr("GeoToon cannot read the 3D scenes of this version of QGIS."))


def _of_class(top: QObject, name: str) -> list[QObject]:
    return [child for child in top.findChildren(QObject) if child.inherits(name)]


def _ancestors(node: QObject) -> Iterator[QObject]:
    while (node := node.parent()) is not None:
        yield node
