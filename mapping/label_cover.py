"""Keeps QGIS's live labels from printing over those that a cartoon already has."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import QgsMapLayer

HAS_LABELS = "geotoon/has_labels"
ABOVE_LABELS = "rendering/renderAboveLabels"


def cover_live_labels(layers: Sequence[QgsMapLayer]) -> None:
    """Given the visible layers, topmost first, draw the labelled cartoons above QGIS's labels.

    That puts them above all other layers too, so it is done only to those that are on top.
    """
    on_top = True
    for layer in layers:
        labelled = _is_set(layer, HAS_LABELS)
        on_top = on_top and labelled
        if labelled and _is_set(layer, ABOVE_LABELS) != on_top:
            layer.setCustomProperty(ABOVE_LABELS, on_top)
            layer.triggerRepaint()


def _is_set(layer: QgsMapLayer, name: str) -> bool:
    """A saved project may give the value back as text."""
    return layer.customProperty(name) in (True, "true")
