"""The job loop: source → understand → draw → blend. Every interface runs this one.

A job has four grids of pixels over the same ground. The source's is resampled to the drawing's,
which has square pixels as large as the boldness asks. The engine sees those, and paints on a
canvas, which is as fine as the output if the engine can do that. The output is the last.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Callable, NamedTuple, cast

import numpy as np

from ..analysis.measurements import Measurements
from ..analysis.value_range import matched_range
from ..engines.contract import EngineOpener, EngineRequest, Tile
from ..engines.registry import (
    abilities,
    check_libraries,
    is_drawn_as_map,
    recogniser_of,
    style_that_runs,
    underpainting,
)
from ..progress import Report, quiet
from ..raster.canvas import Canvas
from ..raster.grid import PYRAMID, Tiling, Window
from ..raster.ground import Ground
from ..raster.pixels import Pixels
from ..raster.resampling import Grid, Resampler, squaring
from ..styles import InkStyle
from .blend import blend
from .painter import Painter
from .source import Mosaic, Source, check_size, grid_of, output_grid
from .store import TileStore, tile_digest
from .survey import survey
from .tone_matching import ToneMatcher

if TYPE_CHECKING:
    from ..guides.lettering import Label, Lettering
    from .scene_cells import SceneCells

MOST_ZOOM = 64
"""Of the output's pixels to a drawn one. Past this a tile would hold a single stroke."""


class Recognised(NamedTuple):
    """The scene of a source on whose ground another lies, with `scale` pixels for each of its."""

    understanding: SceneCells
    scale: float = 1.0

    def as_understood(self, grid: Grid) -> Grid:
        """A grid over the other source, as one over the source that was understood."""
        rulers = grid.columns, grid.rows
        return Grid(*(ruler._replace(zoom=ruler.zoom * self.scale) for ruler in rulers))


class Drawing:
    """One source on its way through one engine. Close it to release the engine.

    `like` stands in for measuring the source, and `recognised` for recognising it. Painted windows
    wait in `store`, or in memory. With `only`, no other part of the output will be read.
    """

    def __init__(
        self,
        source: Source,
        request: EngineRequest,
        open_engine: EngineOpener,
        report: Report = quiet,
        like: Measurements | None = None,
        enlarge: float = 1.0,
        *,
        store: TileStore | None = None,
        recognised: Recognised | None = None,
        only: Window | None = None,
    ) -> None:
        self.source, self._report, self._source_grid = source, report, grid_of(source)
        self.output = output_grid(source, enlarge)
        self._mosaic = Mosaic.of(source)
        self.measured = self._measure(like)
        artwork = source.has_imagery and is_drawn_as_map(request.style, self.measured.tone.artwork)
        self.tone = replace(self.measured.tone, artwork=artwork)
        self.style, notice = style_that_runs(request.style, artwork, source.contents)
        self.notices = [notice] if notice else []
        self.boldness = self._boldness(enlarge)
        across, down = (zoom / self.boldness for zoom in squaring(self.measured.aspect))
        drawn = self._source_grid.zoomed(across, down)
        check_size(drawn.whole.width, drawn.whole.height)

        # The engine sees only the finished underpainting, so a cluster needs none of its files.
        style = self.style.but(underpaint="") if underpainting(self.style) else self.style
        request = replace(request, style=style, megapixels=math.prod(drawn.whole[2:]) / 1e6)
        with ExitStack() as stack:
            store = stack.enter_context(closing(TileStore())) if store is None else store
            picture, self._under = self._mosaic, self._underpaint(open_engine, store, recognised)
            if self._under:
                stack.callback(self._under.close)
                self.notices += self._under.notices
                picture, recognised = Mosaic(self._under.read, source.width, source.height), None
            recognised = recognised or self._understand(request, open_engine, store, only)
            engine = open_engine(request, report)
            self.info = engine.info
            digest = partial(tile_digest, style=self.style, info=self.info)
            self._painter = stack.enter_context(closing(Painter(engine, store, digest)))
            self._resources = stack.pop_all()

        align = PYRAMID if self.info.layout.reach else 1
        self.drawn = self._source_grid.zoomed(across, down, align)
        """The pixels that the engine sees."""
        self._read = picture.on(self._source_grid, self.drawn)
        self.canvas = self.output.finer(drawn) if abilities(self.style).scalable else drawn
        self.tiling = Tiling(*self.canvas.whole[2:], self.info.layout).shared_by(self.info.lanes)
        self._tones = ToneMatcher(self.tiling, self._painter.painted)
        self._to_output = Resampler(self.canvas, self.output)
        self._from_source = Resampler(self._source_grid, self.output, alpha=False)
        self._recognised = recognised
        self.understanding = recognised and recognised.understanding.drawn_on(
            recognised.as_understood(self.drawn), cast(InkStyle, self.style)
        )

    @property
    def scene(self) -> SceneCells | None:
        """What is understood of the source, for this drawing or for its underpainting."""
        return (self._under or self).understanding

    @property
    def recogniser(self) -> str:
        """The one that ran, for this drawing or for its underpainting; "" for none."""
        return recogniser_of((self._under or self).style)

    @property
    def labels(self) -> Sequence[Label]:
        """The names of guides that are lettered on the output."""
        return self._lettering.labels if self._lettering else ()

    @cached_property
    def _lettering(self) -> Lettering | None:
        # Names go over the finished picture, and not into what a network redraws.
        drawing = self._under or self
        scene, style = drawing.understanding, cast(InkStyle, drawing.style)
        if not (scene and drawing._recognised) or style.labels == "off":
            return None
        if style.labels == "auto" and self.source.has_imagery:
            return None
        lettering = scene.lettering(drawing._recognised.as_understood(self.output), style)
        self.notices += lettering.notices if lettering else []
        return lettering

    @property
    def reused(self) -> list[Window]:
        """The windows that an earlier, broken run had painted."""
        return self._painter.reused

    @property
    def stored_pixels(self) -> int:
        """How many pixels of four bytes the store will hold."""
        under = self.source.width * self.source.height if self._under else 0
        odds = self.understanding.stored_pixels if self.understanding else 0
        return sum(window.width * window.height for window in self.tiling) + under + odds

    def tiles(self) -> Generator[tuple[Window, Pixels]]:
        """Yield each tile of the cartoon as RGBA, reading ahead to keep the engine busy."""
        waiting: deque[Callable[[], tuple[Window, Pixels]]] = deque()
        for tile in Tiling(*self.output.whole[2:]):
            waiting.append(self._begin(tile))
            if len(waiting) > self._painter.lanes:
                yield self.overlaid(*waiting.popleft()())
        while waiting:
            yield self.overlaid(*waiting.popleft()())

    def read(self, tile: Window) -> Pixels:
        """Draw one part of the cartoon, out of turn."""
        return self._begin(tile)()[1]

    def overlaid(self, tile: Window, pixels: Pixels) -> tuple[Window, Pixels]:
        """A part that was `read`, with the labels and all else that must stay crisp."""
        if self._lettering:
            pixels = self._lettering.draw(tile, pixels)
        return tile, self.source.overlay(tile, pixels)

    def close(self) -> None:
        self._resources.close()

    def _begin(self, tile: Window) -> Callable[[], tuple[Window, Pixels]]:
        """Start the windows under a tile of the output. Returns what finishes it."""
        places = self._tones.needs(self.tiling.touching(self._to_output.needs(tile)))
        windows = [self.tiling.window(*place) for place in places]
        for window in windows:
            if window not in self._painter:
                self._painter.start(window, self.tile(self.canvas.canvas(window, self.drawn)))
        alpha = self._from_source.read(lambda part: self._mosaic.read(part)[..., 3:], tile)
        alpha = alpha[..., 0].copy()

        def finish() -> tuple[Window, Pixels]:
            self._painter.wait(
                windows, lambda done: self._report("Drawing", done / len(self.tiling))
            )
            blended = partial(blend, self.tiling, self._painter.painted, tones=self._tones)
            pixels = self._to_output.read(blended, tile)
            pixels[..., 3] = alpha
            if not alpha.all():
                pixels.view(np.uint32)[alpha == 0] = 0
            return tile, pixels

        return finish

    def tile(self, part: Canvas) -> Tile | None:
        """What the engine needs in order to paint a part of `drawn`, unless that is empty."""
        reach = self.info.layout.reach
        seen = part.covering(reach, PYRAMID if reach else 1).intersect(self.drawn.whole)
        pixels = self._read(seen)
        if not pixels[part.covering(1).intersect(seen).within(seen)][..., 3].any():
            return None
        x, y = self.drawn.columns.first + seen.x, self.drawn.rows.first + seen.y
        ground = Ground(x, y, self.measured.metres / self.drawn.columns.zoom)
        tone = replace(self.tone, block=max(self.tone.block / self.boldness, 1.0))
        guides = self.understanding.guides(seen) if self.understanding else {}
        return Tile(pixels, seen.x, seen.y, tone, ground, guides, part.within(seen))

    def _measure(self, like: Measurements | None) -> Measurements:
        if like is None:
            return survey(self.source, self._mosaic, self._report)
        self.source.value_range = matched_range(self.source.value_range, like.value_range)
        return like.on(self.source.ground.metres, self.source.aspect)

    def _boldness(self, enlarge: float) -> float:
        if self.style.boldness != "auto":
            return min(float(self.style.boldness), MOST_ZOOM / enlarge)
        # A network draws pixels, which would only be blurred by enlarging them.
        free = abilities(self.style).scalable and not self.tone.artwork
        wanted = max(self.measured.boldness, self.source.least_boldness) if free else 1.0
        return min(max(wanted, 1 / enlarge), MOST_ZOOM / enlarge)

    def _underpaint(
        self, open_engine: EngineOpener, store: TileStore, recognised: Recognised | None
    ) -> Drawing | None:
        if (style := underpainting(self.style, self.source.contents)) is None:
            return None

        def report(stage: str, fraction: float) -> None:
            # It is drawn on demand, so that progress is not the job's.
            if stage != "Drawing":
                self._report(stage, fraction)

        request = EngineRequest(style.but(treatment="photo"), "cpu")
        return Drawing(
            self.source,
            request,
            open_engine,
            report,
            self.measured,
            store=store.layer("under"),
            recognised=recognised,
        )

    def _understand(
        self,
        request: EngineRequest,
        open_engine: EngineOpener,
        store: TileStore,
        only: Window | None,
    ) -> Recognised | None:
        if not abilities(self.style).wants_scene:
            return None
        # Late, since the other engines draw without SciPy.
        check_libraries(self.style.engine)
        from .scene_opening import open_scene

        picture = self.source, self._mosaic, self.measured
        part = only and self.output.canvas(only, self._source_grid)
        scene = open_scene(*picture, request, open_engine, store, self._report, part)
        self.notices += scene.notices(cast(InkStyle, self.style))
        return Recognised(scene)


def draw_in_memory(drawing: Drawing) -> Pixels:
    """Run a drawing to its end, close it, and return the whole cartoon as RGBA."""
    whole = drawing.output.whole
    with closing(drawing):
        cartoon = np.empty((whole.height, whole.width, 4), np.uint8)
        for window, pixels in drawing.tiles():
            cartoon[window.within(whole)] = pixels
    return cartoon
