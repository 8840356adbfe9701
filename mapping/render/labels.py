"""Labels, placed once for the whole job, so that none repeats and no tile border cuts one."""

from __future__ import annotations

from qgis.core import QgsMapLayer, QgsVectorLayer, QgsVectorTileLayer
from qgis.PyQt.QtGui import QColor, QPainter

HALO_MILLIMETRES = 0.7


def has_labels(layer: QgsMapLayer) -> bool:
    """Whether a layer draws anything through the labelling engine."""
    if isinstance(layer, QgsVectorLayer):
        return layer.labelsEnabled() or layer.diagramsEnabled()
    return isinstance(layer, QgsVectorTileLayer) and layer.labeling() is not None


def prepare_for_labelling(layer: QgsMapLayer) -> QgsMapLayer:
    """Change a private copy of a layer so that its labels stay legible over ink lines."""
    # Either of these would make QGIS allocate an image as large as the whole job.
    layer.setOpacity(1)
    layer.setBlendMode(QPainter.CompositionMode.CompositionMode_SourceOver)
    labeling = layer.labeling() if isinstance(layer, QgsVectorLayer) else None
    for provider in labeling.subProviders() if labeling else ():
        settings = labeling.settings(provider)  # type: ignore[union-attr]
        text = settings.format()
        halo = text.buffer()
        if not halo.enabled() and not text.background().enabled():
            halo.setEnabled(True)
            halo.setSize(HALO_MILLIMETRES)
            halo.setColor(QColor("white" if text.color().lightness() < 150 else "black"))
            text.setBuffer(halo)
            settings.setFormat(text)
            labeling.setSettings(settings, provider)  # type: ignore[union-attr]
    return layer
