"""What the algorithms share: the style, the output, and running the job."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
    QgsProject,
)

from ...stylize.errors import (
    ModelError,
    OutputError,
    SourceError,
    StyleError,
)
from ...stylize.progress import Report
from ...stylize.styles import DEFAULT_STYLE, Style, builtin_styles, load_style
from ..i18n import tr
from .feedback import as_processing_fault, reporting_to, tell_outcome

if TYPE_CHECKING:
    from ..render.recipe import Recipe

Parameters = dict[str, Any]

STYLE_WIDGET = f"{__name__.rsplit('.', 3)[0]}.ui.processing_style_box.StyleBox"
"""Processing imports it when a dialog opens."""


class Algorithm(QgsProcessingAlgorithm):
    """Has a style, and the permissions that drawing with it may need."""

    def createInstance(self) -> Algorithm:
        return type(self)()

    def tags(self) -> list[str]:
        return tr("cartoon,comic,stylize,diffusion,imagery").split(",")

    def add_style_parameters(self, *own: QgsProcessingParameterDefinition) -> None:
        """The algorithm's `own` choices of how to draw come after the style's name."""
        changes = QgsProcessingParameterString(
            "SETTINGS", tr("Changes to the style"), optional=True
        )
        changes.setFlags(changes.flags() | QgsProcessingParameterDefinition.Flag.FlagAdvanced)
        style = QgsProcessingParameterString("STYLE", tr("Style (a name or a file)"), DEFAULT_STYLE)
        style.setMetadata({"widget_wrapper": {"class": STYLE_WIDGET}})
        for parameter in (
            style,
            *own,
            changes,
            QgsProcessingParameterRasterLayer("LIKE", tr("Cartoon to match"), optional=True),
        ):
            self.addParameter(parameter)
        self.add_permissions()

    def add_permissions(self) -> None:
        consent = tr("Download the style's models, and accept their licences")
        self.addParameter(QgsProcessingParameterBoolean("DOWNLOAD_MODELS", consent, False))
        self.addParameter(
            QgsProcessingParameterBoolean("OVERWRITE", tr("Replace an existing file"), False)
        )

    def style_help(self) -> str:
        return tr(
            "<b>Style</b> is one of {}, the name of a style that you saved, or the path of a style "
            "file. Diffusion styles need the engine, from Raster > GeoToon > Engine set-up.\n"
            '<b>Changes to the style</b> is JSON, such as {{"outline": 0.8}}.\n'
            "A run that was stopped continues where it left off."
        ).format(", ".join(builtin_styles()))

    def style(self, parameters: Parameters, context: QgsProcessingContext) -> Style:
        from ..library import library

        name = self.parameterAsString(parameters, "STYLE", context).strip()
        named = (style for style in library().values() if style.name == name)
        style = next(named, None) or load_style(name)
        try:
            return style.but(
                **json.loads(self.parameterAsString(parameters, "SETTINGS", context) or "{}")
            )
        except (ValueError, TypeError) as error:
            raise StyleError(tr("The changes to the style must be a JSON object.")) from error

    def agreed_style(self, parameters: Parameters, context: QgsProcessingContext) -> Style:
        """The style, if its models may be downloaded."""
        style = self.style(parameters, context)
        if not self.parameterAsBoolean(parameters, "DOWNLOAD_MODELS", context):
            _check_consent(style)
        return style

    def output_file(self, parameters: Parameters, context: QgsProcessingContext) -> Path:
        return Path(self.parameterAsFileOutput(parameters, "OUTPUT", context)).absolute()

    def listed_layers(
        self, parameters: Parameters, name: str, context: QgsProcessingContext
    ) -> list[QgsMapLayer]:
        """The layers of a parameter. QGIS alone would leave out those that it cannot open."""
        layers, asked = self.parameterAsLayerList(parameters, name, context), parameters.get(name)
        if len(layers) < sum(map(bool, asked if isinstance(asked, list) else [asked])):
            raise SourceError(tr("One of the layers in {} cannot be opened.").format(name))
        return layers

    def like(self, parameters: Parameters, context: QgsProcessingContext) -> str:
        """The measurements of the cartoon to match, if there is one."""
        from ..results.result_layers import measurements_of

        if not parameters.get("LIKE"):
            return ""
        return measurements_of(self.parameterAsRasterLayer(parameters, "LIKE", context))


class StylizeAlgorithm(Algorithm):
    """Subclasses declare their inputs and turn them into a recipe."""

    def initAlgorithm(self, configuration: Parameters | None = None) -> None:
        for parameter in self.inputs():
            self.addParameter(parameter)
        self.add_common_parameters()

    def inputs(self) -> list[QgsProcessingParameterDefinition]:
        """The parameters that `recipe` reads."""
        raise NotImplementedError

    def recipe(
        self, style: Style, parameters: Parameters, context: QgsProcessingContext
    ) -> tuple[Recipe, list[QgsMapLayer]]:
        """The recipe and its layers, which need not be in the project."""
        raise NotImplementedError

    def add_common_parameters(self) -> None:
        self.add_style_parameters(
            QgsProcessingParameterNumber(
                "PIXEL_SIZE",
                tr("Pixel size in map units (0 for automatic)"),
                QgsProcessingParameterNumber.Type.Double,
                defaultValue=0,
                minValue=0,
            )
        )
        self.addParameter(QgsProcessingParameterRasterDestination("OUTPUT", tr("Cartoon")))

    def common_help(self) -> str:
        return self.style_help() + " " + tr("The result is an RGBA GeoTIFF.")

    def prepareAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        from ..render.map_source import MapSource

        with as_processing_fault():
            style = self.agreed_style(parameters, context)
            recipe, layers = self.recipe(style, parameters, context)
            recipe = replace(recipe, like=self.like(parameters, context))
            spares = {layer.id(): layer for layer in layers}
            self._source = MapSource(recipe, project_of(context), spares)
            # A script may keep the main thread busy until the algorithm ends.
            self._source.copies.finish()
        return True

    def processAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        output = self.parameterAsOutputLayer(parameters, "OUTPUT", context)
        overwrite = self.parameterAsBoolean(parameters, "OVERWRITE", context)
        recipe, has_labels = self._source.recipe, bool(self._source.copies.labelled)
        with self.running(feedback) as report:
            from ..jobs.job_queue import draw_map

            if Path(output).suffix.lower() not in (".tif", ".tiff"):
                raise OutputError(tr("The result is a GeoTIFF, so its name must end in .tif."))
            result = draw_map(self._source, Path(output).absolute(), report, overwrite)
        tell_outcome(feedback, result.notices, result.summary())
        if context.willLoadLayerOnCompletion(output):
            loads = context.layersToLoadOnCompletion()
            loads[str(result.path)] = loads.pop(output)
            loads[str(result.path)].setPostProcessor(ResultLayerSetUp(recipe, has_labels))
            context.setLayersToLoadOnCompletion(loads)
        return {"OUTPUT": str(result.path)}

    @contextmanager
    def running(self, feedback: QgsProcessingFeedback) -> Iterator[Report]:
        """As `reporting_to`, and then let go of the layers."""
        try:
            with reporting_to(feedback, self._source.cancel) as report:
                yield report
        finally:
            # QGIS keeps algorithms and their errors for long, and these layers hold files open.
            del self._source


class ResultLayerSetUp(QgsProcessingLayerPostProcessorInterface):
    """Gives a loaded result its recipe."""

    def __init__(self, recipe: Recipe, has_labels: bool) -> None:
        super().__init__()
        self._recipe, self._has_labels = recipe, has_labels
        _post_processors.append(self)

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        from ..results.result_layers import set_up_result_layer

        set_up_result_layer(layer, self._recipe, self._has_labels)


# QGIS calls a post-processor later, but holds no reference to its Python half.
_post_processors: list[ResultLayerSetUp] = []


def _check_consent(style: Style) -> None:
    from ..install import engine_python
    from ..install.steps import models_to_agree

    # Without the engine nothing is downloaded, and the job says how to get it.
    if engine_python() and (models := models_to_agree(style)):
        names = (f"{model.path} ({model.licence or tr('licence unknown')})" for model in models)
        text = tr(
            "This style needs models from huggingface.co: {}. Agree to them by choosing the "
            "style in the GeoToon panel, or set DOWNLOAD_MODELS."
        )
        raise ModelError(text.format(", ".join(names)))


def project_of(context: QgsProcessingContext) -> QgsProject:
    """`qgis_process` may run without a project."""
    return context.project() or QgsProject.instance()
