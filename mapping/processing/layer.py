"""`geotoon:stylizelayer`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import (
    QgsGeometry,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingParameterExtent,
    QgsProcessingParameterRasterLayer,
)

from ...stylize.errors import SourceError
from ...stylize.styles import Style
from ..i18n import tr
from .algorithm import Parameters, StylizeAlgorithm, project_of

if TYPE_CHECKING:
    from ..render.recipe import Recipe


class StylizeLayer(StylizeAlgorithm):
    """One raster, in its own CRS."""

    def name(self) -> str:
        return "stylizelayer"

    def displayName(self) -> str:
        return tr("Cartoon a raster layer")

    def shortHelpString(self) -> str:
        return (
            tr(
                "Draws a raster layer, in its symbology, as a cartoon. By default the "
                "result has the layer's own extent, CRS and pixels.\n"
            )
            + self.common_help()
        )

    def initAlgorithm(self, configuration: Parameters | None = None) -> None:
        self.addParameter(QgsProcessingParameterRasterLayer("INPUT", tr("Input layer")))
        self.addParameter(QgsProcessingParameterExtent("EXTENT", tr("Extent"), optional=True))
        self.add_common_parameters()

    def recipe(
        self, style: Style, parameters: Parameters, context: QgsProcessingContext
    ) -> tuple[Recipe, list[QgsMapLayer]]:
        from ..render.area import Shape, native_grid
        from ..render.recipe import Recipe

        layer = self.parameterAsRasterLayer(parameters, "INPUT", context)
        if layer is None:
            raise SourceError(self.invalidRasterError(parameters, "INPUT"))
        extent = self.parameterAsExtent(parameters, "EXTENT", context, layer.crs())
        extent = extent.intersect(layer.extent()) if parameters.get("EXTENT") else layer.extent()
        shape = Shape(QgsGeometry.fromRect(extent), layer.crs())
        size = self.parameterAsDouble(parameters, "PIXEL_SIZE", context)
        grid = shape.grid(size) if size else native_grid([layer], shape, project_of(context))
        frame = shape.frame_on(grid, project_of(context))
        return Recipe(layer.name(), style, frame, (layer.id(),)), [layer]
