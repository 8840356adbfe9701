"""Takes a recorded picture apart, into the calls that painted it."""

from __future__ import annotations

from typing import Any

from qgis.PyQt.QtCore import QRectF
from qgis.PyQt.QtGui import QPaintDevice, QPaintEngine, QPicture, QPixmap

from .images import painting


class PictureReader(QPaintEngine):
    """Qt breaks every other shape into the paths, polygons and images that a subclass takes."""

    def __init__(self) -> None:
        super().__init__(QPaintEngine.PaintEngineFeature.AllFeatures)

    def read(self, picture: QPicture) -> None:
        with painting(_Device(self, picture)) as painter:
            picture.play(painter)

    def begin(self, device: QPaintDevice | None) -> bool:
        return True

    def end(self) -> bool:
        return True

    def type(self) -> QPaintEngine.Type:
        return QPaintEngine.Type.User

    def updateState(self, state: Any) -> None:
        """Each call asks the painter instead."""

    def drawPixmap(self, target: QRectF, pixmap: QPixmap, source: QRectF) -> None:
        self.drawImage(target, pixmap.toImage(), source)


class _Device(QPaintDevice):
    """Has the picture's resolution, by whose ratio Qt would otherwise scale it."""

    def __init__(self, engine: QPaintEngine, picture: QPicture) -> None:
        super().__init__()
        self._engine, self._picture = engine, picture

    def paintEngine(self) -> QPaintEngine:
        return self._engine

    def metric(self, metric: QPaintDevice.PaintDeviceMetric) -> int:
        return self._picture.metric(metric)
