"""A cartoon of the project while it is touched up: what is kept between clicks."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from qgis.core import QgsGeometry, QgsMapLayer, QgsPointXY, QgsProject

from ...stylize.analysis.recognisers.models import SAM
from ...stylize.engines.contract import EngineRequest
from ...stylize.errors import SourceError, StyleError
from ...stylize.guides.guide_layers import Record
from ...stylize.guides.roles import Role
from ...stylize.pipeline.destination import Destination, saving
from ...stylize.progress import Report
from ...stylize.raster.canvas import Canvas
from ...stylize.raster.grid import Window
from ...stylize.styles import InkStyle
from ...stylize.touch_up.picking import Finder, View, pick
from ...stylize.touch_up.retoucher import Retoucher
from ...stylize.touch_up.sam_shapes import ask_sam
from ...stylize.touch_up.tiff_blocks import TiffBlocks, UnknownLayoutError
from .. import settings
from ..i18n import tr
from ..install.home import engine_python
from ..install.host import open_engine, request_for
from ..install.steps import AGREED
from ..render.map_source import MapSource
from ..render.recipe import Recipe
from ..results.result_layers import point_at, recipe_of
from .recipes import without_corrections

WARM_SIDE = 2048
"""So many of the pixels in view are recognised before any click asks for them."""

MOST_WASTE = 0.05
"""The share of a file that replaced blocks may take."""


class Shapes(NamedTuple):
    """A `Pick`, in the cartoon's CRS."""

    shapes: list[QgsGeometry]
    best: int
    is_trees: bool


def has_sam() -> bool:
    """Whether the fine recogniser is set up on this computer."""
    return engine_python() is not None and SAM.path in AGREED.get()


def recipe_to_touch_up(cartoon: QgsMapLayer) -> Recipe:
    """A cartoon's recipe. Refuses one whose style or place allows no touch-ups."""
    if (recipe := recipe_of(cartoon)) is None:
        raise SourceError(tr("This cartoon was made outside this project, so it has no recipe."))
    if not isinstance(recipe.style, InkStyle):
        text = tr(
            "{} draws pixels, and knows no roofs or rivers. Touch up a cartoon in Storybook; a "
            "diffusion style with that as its underpainting then keeps the touch-ups."
        )
        raise StyleError(text.format(recipe.style.name))
    if recipe.style.treatment == "map":
        raise StyleError(tr('A cartoon with the treatment "map" cannot be touched up.'))
    if not recipe.frame.ground.metres:
        raise SourceError(tr("A cartoon must have a CRS to be touched up."))
    return recipe


def base_of(recipe: Recipe) -> Recipe:
    """What a recipe draws apart from its touch-ups. It has its other guides if the recipe does."""
    base = without_corrections(recipe)
    if not (base.guidance and base.guidance.roles):
        return replace(base, guidance=None)
    return replace(base, guidance=replace(base.guidance, required=recipe.guided))


class Workbench:
    """Made on the main thread. What takes a `report` is for one other thread at a time."""

    def __init__(self, path: Path, base: Recipe, project: QgsProject) -> None:
        self.path, self.base, self._project = path, base, project
        self._source = MapSource(base, project)
        self._retoucher: Retoucher | None = None
        self._view: View | None = None
        self._tidy: Destination | None = None

    def warm_up(self, window: Window, with_sam: bool, report: Report) -> None:
        """Do ahead what a click in a window of the cartoon would wait for."""
        near = Canvas(*_middle(window), 0, 0).covering(WARM_SIDE // 2).intersect(window)
        self._retoucher_at(window, report).warm_up(near, report)
        if self._source.has_imagery and with_sam:
            self._sam(report)(self._view_of(window).pixels, 0, 0)

    def shapes_at(
        self, point: QgsPointXY, role: str, window: Window, with_sam: bool, report: Report
    ) -> Shapes:
        """What a click means, while a window of the cartoon is in view."""
        frame = self.base.frame
        x, y = frame.to_pixel(point.x(), point.y())
        if not (0 <= x < frame.width and 0 <= y < frame.height):
            raise SourceError(tr("That place is outside the cartoon."))
        retoucher = self._retoucher_at(Window(int(x), int(y), 1, 1), report)
        scene_at = partial(retoucher.scene_at, report=report)
        find = self._sam(report) if with_sam else None
        said = Role[role.upper()] if role else None
        found = pick(self._source, scene_at, self._view_of(window), (x, y), said, find)
        shapes = [QgsGeometry() for _ in found.shapes]
        for geometry, shape in zip(shapes, found.shapes):
            geometry.fromWkb(retoucher.placing.to_map(shape).wkb)
        return Shapes(shapes, found.best, found.is_trees)

    def redraw(
        self, wanted: Sequence[Record], earlier: Sequence[Record], window: Window, report: Report
    ) -> list[Window]:
        """As `Retoucher.redraw`."""
        return self._retoucher_at(window, report).redraw(wanted, report, earlier)

    def copy_tidily(self, report: Report) -> None:
        """Write the file anew beside itself, if much of it is blocks that were replaced."""
        with suppress(UnknownLayoutError), saving(self.path), self.path.open("rb", 0) as file:
            if (tiff := TiffBlocks(file)).waste > MOST_WASTE * tiff.size:
                self._tidy = Destination(self.path, overwrite=True)
                self._tidy.reserve(0, tiff.size)
                with self._tidy.draft.open("wb", 0) as copy:
                    tiff.copy_to(copy)
                shutil.copymode(self.path, self._tidy.draft)

    def take_copy(self, is_whole: bool) -> None:
        """End what `copy_tidily` began. If the file is in use elsewhere, it stays as it is."""
        tidy, self._tidy = self._tidy, None
        if tidy is None:
            return
        with closing(tidy):
            sources = {layer: layer.source() for layer in self._layers() if is_whole}
            # Windows replaces no file that is open.
            for layer in sources:
                point_at(layer, "")
            with suppress(OSError):
                if is_whole:
                    tidy.draft.replace(self.path.resolve())
            for layer, source in sources.items():
                point_at(layer, source)

    def show(self) -> None:
        """Have the map read the file again."""
        for layer in self._layers():
            layer.dataProvider().reloadData()
            layer.triggerRepaint()

    def interrupt(self) -> None:
        """End a wait for a slow layer, for good."""
        self._source.cancel()

    def close(self) -> None:
        self.take_copy(is_whole=False)
        if self._retoucher:
            self._retoucher.close()

    def _layers(self) -> list[QgsMapLayer]:
        layers = self._project.mapLayers().values()
        return [layer for layer in layers if Path(layer.source()) == self.path]

    def _retoucher_at(self, window: Window, report: Report) -> Retoucher:
        if self._retoucher is None:
            base, first = self.base, Window(*_middle(window), 1, 1)
            place = self.path, self._source, base.frame.geotransform
            engine = request_for(base.style), open_engine
            self._retoucher = Retoucher(*place, *engine, first, report, base.labels)
        return self._retoucher

    def _view_of(self, window: Window) -> View:
        if self._view is None or self._view.window != window:
            self._view = View(self._source, window)
        return self._view

    def _sam(self, report: Report) -> Finder:
        # A click is no work for a cluster, or for more than one card.
        request = EngineRequest(self.base.style, settings.DEVICE.get().removesuffix(":all"))
        return partial(ask_sam, request, open_engine, report=report)


def _middle(window: Window) -> tuple[int, int]:
    return window.x + window.width // 2, window.y + window.height // 2
