"""A recipe as a web map. QGIS renders each zoom at its own scale, with labels of its own."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsGeometry,
    QgsMapLayer,
    QgsProject,
    QgsRectangle,
)

from ...stylize.errors import SourceError
from ...stylize.pipeline.job import Job
from ...stylize.progress import Report
from ...stylize.webmap.mercator import (
    LAST_LATITUDE,
    LAST_ZOOM,
    Bounds,
    Level,
    native_zoom,
    plan_levels,
)
from ...stylize.webmap.pyramid import WebMap, WebMapResult, draw_web_map
from ..i18n import tr
from ..install.host import open_engine, request_for
from ..render.area import Shape, native_grid
from ..render.frame import Frame, crs_text
from ..render.recipe import Recipe
from ..render.reduced_source import ReducedSource
from .memory import bounded_memory

MERCATOR = "EPSG:3857"
SCREEN_DPI = 96.0


@dataclass(frozen=True)
class WebOptions:
    """What a user may choose. Without `zooms`, the last is as fine as the recipe's own pixels."""

    zooms: range | None = None
    encoding: str = "png"
    title: str = ""
    credit: str = ""
    original: bool = True


class WebMapJob:
    """Made on the main thread, where it copies the layers for every zoom."""

    def __init__(
        self,
        recipe: Recipe,
        project: QgsProject,
        options: WebOptions = WebOptions(),
        spares: Mapping[str, QgsMapLayer] | None = None,
    ) -> None:
        self.recipe, spares = recipe, spares or {}
        area = web_area(recipe, project)
        levels = web_levels(recipe, project, options.zooms)
        layers = [spares.get(name, project.mapLayer(name)) for name in recipe.layers]
        native = LAST_ZOOM
        with suppress(SourceError):
            native = _zoom_of(native_grid(layers, area, project), area, project)
        scale = None if recipe.scale is None else 0.0
        on_web = replace(
            recipe, mask=area.geometry.asWkt(), dpi=SCREEN_DPI, scale=scale, least_boldness=1.0
        )

        def sources(recipe: Recipe) -> dict[Level, ReducedSource]:
            recipes = {level: replace(recipe, frame=_frame(level)) for level in levels}
            return {level: ReducedSource(own, project, spares) for level, own in recipes.items()}

        self._drawn = sources(on_web)
        shown = sources(on_web.as_shown) if options.original and recipe.guided else {}
        self.sources = [*self._drawn.values(), *shown.values()]
        self.plan = WebMap(
            options.title or recipe.title,
            _bounds(area),
            levels,
            native,
            options.encoding,
            options.original,
            options.credit,
            shown,
        )

    def cancel(self) -> None:
        for source in self.sources:
            source.cancel()

    def run(self, output: Path, overwrite: bool, report: Report) -> WebMapResult:
        job = Job(request_for(self.recipe.style), output, overwrite, like=self.recipe.to_match)
        with bounded_memory() as tidy:
            return draw_web_map(
                job,
                self.plan,
                lambda scratch: nullcontext(self._drawn.__getitem__),
                open_engine,
                report,
                lambda window, pixels: tidy(),
            )


def web_area(recipe: Recipe, project: QgsProject) -> Shape:
    """What a recipe covers of Web Mercator."""
    frame = recipe.frame
    if not frame.ground.metres:
        raise SourceError(tr("A web map needs a CRS on the Earth, and this map has none."))
    area = Shape(QgsGeometry.fromWkt(recipe.mask) if recipe.mask else frame.outline(), frame.crs)
    if frame.crs.isGeographic():
        # A pole has no place in Mercator.
        world = QgsGeometry.fromRect(QgsRectangle(-180, -LAST_LATITUDE, 180, LAST_LATITUDE))
        area = Shape(area.geometry.intersection(world), frame.crs)
    return area.to(QgsCoordinateReferenceSystem(MERCATOR), project)


def web_levels(recipe: Recipe, project: QgsProject, zooms: range | None = None) -> list[Level]:
    """The levels of a recipe's web map. An absurd size is refused here, at once."""
    area = web_area(recipe, project)
    return plan_levels(_bounds(area), _zoom_of(recipe.frame, area, project), zooms)


def _zoom_of(grid: Frame, area: Shape, project: QgsProject) -> int:
    stretch = math.sqrt(area.geometry.area() / area.to(grid.crs, project).geometry.area())
    return native_zoom(grid.pixel_size * stretch)


def _bounds(area: Shape) -> Bounds:
    box = area.geometry.boundingBox()
    return Bounds(box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()).on_the_map()


def _frame(level: Level) -> Frame:
    left, size, _, top, _, _ = level.geotransform
    crs = crs_text(QgsCoordinateReferenceSystem(MERCATOR))
    return Frame(crs, left, top, size, *level.window[2:])
