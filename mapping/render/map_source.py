"""The map as a source of tiles."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from qgis.core import QgsGeometry, QgsMapLayer, QgsProject
from qgis.PyQt.QtCore import QPointF
from qgis.PyQt.QtGui import QColor, QImage, QPainter, QPainterPath, QPolygonF

from ...stylize.guides.guide_layers import Guides
from ...stylize.pipeline.source import Source
from ...stylize.raster.canvas import Canvas
from ...stylize.raster.grid import Window
from ...stylize.raster.pixels import Pixels
from ..i18n import tr
from .crisp_overlay import Overlay
from .guides.map_guides import map_guides
from .images import blank_image, painting, to_image, to_pixels
from .layer_copies import LayerCopies, Observer
from .layer_facts import attribution, files_of
from .layer_stack import LayerStack
from .photo_resampling import magnification, magnify_smoothly
from .raster_judgement import judge
from .recipe import Recipe
from .renderer import Renderer

FINER = 0.85
"""A raster whose pixels span less than this share of the frame's has more to show."""


class MapSource(Source):
    """Made on the main thread, from copies of the layers. All that is slow waits for the task."""

    def __init__(
        self,
        recipe: Recipe,
        project: QgsProject,
        spares: Mapping[str, QgsMapLayer] | None = None,
        observe: Observer | None = None,
    ) -> None:
        """`spares` stand in, by id, for layers that the project does not have."""
        self.recipe, self._frame = recipe, recipe.frame
        self.width, self.height = self._frame.width, self._frame.height
        self.aspect, self.ground = self._frame.aspect, self._frame.ground
        self.has_imagery = recipe.contents.imagery
        self.least_boldness = recipe.least_boldness
        self.copies = LayerCopies(recipe, project, spares or {}, observe)
        self._renderer = Renderer(recipe, project)
        self._outside = _outside(recipe)
        self._notices: list[str] = []

    @property
    def attribution(self) -> str:  # type: ignore[override]
        return attribution(self.layers())

    @property
    def files(self) -> tuple[Path, ...]:  # type: ignore[override]
        return files_of(self.layers())

    @cached_property
    def guides(self) -> Guides | None:  # type: ignore[override]
        return self.guides_around(Window(0, 0, self.width, self.height))

    def guides_around(self, window: Window) -> Guides | None:
        """The guides of a part of this source, as if it were the whole."""
        if not self.recipe.guided:
            return None
        self.layers()
        return map_guides(self.copies.guides, self._frame.crop(window), self._renderer)

    def layers(self) -> list[QgsMapLayer]:
        """The copies, once they are all made."""
        self.copies.wait(self._renderer.cancelled)
        return [
            *self.copies.crisp,
            *(copy.layer for copy in self.copies.guides),
            *self.copies.drawn,
        ]

    def read(self, window: Window) -> Pixels:
        stack, image = self._drawn, blank_image(window.width, window.height)
        # Vectors alone are artwork on a sheet of paper. Around a raster there is only nodata.
        if not (self.has_imagery and stack.rasters):
            image.fill(QColor(self.recipe.background))
        return self._masked(stack.draw(window, image), window)

    @property
    def has_finer(self) -> bool:  # type: ignore[override]
        view, rasters = self._frame.aim(self._renderer.settings), self._drawn.rasters
        return any(not layer.width() or magnification(layer, view) < FINER for layer in rasters)

    def read_finer(self, canvas: Canvas) -> Pixels:
        stack = self._drawn.on(self._frame.finer(canvas))
        whole = Window(0, 0, canvas.width, canvas.height)
        return to_pixels(stack.draw(whole, blank_image(whole.width, whole.height)))

    def overlay(self, window: Window, cartoon: Pixels) -> Pixels:
        if self._overlay is None:
            return cartoon
        return self._masked(self._overlay.draw(window, to_image(cartoon)), window)

    def notices(self) -> list[str]:
        text = tr("The server does not have {} of this area's tiles, so the cartoon has holes.")
        holes = [text.format(len(self._renderer.missing))] if self._renderer.missing else []
        return [*self._notices, *holes]

    def cancel(self) -> None:
        self._renderer.cancel()

    @cached_property
    def _drawn(self) -> LayerStack:
        self.layers()
        view, blanks = self._frame.aim(self._renderer.settings), {}
        reach = view.visibleExtent()
        for layer in self.copies.drawn:
            if view.layerExtentToOutputExtent(layer, layer.extent()).intersects(reach):
                blanks[layer], notices = judge(
                    layer, self.recipe, view, self._renderer.check_cancelled
                )
                self._notices += notices
            magnify_smoothly(layer, view)
        return LayerStack(self.copies.drawn, self._frame, self._renderer, blanks)

    @cached_property
    def _overlay(self) -> Overlay | None:
        self.layers()
        if not self.copies.crisp and not self.copies.labelled:
            return None
        crisp = LayerStack(self.copies.crisp, self._frame, self._renderer)
        return Overlay(crisp, self.copies.labelled, self._frame, self._renderer)

    def _masked(self, image: QImage, window: Window) -> Pixels:
        if self._outside is not None:
            with painting(image) as painter:
                painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Clear)
                painter.fillPath(self._outside.translated(-window.x, -window.y), QColor("black"))
        return to_pixels(image)


def _outside(recipe: Recipe) -> QPainterPath | None:
    """All of the frame that the recipe's polygon leaves out, in pixels."""
    if not recipe.mask:
        return None
    frame, path = recipe.frame, QPainterPath()
    path.addRect(-1, -1, frame.width + 2, frame.height + 2)
    polygons = QgsGeometry.fromWkt(recipe.mask)
    polygons.convertToMultiType()
    for polygon in polygons.asMultiPolygon():
        for ring in polygon:
            path.addPolygon(QPolygonF([QPointF(*frame.to_pixel(p.x(), p.y())) for p in ring]))
    return path
