"""`geotoon:stylizemap`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import (
    QgsGeometry,
    QgsMapLayer,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterExtent,
    QgsProcessingParameterMapTheme,
    QgsProcessingParameterMultipleLayers,
)

from ...stylize.styles import Style
from ..i18n import tr
from .algorithm import Parameters, StylizeAlgorithm, project_of

if TYPE_CHECKING:
    from ..render.recipe import Recipe

AUTOMATIC_SIDE = 2048


class StylizeMap(StylizeAlgorithm):
    """The project's map, in the project's CRS."""

    def name(self) -> str:
        return "stylizemap"

    def displayName(self) -> str:
        return tr("Cartoon the map")

    def shortHelpString(self) -> str:
        return (
            tr(
                "Draws an extent of the map as a cartoon: the visible layers, a map theme, or the "
                "layers that you list, topmost first. Labels and <b>crisp layers</b> are drawn "
                "unchanged on top. The automatic pixel size makes the longer side {} pixels.\n"
            ).format(AUTOMATIC_SIDE)
            + self.common_help()
        )

    def inputs(self) -> list[QgsProcessingParameterDefinition]:
        kinds = QgsProcessing.SourceType
        return [
            QgsProcessingParameterExtent("EXTENT", tr("Extent")),
            QgsProcessingParameterMapTheme("MAP_THEME", tr("Map theme"), optional=True),
            QgsProcessingParameterMultipleLayers(
                "LAYERS", tr("Layers"), kinds.TypeMapLayer, optional=True
            ),
            QgsProcessingParameterMultipleLayers(
                "CRISP", tr("Crisp layers"), kinds.TypeVectorAnyGeometry, optional=True
            ),
            QgsProcessingParameterBoolean("LABELS", tr("Draw labels"), True),
        ]

    def recipe(
        self, style: Style, parameters: Parameters, context: QgsProcessingContext
    ) -> tuple[Recipe, list[QgsMapLayer]]:
        from ..jobs.plan import drawable
        from ..render.area import Shape
        from ..render.guides.assignment import hidden_heights, with_roles
        from ..render.recipe import Recipe
        from ..touch_up.recipes import with_corrections

        project = project_of(context)
        theme = self.parameterAsString(parameters, "MAP_THEME", context)
        layers, heights = self.listed_layers(parameters, "LAYERS", context), []
        if not layers:
            tree = project.layerTreeRoot()
            ticked = set(tree.checkedLayers())
            layers = drawable([one for one in tree.layerOrder() if one in ticked], theme, project)
            heights = hidden_heights(layers, project)
        crisp = self.listed_layers(parameters, "CRISP", context)
        layers = [layer for layer in crisp if layer not in layers] + layers

        given = self.parameterAsExtentCrs(parameters, "EXTENT", context)
        crs = next((c for c in (project.crs(), given) if c.isValid()), layers[0].crs())
        extent = self.parameterAsExtent(parameters, "EXTENT", context, crs)
        shape = Shape(QgsGeometry.fromRect(extent), crs)
        size = self.parameterAsDouble(parameters, "PIXEL_SIZE", context)
        grid = shape.grid(size or max(extent.width(), extent.height()) / AUTOMATIC_SIDE)
        recipe = Recipe(
            project.baseName() or tr("Map"),
            style,
            shape.frame_on(grid, project),
            tuple(layer.id() for layer in layers),
            crisp=tuple(layer.id() for layer in crisp),
            labels=self.parameterAsBoolean(parameters, "LABELS", context),
            theme=theme,
            background=project.backgroundColor().name(),
        )
        return with_corrections(with_roles(recipe, layers + heights, project), project), layers
