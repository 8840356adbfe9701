"""The features that a vector tile layer shows, as a guide for each of its sub-layers.

Python has no decoder of QGIS's tiles. A renderer is given their features, whatever their source,
so the layer is rendered with one that only collects them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Callable

from qgis.core import (
    QgsExpression,
    QgsExpressionContext,
    QgsFeature,
    QgsGeometry,
    QgsMapSettings,
    QgsRenderContext,
    QgsVectorTileBasicRenderer,
    QgsVectorTileLayer,
    QgsVectorTileRendererData,
)
from qgis.core import QgsVectorTileBasicRendererStyle as Style

from ....stylize.errors import SourceError
from ....stylize.guides.guide_layers import GuideLayer, Record
from ....stylize.guides.roles import LINES, POLYGONS, TAGGED, guess_role
from ....stylize.guides.tags import KEYS_READ
from ....stylize.raster.grid import Layout, Tiling
from ...compat import tile_matrix
from ...i18n import tr
from ..area import Shape
from ..frame import Frame
from ..guidance import LayerRole
from ..images import blank_image
from ..renderer import Renderer
from .tile_joining import Joiner
from .vector_records import plain_attributes, plain_wkb

SIDE = 2048

Collect = Callable[[QgsVectorTileRendererData, QgsRenderContext], None]


class _Collector(QgsVectorTileBasicRenderer):
    def __init__(self, styles: Sequence[Style], collect: Collect) -> None:
        super().__init__()
        self.setStyles(styles)
        self._collect = collect

    def clone(self) -> _Collector:
        return _Collector(self.styles(), self._collect)

    def renderTile(self, tile: QgsVectorTileRendererData, context: QgsRenderContext) -> None:
        self._collect(tile, context)


class TileGuides:
    """Takes over a private copy of a layer, and reads it around a frame."""

    def __init__(self, layer: QgsVectorTileLayer, frame: Frame, renderer: Renderer) -> None:
        self._layer, self._styles = layer, layer.renderer().styles()
        view = frame.aim(renderer.settings)
        self._to_frame = view.layerTransform(layer)
        self._renderer, self._frame = renderer, _in_own_crs(layer, frame, view)
        self._joiners: dict[str, Joiner] = defaultdict(Joiner)
        self._seen: set[str] = set()

    def layers(self, role: LayerRole, labelled: bool) -> list[GuideLayer]:
        """A role that the user chose is that of every sub-layer."""
        roles = {
            name: guess_role(name, None, ["class"]) if role.role == TAGGED else role.role
            for name in self._sub_layers()
        }
        wanted = [name for name in sorted(roles) if roles[name]]
        if wanted:
            styles = [style for name in wanted for style in self._styles_that_decode(name)]
            self._render(styles, self._collect)
        elif roles:
            text = tr('No part of "{}" has a role. Correct it on the Layers tab of the dock.')
            raise SourceError(text.format(self._layer.name()))
        return [
            GuideLayer(
                name, roles[name], partial(self._records, name), role.role == TAGGED, labelled
            )
            for name in wanted
        ]

    def _sub_layers(self) -> set[str]:
        names = {style.layerName() for style in self._styles if style.isEnabled()}
        if "" in names:
            self._render([Style("", "")], lambda tile, _: names.update(tile.layers()))
        return names - {""}

    def _styles_that_decode(self, name: str) -> list[Style]:
        """QGIS decodes only the attributes that a style names."""
        filters = [s.filterExpression() for s in self._styles if s.layerName() in ("", name)]
        styles = []
        for expression in [" + ".join(map(QgsExpression.quotedColumnRef, KEYS_READ)), *filters]:
            styles.append(Style("", name))
            styles[-1].setFilterExpression(expression)
        return styles

    def _render(self, styles: Sequence[Style], collect: Collect) -> None:
        self._layer.setRenderer(_Collector(styles, collect))
        for window in Tiling(self._frame.width, self._frame.height, Layout(SIDE)):
            self._renderer.draw([self._layer], self._frame.crop(window), blank_image(1, 1), False)
        (restored := QgsVectorTileBasicRenderer()).setStyles(self._styles)
        self._layer.setRenderer(restored)

    def _collect(self, tile: QgsVectorTileRendererData, context: QgsRenderContext) -> None:
        place = tile.id()
        if place.toString() in self._seen:
            return
        self._seen.add(place.toString())
        extent = tile_matrix(self._layer, place.zoomLevel()).tileExtent(place)
        for name in tile.layers():
            shown = self._filters(name, place.zoomLevel())
            for feature in tile.layerFeatures(name):
                if _is_shown(feature, shown, context.expressionContext()):
                    attributes = plain_attributes(feature.fields().names(), feature.attributes())
                    self._joiners[name].add(feature.geometry(), tuple(attributes.items()), extent)

    def _filters(self, name: str, zoom: int) -> list[tuple[int, QgsExpression]]:
        """The dimension and the filter of each of the user's styles for a sub-layer."""
        return [
            (int(style.geometryType()), QgsExpression(style.filterExpression() or "true"))
            for style in self._styles
            if style.layerName() in ("", name) and style.isEnabled()
            if style.isActive(zoom) or style.minZoomLevel() > zoom == self._layer.sourceMaxZoom()
        ]

    def _records(self, name: str) -> Iterator[Record]:
        for geometry, attributes in self._joiners[name].features():
            yield from ((wkb, dict(attributes)) for wkb in plain_wkb(geometry, self._to_frame))


def _is_shown(
    feature: QgsFeature, filters: list[tuple[int, QgsExpression]], context: QgsExpressionContext
) -> bool:
    context.setFields(feature.fields())
    context.setFeature(feature)
    dimension = int(feature.geometry().type())
    # A style for lines draws the outlines of polygons too.
    drawn_as = (dimension, LINES) if dimension == POLYGONS else (dimension,)
    return any(kind in drawn_as and test.evaluate(context) for kind, test in filters)


def _in_own_crs(layer: QgsVectorTileLayer, frame: Frame, view: QgsMapSettings) -> Frame:
    """A frame on which tiles are square, and which is no finer than it takes to get the finest."""
    extent = view.outputExtentToLayerExtent(layer, view.visibleExtent())
    finest = tile_matrix(layer, layer.sourceMaxZoom()).extent().width() / 2 ** layer.sourceMaxZoom()
    size = max(extent.width() / view.visibleExtent().width() * frame.pixel_size, finest / SIDE)
    shape = Shape(QgsGeometry.fromRect(extent), layer.crs())
    return shape.grid(size).covering(shape.geometry)
