"""Guides that are read once, and then drawn in style after style, whole or in part."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

from qgis.core import QgsGeometry, QgsRectangle

from ...stylize.guides.guide_layers import MARGIN_METRES, Guides, Record
from ...stylize.raster.grid import Window


@dataclass(frozen=True)
class _Records:
    boxed: list[tuple[QgsRectangle, Record]]

    def __call__(self) -> Iterator[Record]:
        return (record for _, record in self.boxed)


def held(guides: Guides) -> Guides:
    """Read every layer now."""
    layers = [
        replace(layer, records=_Records([(_box(record[0]), record) for record in layer.records()]))
        for layer in guides.layers
    ]
    return replace(guides, layers=layers)


def cropped(guides: Guides, window: Window, metres: float) -> Guides:
    """The `held` guides of a window of their source, whose pixels span some metres."""
    left, a, b, top, d, e = guides.geotransform
    x, y, read = window.x, window.y, guides.heights
    margin = MARGIN_METRES / (metres or abs(a) + abs(d))
    corners = [
        (left + a * column + b * row, top + d * column + e * row)
        for column in (x - margin, x + window.width + margin)
        for row in (y - margin, y + window.height + margin)
    ]
    near = QgsRectangle(*map(min, zip(*corners)), *map(max, zip(*corners)))

    def within(records: _Records) -> _Records:
        return _Records([pair for pair in records.boxed if near.intersects(pair[0])])

    return replace(
        guides,
        geotransform=(left + a * x + b * y, a, b, top + d * x + e * y, d, e),
        layers=[replace(one, records=within(cast(_Records, one.records))) for one in guides.layers],
        heights=read and (lambda canvas: read(canvas.within(Window(-x, -y, 0, 0)))),
    )


def _box(wkb: bytes) -> QgsRectangle:
    (geometry := QgsGeometry()).fromWkb(wkb)
    return geometry.boundingBox()
