"""What an interface hands over: layers of plain records, and a reader of heights."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Callable

from ..raster.canvas import Canvas
from ..raster.planes import Floats

Record = tuple[bytes, Mapping[str, Any]]
"""A geometry with no curves, as WKB in the source's CRS, and its attributes."""

HeightReader = Callable[[Canvas], Floats]
"""Metres on a canvas that is given in the source's pixels, and NaN where there are none."""

MARGIN_METRES = 150
"""Features are wanted this far around a picture, as a tower's shadow falls into it."""


@dataclass(frozen=True)
class GuideLayer:
    """One vector layer."""

    name: str
    role: str
    """One of `LAYER_ROLES`."""
    records: Callable[[], Iterable[Record]]
    """Called on the job's thread: once, or more often for touch-ups."""
    guessed: bool = False
    """If so, a feature's own tags may give it another role."""
    labelled: bool = True
    """Whether its names may become labels."""


@dataclass(frozen=True)
class Guides:
    """All of a source's guides. `geotransform` is the source's, in GDAL's order."""

    geotransform: Sequence[float]
    layers: Sequence[GuideLayer] = ()
    heights: HeightReader | None = None
    notices: Sequence[str] = ()
    """Sentences on layers that were left out."""
