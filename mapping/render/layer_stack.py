"""Composes layers on a tile. Most are rendered together; some need more than QGIS does."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
from qgis.core import (
    QgsHeatmapRenderer,
    QgsMapLayer,
    QgsMapLayerStyle,
    QgsMeshLayer,
    QgsRasterLayer,
    QgsUnitTypes,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QRectF
from qgis.PyQt.QtGui import QImage, QPainter

from ...stylize.analysis.collar import MARGIN
from ...stylize.raster.grid import Window
from .blank_pixels import BlankPixels
from .frame import Frame
from .images import blank_image, painting, to_image, to_pixels
from .renderer import Renderer

WHOLE_PIXELS = 4096**2
"""The largest picture that is held of a layer whose look depends on all that is in view."""

DEPENDS_ON_VIEW = ("pointCluster", "pointDisplacement", "ShapeburstFill", "GradientFill")
USES_NEIGHBOURS = ("hillshade", "contour")


class LayerStack:
    """Private copies of layers, topmost first, on the frame of a job."""

    def __init__(
        self,
        layers: Sequence[QgsMapLayer],
        frame: Frame,
        renderer: Renderer,
        blanks: Mapping[QgsMapLayer, Sequence[BlankPixels]] | None = None,
    ) -> None:
        self._layers, self._frame, self._renderer = layers, frame, renderer
        self._blanks = blanks or {}
        small = frame.width * frame.height <= WHOLE_PIXELS
        self._whole: dict[QgsMapLayer, QImage | None] = {
            layer: None
            for layer in layers
            if _is_heatmap(layer) or (small and _depends_on_view(layer))
        }

    @property
    def rasters(self) -> list[QgsRasterLayer]:
        return [layer for layer in self._layers if isinstance(layer, QgsRasterLayer)]

    def on(self, frame: Frame) -> LayerStack:
        """The same layers on another frame."""
        return LayerStack(self._layers, frame, self._renderer, self._blanks)

    def draw(self, window: Window, image: QImage) -> QImage:
        """Return an image with the layers drawn over it, without their labels."""
        frame = self._frame.crop(window)
        for alone, group in groupby(reversed(self._layers), self._needs_more):
            if not alone:
                image = self._renderer.draw(list(group)[::-1], frame, image)
                continue
            for layer in group:
                picture, place = self._picture_of(layer, frame)
                with painting(image) as painter:
                    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                    painter.setCompositionMode(layer.blendMode())
                    corner = frame.to_pixel(place.left, place.top)
                    if turn := frame.rotation - place.rotation:
                        painter.translate(*corner)
                        painter.rotate(turn)
                    else:
                        painter.translate(*map(round, corner))
                    scale = place.pixel_size / frame.pixel_size
                    painter.drawImage(
                        QRectF(0, 0, place.width * scale, place.height * scale), picture
                    )
        return image

    def _needs_more(self, layer: QgsMapLayer) -> bool:
        if layer in self._whole or self._blanks.get(layer):
            return True
        # QGIS turns a raster with jagged edges, and up to a pixel out of place.
        return isinstance(layer, QgsRasterLayer) and bool(
            self._frame.rotation
            or (layer.renderer() and layer.renderer().type() in USES_NEIGHBOURS)
        )

    def _picture_of(self, layer: QgsMapLayer, frame: Frame) -> tuple[QImage, Frame]:
        """A layer alone, on a frame that covers the given one."""
        if layer in self._whole:
            return self._whole_picture(layer)
        blanks = self._blanks.get(layer, ())
        margin = MARGIN * max((blank.zoom for blank in blanks), default=1)
        place = frame.grown(margin)
        if frame.rotation:
            place = replace(frame, rotation=0).covering(place.outline())
        else:
            # Rendered within the job's own bounds, a raster is sampled as the canvas samples it.
            place = self._frame.covering(place.outline().intersection(self._frame.outline()))
        picture = self._alone(layer, place)
        found = (b.find(lambda plain: to_pixels(self._alone(plain, place))) for b in blanks)
        if masks := [mask for mask in found if mask is not None and mask.any()]:
            pixels = to_pixels(picture).copy()
            pixels[np.logical_or.reduce(masks)] = 0
            picture = to_image(pixels)
        return picture, place

    def _whole_picture(self, layer: QgsMapLayer) -> tuple[QImage, Frame]:
        whole = self._frame
        shrink = max((whole.width * whole.height / WHOLE_PIXELS) ** 0.5, 1)
        width, height = (int(np.ceil(side / shrink)) for side in (whole.width, whole.height))
        place = replace(whole, pixel_size=whole.pixel_size * shrink, width=width, height=height)
        if (picture := self._whole[layer]) is None:
            heat = layer.renderer() if _is_heatmap(layer) else None
            on_ground = (
                QgsUnitTypes.RenderUnit.RenderMapUnits,
                QgsUnitTypes.RenderUnit.RenderMetersInMapUnits,
            )
            if heat and heat.radiusUnit() not in on_ground:
                heat.setRadius(heat.radius() / shrink)
            picture = self._whole[layer] = self._alone(layer, place, as_tile=False)
        return picture, place

    def _alone(self, layer: QgsMapLayer, frame: Frame, as_tile: bool = True) -> QImage:
        # On nothing, every blend mode leaves a layer as it is.
        return self._renderer.draw([layer], frame, blank_image(frame.width, frame.height), as_tile)


def _is_heatmap(layer: QgsMapLayer) -> bool:
    return isinstance(layer, QgsVectorLayer) and isinstance(layer.renderer(), QgsHeatmapRenderer)


def _depends_on_view(layer: QgsMapLayer) -> bool:
    if not isinstance(layer, QgsVectorLayer):
        return isinstance(layer, QgsMeshLayer)
    (style := QgsMapLayerStyle()).readFromLayer(layer)
    return any(f'"{name}"' in style.xmlData() for name in DEPENDS_ON_VIEW)
