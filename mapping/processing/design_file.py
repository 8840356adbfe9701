"""`geotoon:designfile`."""

from __future__ import annotations

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingParameterFileDestination,
)

from ..i18n import tr
from .algorithm import Parameters, project_of
from .feedback import tell_outcome
from .map import AUTOMATIC_SIDE, StylizeMap


class DesignFile(StylizeMap):
    """The project's map as SVG or PDF, which a raster's destination would refuse."""

    def name(self) -> str:
        return "designfile"

    def displayName(self) -> str:
        return tr("Save the map as a designer's file")

    def tags(self) -> list[str]:
        return [*super().tags(), "svg", "pdf", "inkscape", "illustrator"]

    def shortHelpString(self) -> str:
        return tr(
            "Draws an extent of the map as an SVG or PDF file, with named layers of shapes. Labels "
            "stay text, and each <b>crisp layer</b> is a layer of its own. The automatic pixel "
            "size makes the longer side {} pixels, and larger pixels give fewer shapes.\n"
            "<b>Style</b> is a name or a style file. Diffusion and baked styles draw pixels, and "
            "cannot be saved this way."
        ).format(AUTOMATIC_SIDE)

    def initAlgorithm(self, configuration: Parameters | None = None) -> None:
        super().initAlgorithm(configuration)
        self.removeParameter("OUTPUT")
        kinds = "SVG (*.svg);;PDF (*.pdf)"
        self.addParameter(QgsProcessingParameterFileDestination("OUTPUT", tr("File"), kinds))

    def prepareAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        from ..jobs.map_design import VectorRenderer

        super().prepareAlgorithm(parameters, context, feedback)
        self._vectors = VectorRenderer(self._source.recipe, project_of(context))
        return True

    def processAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        from ..jobs.map_design import save_design

        output = self.output_file(parameters, context)
        overwrite = self.parameterAsBoolean(parameters, "OVERWRITE", context)
        with self.running(feedback) as report:
            result = save_design(self._source, self._vectors, output, overwrite, report)
        tell_outcome(feedback, result.notices, result.summary())
        return {"OUTPUT": str(result.path)}
