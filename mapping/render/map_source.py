"""The map as a source of tiles."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from qgis.core import (
    QgsGeometry,
    QgsMapLayer,
    QgsProject,
    QgsRasterLayer,
)
from qgis.PyQt.QtCore import QPointF
from qgis.PyQt.QtGui import (
    QColor,
    QImage,
    QPainter,
    QPainterPath,
    QPicture,
    QPolygonF,
)

from ...stylize.errors import SourceError
from ...stylize.pipeline.source import Source
from ...stylize.raster.grid import Window
from ...stylize.raster.pixels import Pixels
from ..i18n import tr
from .images import blank_image, painting, to_image, to_pixels
from .labels import has_labels, prepare_for_labelling, replay
from .recipe import Recipe
from .renderer import Renderer
from .snapshot import attribution, files_of, magnify_smoothly, snapshot


class MapSource(Source):
    """Made on the main thread, from copies of the layers; read in a task."""

    def __init__(
        self, recipe: Recipe, project: QgsProject, spares: Mapping[str, QgsMapLayer] | None = None
    ) -> None:
        """`spares` stand in, by id, for layers that the project does not have."""
        self.recipe, self._frame = recipe, recipe.frame
        self.width, self.height = self._frame.width, self._frame.height
        self.aspect = self._frame.aspect
        layers = {i: project.mapLayer(i) or (spares or {}).get(i) for i in recipe.layers}
        if None in layers.values():
            raise SourceError(tr("A layer that this cartoon is made from is not in the project."))
        self.attribution, self.files = attribution(layers.values()), files_of(layers.values())
        styles = project.mapThemeCollection().mapThemeStyleOverrides(recipe.theme)
        copies = {i: snapshot(layer, styles.get(i, "")) for i, layer in layers.items()}
        self._drawn = [copy for i, copy in copies.items() if i not in recipe.crisp]
        self._crisp = [copy for i, copy in copies.items() if i in recipe.crisp]
        self._labelled = [
            prepare_for_labelling(snapshot(layers[i], styles.get(i, "")))
            for i, copy in copies.items()
            if recipe.labels and has_labels(copy)
        ]
        self._renderer = Renderer(recipe, project)
        for layer in self._drawn:
            magnify_smoothly(layer, self._frame.aim(self._renderer.settings))
        # Vectors alone are artwork on a sheet of paper. Around a raster there is only nodata.
        on_paper = not any(isinstance(layer, QgsRasterLayer) for layer in self._drawn)
        self._paper = QColor(recipe.background) if on_paper else QColor(0, 0, 0, 0)
        self._outside = _outside(recipe)

    def read(self, window: Window) -> Pixels:
        image = blank_image(window.width, window.height)
        image.fill(self._paper)
        image = self._renderer.draw(self._drawn, self._frame.crop(window), image)
        return self._masked(image, window)

    def overlay(self, window: Window, cartoon: Pixels) -> Pixels:
        if not self._crisp and not self._labelled:
            return cartoon
        image = self._renderer.draw(self._crisp, self._frame.crop(window), to_image(cartoon))
        if self._labelled:
            with painting(image) as painter:
                replay(self._labels, painter, window)
        return self._masked(image, window)

    def notices(self) -> list[str]:
        text = tr("The server does not have {} of this area's tiles, so the cartoon has holes.")
        return [text.format(len(self._renderer.missing))] if self._renderer.missing else []

    def cancel(self) -> None:
        self._renderer.cancel()

    @cached_property
    def _labels(self) -> QPicture:
        return self._renderer.record_labels(self._labelled, self._frame)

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
