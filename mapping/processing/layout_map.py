"""`geotoon:stylizelayout`."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from qgis.core import (
    QgsLayoutItemMap,
    QgsLayoutItemRegistry,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputMultipleLayers,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterLayout,
    QgsProcessingParameterLayoutItem,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
)

from ...stylize.errors import OutputError, SourceError
from ...stylize.progress import Report
from ..i18n import tr
from .algorithm import Algorithm, Parameters
from .feedback import as_processing_fault, reporting_to, tell_outcome

PDF, GEOTIFF = (".pdf",), (".tif", ".tiff")


class StylizeLayout(Algorithm):
    """A layout's map, on every page of its atlas. The layout itself is not changed."""

    def name(self) -> str:
        return "stylizelayout"

    def displayName(self) -> str:
        return tr("Cartoon a layout's map")

    def shortHelpString(self) -> str:
        return (
            tr(
                "Draws a print layout's map as a cartoon, at its extent, rotation and resolution, "
                "with labels at their printed size. With an atlas, it draws every page in one "
                "look.\n"
                "A <b>.pdf</b> holds the whole sheets. A <b>.tif</b> holds the map alone, with "
                "its place on the ground; those of an atlas are numbered.\n"
            )
            + self.style_help()
        )

    def initAlgorithm(self, configuration: Parameters | None = None) -> None:
        for parameter in (
            QgsProcessingParameterLayout("LAYOUT", tr("Print layout")),
            QgsProcessingParameterLayoutItem(
                "MAP",
                tr("Map (empty for the largest)"),
                None,
                "LAYOUT",
                QgsLayoutItemRegistry.ItemType.LayoutMap,
                True,
            ),
            QgsProcessingParameterMultipleLayers(
                "CRISP",
                tr("Crisp layers"),
                QgsProcessing.SourceType.TypeVectorAnyGeometry,
                optional=True,
            ),
        ):
            self.addParameter(parameter)
        number = partial(
            QgsProcessingParameterNumber,
            type=QgsProcessingParameterNumber.Type.Double,
            defaultValue=0,
            minValue=0,
        )
        self.add_style_parameters(
            number("LINE_WEIGHT", tr("Line weight in millimetres (0 to suit the map's size)")),
            number("DPI", tr("Resolution in dpi (0 for the layout's)"), maxValue=3000),
        )
        formats = "PDF (*.pdf);;GeoTIFF (*.tif)"
        self.addParameter(QgsProcessingParameterFileDestination("OUTPUT", tr("Cartoon"), formats))
        self.addOutput(QgsProcessingOutputMultipleLayers("PAGES", tr("GeoTIFFs of the pages")))

    def prepareAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        from ..layouts.layout_pages import copy_of
        from ..layouts.poster_job import PosterJob, PosterOptions

        with as_processing_fault():
            self._output = self.output_file(parameters, context)
            if self._output.suffix.lower() not in PDF + GEOTIFF:
                raise OutputError(tr("The result's name must end in .pdf or .tif."))
            item = self._map(parameters, context)
            crisp = self.listed_layers(parameters, "CRISP", context)
            options = PosterOptions(
                self.parameterAsDouble(parameters, "LINE_WEIGHT", context),
                self.parameterAsDouble(parameters, "DPI", context),
                tuple(layer.id() for layer in crisp),
                self.like(parameters, context),
                for_layout=self._output.suffix.lower() in PDF,
            )
            self._job = PosterJob(item, self.agreed_style(parameters, context), options)
            self._copy = copy_of(item)
        return True

    def processAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        overwrite = self.parameterAsBoolean(parameters, "OVERWRITE", context)
        job, output, files = self._job, self._output, []
        try:
            with reporting_to(feedback, job.cancel) as report:
                if output.suffix.lower() in PDF:
                    output = self._print(overwrite, report, feedback)
                else:
                    files = [str(page.path) for page in job.save_maps(output, overwrite, report)]
        finally:
            del self._job, self._copy
        tell_outcome(feedback, job.notices, job.summary())
        return {"OUTPUT": files[0] if files else str(output), "PAGES": files}

    def _map(self, parameters: Parameters, context: QgsProcessingContext) -> QgsLayoutItemMap:
        from ..layouts.layout_pages import maps_of

        if (layout := self.parameterAsLayout(parameters, "LAYOUT", context)) is None:
            text = tr('The project has no print layout "{}".')
            raise SourceError(text.format(self.parameterAsString(parameters, "LAYOUT", context)))
        name = self.parameterAsString(parameters, "MAP", context)
        for item in maps_of(layout):
            if name in ("", item.uuid(), item.id(), item.displayName()):
                return item
        raise SourceError(tr('The layout has no map "{}".').format(name))

    def _print(self, overwrite: bool, report: Report, feedback: QgsProcessingFeedback) -> Path:
        from ..layouts.cartoon_in_layout import print_to_pdf
        from ..main_thread import on_main_thread

        job = self._job
        with job.claiming(self._output, [self._output], overwrite) as claim:
            pages = job.draw(claim, report)
            work = partial(print_to_pdf, *self._copy, pages, job.dpi, claim.draft, feedback)
            on_main_thread(work, job.cancelled)
            return claim.publish()
