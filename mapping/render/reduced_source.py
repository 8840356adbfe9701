"""A map whose photos may be shown far smaller than they are."""

from __future__ import annotations

from qgis.core import QgsMapLayer

from .map_source import MapSource
from .photo_resampling import reduce_smoothly


class ReducedSource(MapSource):
    """For web maps and posters, whose photos are averaged down."""

    def layers(self) -> list[QgsMapLayer]:
        view, layers = self.recipe.frame.aim(self._renderer.settings), super().layers()
        for layer in self.copies.drawn:
            reduce_smoothly(layer, view)
        return layers
