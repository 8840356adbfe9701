"""Touch-ups as records: their order, and the tag that says which of them a result shows."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterable

from .guide_layers import GuideLayer, Guides, Record
from .roles import CORRECTIONS

TAG = "GEOTOON_CORRECTIONS"

MEANING = "role", "colour", "name", "highlight"
STEP = "step"
"""Numbers the touch-ups as they were made. Neither a file nor QGIS's edits keep their order."""


def records_in_order(layer: GuideLayer) -> Iterable[Record]:
    """A layer's records. Touch-ups come by their steps, and those with none last."""
    return sorted(layer.records(), key=_step) if layer.role == CORRECTIONS else layer.records()


def corrections_in(guides: Guides | None) -> list[Record]:
    """Of two that overlap, the later wins."""
    layers = [layer for layer in guides.layers if layer.role == CORRECTIONS] if guides else []
    return [record for layer in layers for record in records_in_order(layer)]


def checksum(record: Record) -> str:
    """Changes with a touch-up's shape and meaning."""
    shape, attributes = record
    # A file may give 1 for True, and NULL for an empty text.
    values = (attributes.get(key) or "" for key in MEANING)
    meaning = "\n".join("1" if value == 1 else str(value) for value in values)
    return f"{zlib.crc32(shape + meaning.encode(errors='replace')):08x}"


def corrections_tag(records: Iterable[Record]) -> str:
    """The value of `TAG` for a result that shows these."""
    return " ".join(map(checksum, records))


def _step(record: Record) -> float:
    step = record[1].get(STEP)
    return step if isinstance(step, (int, float)) and not math.isnan(step) else math.inf
