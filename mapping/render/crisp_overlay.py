"""What is drawn over the finished cartoon, and not through the engine."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from qgis.core import QgsMapLayer
from qgis.PyQt.QtGui import QImage

from ...stylize.raster.grid import Window
from .frame import Frame
from .images import painting
from .layer_stack import LayerStack
from .renderer import Renderer
from .tiled_picture import TiledPicture


class Overlay:
    """Crisp layers, and over them the labels of the whole frame."""

    def __init__(
        self, crisp: LayerStack, labelled: Sequence[QgsMapLayer], frame: Frame, renderer: Renderer
    ) -> None:
        self._crisp, self._labelled, self._frame, self._renderer = crisp, labelled, frame, renderer

    def draw(self, window: Window, image: QImage) -> QImage:
        image = self._crisp.draw(window, image)
        if self._labelled:
            with painting(image) as painter:
                self._labels.replay(painter, window)
        return image

    @cached_property
    def _labels(self) -> TiledPicture:
        return TiledPicture(self._renderer.record_labels(list(self._labelled), self._frame))
