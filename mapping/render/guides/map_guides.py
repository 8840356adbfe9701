"""Hands a job's guide layers to the job loop."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from qgis.core import QgsMapLayer, QgsMapSettings, QgsVectorTileLayer

from ....stylize.guides.guide_layers import MARGIN_METRES, GuideLayer, Guides, Record
from ....stylize.guides.roles import HEIGHT
from ..frame import Frame
from ..guidance import LayerRole
from ..renderer import Renderer
from .height_raster import height_reader
from .tile_records import TileGuides
from .vector_records import vector_records

MOST_MARGIN = 4096
"""In pixels. A picture of a single room needs no more of its surroundings."""


class GuideCopy(NamedTuple):
    """A private copy of a layer with a role. `labelled` is as in `GuideLayer`."""

    layer: QgsMapLayer
    role: LayerRole
    labelled: bool


def map_guides(copies: Sequence[GuideCopy], frame: Frame, renderer: Renderer) -> Guides:
    """Call it in the task: vector tiles are fetched here. Of heights, the topmost layer counts."""
    metres = frame.ground.metres or frame.pixel_size
    around = frame.grown(min(math.ceil(MARGIN_METRES / metres), MOST_MARGIN))
    layers, heights = [], None
    for layer, role, labelled in copies:
        if role.role == HEIGHT:
            heights = heights or height_reader(layer, frame)
        elif isinstance(layer, QgsVectorTileLayer):
            layers += TileGuides(layer, around, renderer).layers(role, labelled)
        else:
            records = partial(_records, layer, around.aim(renderer.settings), renderer)
            layers.append(GuideLayer(layer.name(), role.role, records, role.guessed, labelled))
    return Guides(frame.geotransform, layers, heights)


def _records(layer: QgsMapLayer, view: QgsMapSettings, renderer: Renderer) -> Iterator[Record]:
    for record in vector_records(layer, view):
        renderer.check_cancelled()
        yield record
