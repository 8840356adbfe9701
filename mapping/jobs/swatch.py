"""A small piece of a job, on which styles are tried."""

from __future__ import annotations

import time
from dataclasses import dataclass, field, replace

import numpy as np
from qgis.core import QgsGeometry, QgsProject
from qgis.PyQt.QtGui import QImage

from ...stylize.analysis.measurements import Measurements
from ...stylize.guides.guide_layers import Guides
from ...stylize.pipeline.loop import Drawing, draw_in_memory
from ...stylize.pipeline.source import ArraySource, Mosaic
from ...stylize.pipeline.survey import survey
from ...stylize.progress import Report
from ...stylize.raster.grid import Window
from ...stylize.raster.ground import Ground
from ...stylize.raster.pixels import Pixels
from ...stylize.styles import IllustratorStyle, Style
from ...stylize.styles.base import BOLDNESS
from ..install.host import open_engine, request_for
from ..render.area import Shape
from ..render.frame import Frame
from ..render.guidance import Guidance
from ..render.images import to_image
from ..render.map_source import MapSource
from ..render.recipe import Recipe
from .estimate import learn_speed
from .held_guides import cropped, held
from .varied_window import most_varied_window

SIDE = 512
FOCUS = 256, 128
"""The size of the part in its middle that is chosen for what it shows."""

CONTEXT = 2048
"""Tone is measured over this much of the job, so that a swatch is graded as the job will be."""


class Sampler:
    """Made on the main thread, of the part of a job that is nearest to the middle of the view."""

    def __init__(self, recipe: Recipe, view: Frame, project: QgsProject) -> None:
        # A print's pixels are so small that a preview at their size would show a single house.
        self._reduction = reduction = recipe.least_boldness
        frame = replace(recipe.frame, pixel_size=recipe.frame.pixel_size * reduction)
        frame = frame.covering(recipe.frame.outline()) if reduction > 1 else recipe.frame
        recipe = replace(recipe, dpi=recipe.dpi / reduction, least_boldness=1.0)
        seen = Shape(view.outline(), view.crs).to(frame.crs, project).geometry.centroid()
        if recipe.mask and not (polygon := QgsGeometry.fromWkt(recipe.mask)).contains(seen):
            seen = polygon.pointOnSurface()
        x, y = frame.to_pixel(*seen.asPoint())
        window = _around(x, y, CONTEXT, CONTEXT, frame.width, frame.height)
        recipe = replace(recipe, frame=frame.crop(window), labels=False)
        self._guidance = recipe.guidance or Guidance()
        # Some styles take the guides, and the others get those layers as QGIS draws them.
        guided = [replace(recipe, style=IllustratorStyle())] if self._guidance.roles else []
        self._sources = [MapSource(one, project) for one in (recipe.as_shown, *guided)]

    def capture(self, report: Report) -> Swatch:
        """Render the job's most varied part. Call it on any thread."""
        swatches, window = [], None
        for source in self._sources:
            mosaic, whole = Mosaic.of(source), Window(0, 0, source.width, source.height)
            measured = survey(source, mosaic, report)
            if window is None:
                x, y, width, height = most_varied_window(mosaic.read(whole), *FOCUS)
                window = _around(x + width / 2, y + height / 2, SIDE, SIDE, *whole[2:])
                focus = x + width / 2 - window.x, y + height / 2 - window.y
            ground, guides = source.ground.moved(*window[:2]), source.guides_around(window)
            swatch = Swatch(mosaic.read(window), measured, ground, focus, guides and held(guides))
            swatches.append(replace(swatch, reduction=self._reduction))
        return replace(swatches[0], guidance=self._guidance, guided=swatches[-1])

    def cancel(self) -> None:
        for source in self._sources:
            source.cancel()


@dataclass(frozen=True, eq=False)
class Swatch:
    """Rendered pixels, with the tone of their surroundings."""

    pixels: Pixels
    measured: Measurements
    ground: Ground
    focus: tuple[float, float] | None = None
    """The column and row that are most worth showing, if not those of the middle."""
    guides: Guides | None = None
    reduction: float = 1.0
    """How many of the job's pixels span one of these."""
    guidance: Guidance = field(default_factory=Guidance)
    guided: Swatch | None = None
    """The same place for the styles that `guidance` applies to."""

    def same_as(self, other: Swatch | None) -> bool:
        if other is None or not np.array_equal(self.pixels, other.pixels):
            return False
        return self._facts() == other._facts()

    def middle(self, width: int, height: int, margin: int = 48) -> Swatch:
        """A smaller swatch about the focus, with a margin that keeps its own edges out of sight."""
        rows, columns = self.pixels.shape[:2]
        size = width + 2 * margin, height + 2 * margin
        x, y = self.focus or (columns / 2, rows / 2)
        window = _around(x, y, *size, columns, rows)
        return replace(
            self,
            pixels=self.pixels[window.within(Window(0, 0, columns, rows))],
            ground=self.ground.moved(window.x, window.y),
            focus=None,
            guides=self.guides and cropped(self.guides, window, self.measured.metres),
            guided=self.guided and self.guided.middle(width, height, margin),
        )

    def draw(self, style: Style, report: Report) -> QImage:
        if self.guided is not None and self.guidance.applies_to(style):
            return replace(self.guided, guidance=self.guidance).draw(style, report)
        source = ArraySource(self.pixels)
        source.aspect, source.ground = self.measured.aspect, self.ground
        source.guides = self.guides
        source.has_imagery = self.guides is None or self.guidance.has_imagery
        if style.boldness != "auto":
            style = style.but(boldness=max(float(style.boldness) / self.reduction, BOLDNESS[0]))
        drawing = Drawing(source, request_for(style), open_engine, report, self.measured)
        started = time.perf_counter()
        cartoon = draw_in_memory(drawing)
        seconds = time.perf_counter() - started
        # A scene is remembered from one preview to the next, which a job cannot count on.
        if not drawing.understanding:
            learn_speed(drawing.style, seconds, source.width * source.height)
        return to_image(cartoon)

    def _facts(self) -> object:
        layers = self.guided.guides.layers if self.guided and self.guided.guides else ()
        return self.guidance, self.reduction, [list(layer.records()) for layer in layers]


def _around(x: float, y: float, width: int, height: int, columns: int, rows: int) -> Window:
    """A window centred on a point, moved and cut to lie inside a picture."""
    width, height = min(width, columns), min(height, rows)
    left = min(max(round(x - width / 2), 0), columns - width)
    top = min(max(round(y - height / 2), 0), rows - height)
    return Window(left, top, width, height)
