"""A small piece of a job, on which styles are tried."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace

import numpy as np
from qgis.core import QgsGeometry, QgsProject
from qgis.PyQt.QtGui import QImage

from ...stylize.analysis.measurements import Measurements
from ...stylize.pipeline.loop import Drawing, draw_in_memory
from ...stylize.pipeline.source import ArraySource, Mosaic
from ...stylize.pipeline.survey import survey
from ...stylize.progress import Report
from ...stylize.raster.grid import Window
from ...stylize.raster.ground import Ground
from ...stylize.raster.pixels import Pixels
from ...stylize.styles import Style
from ..install.host import open_engine, request_for
from ..render.area import Shape
from ..render.frame import Frame
from ..render.images import to_image
from ..render.map_source import MapSource
from ..render.recipe import Recipe
from .estimate import learn_speed

SIDE = 512
CONTEXT = 2048
"""Tone is measured over this much of the job, so that a swatch is graded as the job will be."""


def swatch_source(recipe: Recipe, view: Frame, project: QgsProject) -> MapSource:
    """The part of a job that is nearest to the middle of the view."""
    frame = recipe.frame
    seen = Shape(view.outline(), view.crs).to(frame.crs, project).geometry.centroid()
    if recipe.mask and not (polygon := QgsGeometry.fromWkt(recipe.mask)).contains(seen):
        seen = polygon.pointOnSurface()
    window = _around(*frame.to_pixel(*seen.asPoint()), CONTEXT, CONTEXT, frame.width, frame.height)
    return MapSource(replace(recipe, frame=frame.crop(window), labels=False), project)


@dataclass(frozen=True, eq=False)
class Swatch:
    """Rendered pixels, with the tone of their surroundings."""

    pixels: Pixels
    measured: Measurements
    ground: Ground

    @classmethod
    def capture(cls, source: MapSource, report: Report) -> Swatch:
        mosaic, (width, height) = Mosaic.of(source), (source.width, source.height)
        measured = survey(source, mosaic, report)
        middle = _around(width / 2, height / 2, SIDE, SIDE, width, height)
        return cls(mosaic.read(middle), measured, source.ground.moved(middle.x, middle.y))

    def same_as(self, other: Swatch | None) -> bool:
        return other is not None and np.array_equal(self.pixels, other.pixels)

    def middle(self, width: int, height: int, margin: int = 48) -> Swatch:
        """A smaller swatch, with a margin that keeps its own edges out of sight."""
        rows, columns = self.pixels.shape[:2]
        size = width + 2 * margin, height + 2 * margin
        window = _around(columns / 2, rows / 2, *size, columns, rows)
        pixels = self.pixels[window.within(Window(0, 0, columns, rows))]
        return Swatch(pixels, self.measured, self.ground.moved(window.x, window.y))

    def draw(self, style: Style, report: Report) -> QImage:
        source = ArraySource(self.pixels)
        source.aspect, source.ground = self.measured.aspect, self.ground
        drawing = Drawing(source, request_for(style), open_engine, report, self.measured)
        started = time.perf_counter()
        cartoon = draw_in_memory(drawing)
        seconds = time.perf_counter() - started
        # A scene is remembered from one preview to the next, which a job cannot count on.
        if not drawing.understanding:
            learn_speed(drawing.style, seconds, source.width * source.height)
        return to_image(cartoon)


def _around(x: float, y: float, width: int, height: int, columns: int, rows: int) -> Window:
    """A window centred on a point, moved and cut to lie inside a picture."""
    width, height = min(width, columns), min(height, rows)
    left = min(max(round(x - width / 2), 0), columns - width)
    top = min(max(round(y - height / 2), 0), rows - height)
    return Window(left, top, width, height)
