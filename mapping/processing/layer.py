"""`geotoon:stylizelayer`."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import (
    QgsGeometry,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterExtent,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)

from ...stylize.errors import SourceError
from ...stylize.styles import Style
from ..i18n import tr
from .algorithm import Parameters, StylizeAlgorithm, project_of
from .guide_parameters import guide_parameters, guides_help, with_guides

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
                "result has the layer's own extent, CRS and pixels. A file that is not in the "
                "project, or a layer with <b>Bands</b>, gets a stretch of its own.\n"
            )
            + guides_help()
            + self.common_help()
        )

    def inputs(self) -> list[QgsProcessingParameterDefinition]:
        text = partial(QgsProcessingParameterString, optional=True)
        return [
            QgsProcessingParameterRasterLayer("INPUT", tr("Input layer")),
            QgsProcessingParameterExtent("EXTENT", tr("Extent"), optional=True),
            text("BANDS", tr("Bands (one, or red, green and blue, as in 3,2,1)")),
            text("NODATA", tr("Nodata (a value, or none)")),
            *guide_parameters(),
        ]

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
        size = parameters.get("PIXEL_SIZE") and self.parameterAsDouble(
            parameters, "PIXEL_SIZE", context
        )
        grid = shape.grid(size) if size else native_grid([layer], shape, project_of(context))
        frame = shape.frame_on(grid, project_of(context))
        bands = self.parameterAsString(parameters, "BANDS", context).replace(",", " ").split()
        if not all(band.isdecimal() for band in bands):
            raise SourceError(tr("Give the bands as numbers, as in 3,2,1."))
        # QGIS's own first look at a file takes bands 1 to 3, and lets cloud decide the stretch.
        opened_here = context.temporaryLayerStore().mapLayer(layer.id()) is not None
        recipe = Recipe(
            layer.name(),
            style,
            frame,
            (layer.id(),),
            scale=None,
            bands=tuple(map(int, bands)),
            bare_file=opened_here and not Path(layer.styleURI()).is_file(),
            nodata=self.parameterAsString(parameters, "NODATA", context).strip(),
        )
        return with_guides(self, recipe, layer, parameters, context)
