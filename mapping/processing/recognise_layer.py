"""`geotoon:recognise`."""

from __future__ import annotations

from functools import partial

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFileDestination,
)

from ...stylize.styles import Style
from ...stylize.styles.ink import RECOGNISERS
from ..i18n import tr
from .algorithm import Parameters, project_of
from .layer import StylizeLayer


class RecogniseLayer(StylizeLayer):
    """The land cover of one raster. It reads the raster just as `stylizelayer` does."""

    def name(self) -> str:
        return "recognise"

    def displayName(self) -> str:
        return tr("Recognise land cover")

    def shortHelpString(self) -> str:
        return tr(
            "Finds buildings, paving, water, trees, grass, crops and bare ground in imagery that "
            "looks straight down, with pixels of 5 cm to 1.5 m.\n"
            "A <b>.tif</b> holds the classes, numbered from 1 in that order. A <b>.gpkg</b> holds "
            "the editable layers buildings, roads, water, trees and ground.\n"
            "<b>Quick</b> works offline. <b>Fine</b> needs the engine, from Raster > GeoToon > "
            "Engine set-up."
        )

    def add_common_parameters(self) -> None:
        choice = QgsProcessingParameterEnum(
            "RECOGNISER", tr("Recogniser"), RECOGNISERS, defaultValue=0
        )
        self.addParameter(choice)
        self.add_permissions()
        formats = "GeoTIFF (*.tif);;GeoPackage (*.gpkg)"
        self.addParameter(
            QgsProcessingParameterFileDestination("OUTPUT", tr("Land cover"), formats)
        )

    def style(self, parameters: Parameters, context: QgsProcessingContext) -> Style:
        from ...stylize.engines.registry import check_libraries

        check_libraries("illustrator")
        from ...stylize.pipeline.land_cover import recognition_style

        return recognition_style(
            RECOGNISERS[self.parameterAsEnum(parameters, "RECOGNISER", context)]
        )

    def processAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        output = self.output_file(parameters, context)
        overwrite = self.parameterAsBoolean(parameters, "OVERWRITE", context)
        with self.running(feedback) as report:
            from ...stylize.pipeline.job import Job
            from ...stylize.pipeline.land_cover import VECTOR_SUFFIX, run_recognition
            from ...stylize.pipeline.scene_features import LAYERS
            from ..install.host import open_engine, request_for
            from ..jobs.memory import bounded_memory
            from ..results.cover_output import write_classes, write_layers

            recipe = self._source.recipe
            job = Job(request_for(recipe.style), output, overwrite)
            writers = partial(write_classes, recipe.frame), partial(write_layers, recipe.frame)
            with bounded_memory():
                path = run_recognition(
                    job, self._source, open_engine, *writers, report, feedback.pushWarning
                )
        sources = {path.stem: str(path)}
        if path.suffix.lower() == VECTOR_SUFFIX:
            sources = {name: f"{path}|layername={name}" for name in LAYERS}
        for name, source in sources.items():
            context.addLayerToLoadOnCompletion(
                source, context.LayerDetails(name, project_of(context), "OUTPUT")
            )
        return {"OUTPUT": str(path)}
