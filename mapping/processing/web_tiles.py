"""`geotoon:tiles`."""

from __future__ import annotations

from dataclasses import replace

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputHtml,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterString,
)

from ...stylize.errors import SourceError
from ..i18n import tr
from .algorithm import Algorithm, Parameters, project_of
from .feedback import as_processing_fault, reporting_to, tell_outcome
from .layer import StylizeLayer
from .map import StylizeMap

ENCODINGS = "png", "webp"


class WebTiles(Algorithm):
    """Takes its input as `stylizelayer` does, or without a layer, as `stylizemap` does."""

    def name(self) -> str:
        return "tiles"

    def displayName(self) -> str:
        return tr("Cartoon web map")

    def shortHelpString(self) -> str:
        return (
            tr(
                "Draws every zoom of a web map afresh, in one set of colours. Give an <b>input "
                "layer</b>, or an <b>extent</b> of the project's map.\n"
                "The result is a folder of tiles with a page, index.html, for any static host. A "
                "name that ends in <b>.pmtiles</b> or <b>.mbtiles</b> gives one file instead.\n"
            )
            + self.style_help()
        )

    def initAlgorithm(self, configuration: Parameters | None = None) -> None:
        for reader in (StylizeLayer(), StylizeMap()):
            for parameter in reader.inputs():
                if self.parameterDefinition(parameter.name()) is None:
                    optional = QgsProcessingParameterDefinition.Flag.FlagOptional
                    parameter.setFlags(parameter.flags() | optional)
                    self.addParameter(parameter)
        text = QgsProcessingParameterString
        self.add_style_parameters(
            text("ZOOMS", tr("Zooms (as in 14-19; empty for automatic)"), optional=True),
            QgsProcessingParameterEnum("FORMAT", tr("Tiles"), ["PNG", "WebP"], defaultValue=0),
            text("TITLE", tr("Title"), optional=True),
            text("CREDIT", tr("Credits, besides those of the layers"), optional=True),
            QgsProcessingParameterBoolean(
                "ORIGINAL", tr("Publish the original too, behind a curtain"), True
            ),
        )
        label = tr("Web map (a folder, a .pmtiles or a .mbtiles)")
        self.addParameter(QgsProcessingParameterFolderDestination("OUTPUT", label))
        self.addOutput(QgsProcessingOutputHtml("PAGE", tr("Page")))
        self.addOutput(QgsProcessingOutputNumber("TILES", tr("Tiles")))

    def prepareAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        from ...stylize.webmap.mercator import parse_zooms
        from ..jobs.web_map_job import WebMapJob, WebOptions

        with as_processing_fault():
            if not (parameters.get("INPUT") or parameters.get("EXTENT")):
                raise SourceError(tr("Give an input layer, or an extent of the map."))
            reader = StylizeLayer() if parameters.get("INPUT") else StylizeMap()
            reader.initAlgorithm()
            style = self.agreed_style(parameters, context)
            recipe, layers = reader.recipe(style, parameters, context)
            options = WebOptions(
                parse_zooms(self.parameterAsString(parameters, "ZOOMS", context)),
                ENCODINGS[self.parameterAsEnum(parameters, "FORMAT", context)],
                self.parameterAsString(parameters, "TITLE", context),
                self.parameterAsString(parameters, "CREDIT", context),
                self.parameterAsBoolean(parameters, "ORIGINAL", context),
            )
            recipe = replace(recipe, like=self.like(parameters, context))
            spares = {layer.id(): layer for layer in layers}
            self._job = WebMapJob(recipe, project_of(context), options, spares)
            # A script may keep the main thread busy until the algorithm ends.
            for source in self._job.sources:
                source.copies.finish()
        return True

    def processAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        from ...stylize.webmap.site import PAGE

        output = self.output_file(parameters, context)
        overwrite = self.parameterAsBoolean(parameters, "OVERWRITE", context)
        try:
            with reporting_to(feedback, self._job.cancel) as report:
                result = self._job.run(output, overwrite, report)
        finally:
            del self._job
        tell_outcome(feedback, result.notices, result.summary())
        page = str(result.path / PAGE) if result.path.is_dir() else ""
        return {"OUTPUT": str(result.path), "PAGE": page, "TILES": result.tiles}
