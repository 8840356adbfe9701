"""Saves a map as a designer's file. QGIS's labels stay text, and its crisp layers stay shapes."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import Qgis, QgsMapLayer, QgsProject
from qgis.PyQt.QtGui import QPicture

from ...stylize.design.design_job import run_design
from ...stylize.pipeline.job import Job, Result
from ...stylize.progress import Report
from ...stylize.raster.canvas import Canvas
from ..i18n import tr
from ..install.host import open_engine, request_for
from ..render.frame import Frame
from ..render.map_source import MapSource
from ..render.recipe import Recipe
from ..render.renderer import Renderer

if TYPE_CHECKING:
    from ...stylize.design.document import Group


class VectorRenderer(Renderer):
    """Records what lies over a cartoon. Like any renderer, it is made on the main thread."""

    def __init__(self, recipe: Recipe, project: QgsProject) -> None:
        super().__init__(recipe, project)
        self.settings.setTextRenderFormat(Qgis.TextRenderFormat.AlwaysText)

    def record(self, layer: QgsMapLayer, frame: Frame) -> QPicture:
        """The symbols of one layer on a whole frame."""
        settings = self._settings_for(frame, as_tile=False)
        settings.setLayers([layer])
        settings.setFlag(Qgis.MapSettingsFlag.ForceVectorOutput, True)
        return self._render_whole(settings, QPicture)


def save_design(
    source: MapSource, vectors: VectorRenderer, output: Path, overwrite: bool, report: Report
) -> Result:
    """Run the job from a map to an SVG or a PDF file."""
    recipe = source.recipe

    def overlays(canvas: Canvas) -> Iterator[Group]:
        # Late, as they need Matplotlib, whose absence the job reports first.
        from ...stylize.design.document import Group
        from ..render.vector_recording import design_parts

        for layer in reversed(source.copies.crisp):
            report("Tracing", 1.0)
            picture = vectors.record(layer, recipe.frame)
            yield Group(layer.name() or tr("Layer"), design_parts(picture, canvas))
        if source.copies.labelled:
            picture = vectors.record_labels(list(source.copies.labelled), recipe.frame)
            yield Group("", design_parts(picture, canvas))

    job = Job(request_for(recipe.style), output, overwrite, like=recipe.to_match)
    return run_design(job, source, open_engine, report, overlays)
