"""The first pass of a job that wants a scene: recognise every cell, then find things in them."""

from __future__ import annotations

import math
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Callable, Optional

import numpy as np

from ..analysis.cover import BANDS, CLEARED, RIM, Cover
from ..analysis.measurements import Measurements
from ..analysis.recognisers.odds import ALIGN, MOST_METRES, REACH
from ..analysis.regions import LIKELY, settle_streets, settle_water
from ..analysis.roofs import find_roofs
from ..analysis.scene import Buildings, Figures, Roofs, Scene, Trees, no_things
from ..analysis.trees import find_trees
from ..engines.contract import EngineOpener, EngineRequest, Tile
from ..engines.lanes import count_lanes
from ..guides.footprints import Plane, of_wings, take_colours
from ..guides.imposing import impose
from ..guides.index import FeatureIndex
from ..guides.planting import mapped_trees
from ..progress import Report
from ..raster.canvas import Canvas
from ..raster.grid import Window
from ..raster.ground import Ground
from ..raster.pixels import Pixels
from ..raster.resampling import Grid, squaring
from ..styles import InkStyle
from .painter import Painter
from .recent import Recent
from .scene_cells import SceneCells
from .source import Mosaic, Source, grid_of
from .store import TileStore, digest_of

SCALES = {"quick": (0.4, 0.8, 1.25), "fine": (0.33, 0.5, 2.0)}
"""A recogniser's finest pixel in metres, the coarsest that it likes, and its most enlargement."""

MOST_DRAWN_METRES = 5.0
"""On coarser pixels, a house is too small to draw."""

LEAST_ZOOM = 1 / 40
"""Reached at pixels of 1 cm. Reducing further would leave nothing of a picture."""

PHOTO_SIDE = 1400
"""A picture of unknown scale is recognised at about this size, if it is larger."""

LEAST_CROWN = 5.5
"""The radius of the smallest tree, in drawn pixels. Smaller ones merge into woods."""

THINGS_REACH = 256
"""How far a building may reach from its middle, in the recogniser's pixels."""

LAYER = "odds"

FINDER_MEGABYTES, MOST_AT_ONCE = 60, 16

Found = tuple[Pixels, np.ndarray, np.ndarray]
"""A cell's cover, roofs and trees."""

ODDS: Recent[Pixels] = Recent(24)
SCENES: Recent[Found] = Recent(24)


class _OddsPainter(Painter):
    def finished(self, tile: Tile, digest: str, report: Report) -> Pixels:
        return ODDS.get(digest, lambda: self._engine.paint(tile, report))


class Understanding(SceneCells):
    """The scene of imagery: what a recogniser finds, under what the guides say."""

    reach = THINGS_REACH

    def __init__(
        self,
        source: Source,
        mosaic: Mosaic,
        measured: Measurements,
        recogniser: str,
        nadir: bool,
        index: FeatureIndex | None = None,
    ) -> None:
        self._recogniser, zoom = recogniser, _zoom(source, measured, recogniser)
        across, down = squaring(measured.aspect)
        grid = grid_of(source).zoomed(across * zoom, down * zoom, ALIGN)
        super().__init__(grid_of(source), grid, measured.metres / (across * zoom), index)
        self._is_close = 0 < self.metres <= MOST_METRES
        self.has_things = nadir and self._is_close
        self.is_blind = measured.tone.grey and self.metres > MOST_METRES
        self.stored_pixels = math.prod(self.cover_grid.whole[2:]) * BANDS // 4
        self._read = mosaic.on(grid_of(source), grid)
        if source.has_finer and zoom > 1 and across == down:
            on_source = partial(grid.canvas, other=grid_of(source))
            self._read = Mosaic(lambda w: source.read_finer(on_source(w)), *grid.whole[2:]).read
        self._least_crown = 0.0
        self._odds: dict[Window, TileStore | None] = {}
        """For each recognised cell, where its odds are, unless it is empty."""

    def recognise(
        self,
        request: EngineRequest,
        open_engine: EngineOpener,
        store: TileStore,
        report: Report,
        part: Canvas | None = None,
    ) -> None:
        """Store the odds of all cells, or of those that decide a part of the source."""
        whole, store = self.grid.whole, store.layer(LAYER)
        cells = self._deciding(part) if part else self.cells.all()
        cells = [cell for cell in cells if cell not in self._odds]
        request = replace(
            request, recogniser=self._recogniser, megapixels=whole.width * whole.height / 1e6
        )
        painter, waiting, begun = None, deque[Window](), dict[Window, Optional[TileStore]]()

        def digest(tile: Tile) -> str:
            return digest_of([self._recogniser, tile.part, self.metres], [tile.pixels])

        def progress(painted: float = 0.0) -> None:
            report("Recognising", (len(begun) - len(waiting)) / len(cells))

        with ExitStack() as stack:
            for cell in cells:
                progress()
                tile = self._tile(cell)
                begun[cell] = None if tile is None else store
                if tile is None:
                    continue
                window, known = self.cells.feathered(cell).halved(), digest(tile)
                if (odds := ODDS.peek(known)) is not None:
                    store.put(window, known, odds)
                elif not store.has(window, known):
                    painter = painter or stack.enter_context(
                        closing(_OddsPainter(open_engine(request, report), store, digest))
                    )
                    painter.start(window, tile)
                    waiting.append(window)
                    if len(waiting) > painter.lanes:
                        painter.wait([waiting.popleft()], progress)
            if painter:
                painter.wait(waiting, progress)
        self._odds.update(begun)

    def drawn_on(self, grid: Grid, style: InkStyle) -> Understanding:
        drawn = super().drawn_on(grid, style)
        drawn._least_crown = LEAST_CROWN * self.grid.columns.zoom / grid.columns.zoom
        drawn.has_things = self.has_things and drawn.drawn_metres <= MOST_DRAWN_METRES
        return drawn

    def guides(self, window: Window) -> dict[str, np.ndarray]:
        """The things of several cells are found at once, on as many cores."""
        near = self.cells.touching(self._drawn.canvas(window, self.grid).covering(THINGS_REACH))
        new = [cell for cell in near if self._scenes.peek(str(cell)) is None][:MOST_AT_ONCE]
        with ThreadPoolExecutor(count_lanes(FINDER_MEGABYTES), "geotoon-scene") as pool:
            begun = [(pool.submit(find), complete) for find, complete in map(self._begin, new)]
            for cell, (found, complete) in zip(new, begun):
                self._scenes.get(str(cell), partial(complete, found.result()))
        return super().guides(window)

    def cover(self, grid: Grid, window: Window, drawn: bool = False) -> Pixels:
        odds = super().cover(grid, window)
        if not self.index:
            return odds
        features = self._features(grid.canvas(window, self.grid).covering())
        return impose(odds, features, self._on_ground(grid, window), self.metres, drawn)

    def _deciding(self, part: Canvas) -> list[Window]:
        """The cells whose things may reach into a part, and those that they look at."""
        near = self._picture.canvas(part.covering(), self.grid).covering(2 * THINGS_REACH)
        owners = self.cells.touching(near)
        seen = (self.cells.touching(Canvas(*cell).covering(THINGS_REACH)) for cell in owners)
        return sorted(set(chain.from_iterable(seen)))

    def _tile(self, cell: Window) -> Tile | None:
        if self.is_blind:
            return None
        seen = Canvas(*cell).covering(REACH).intersect(self.grid.whole)
        pixels = self._read(seen)
        if not pixels[cell.intersect(seen).within(seen)][..., 3].any():
            return None
        ground = Ground(*seen.moved(*self.cells.corner)[:2], self.metres)
        part = Canvas(*self.cells.feathered(cell)).within(seen)
        return Tile(pixels, seen.x, seen.y, ground=ground, part=part)

    def _scene(self, cell: Window) -> Scene:
        find, complete = self._begin(cell)
        return complete(find())

    def _begin(self, cell: Window) -> tuple[Callable[[], Found], Callable[[Found], Scene]]:
        """Read what a cell needs. Any thread may find its things, and this one completes it."""
        place = Canvas(*cell).covering(THINGS_REACH)
        odds = self.cells.cross_fade(place.halved(), self._raw_odds)
        own = self.cells.odds_window(cell).within(place.halved())
        pixels = np.zeros((place.height, place.width, 4), np.uint8)
        has_water = self._is_close and odds[..., Cover.WATER].max() > LIKELY
        if self.has_things or self.index or has_water:
            seen = place.intersect(self.grid.whole)
            pixels[seen.within(place)] = self._read(seen)
        where = place.moved(*self.cells.corner), cell.moved(*self.cells.corner), self.metres
        features, canvas = self._features(place), self._on_ground(self.cover_grid, place.halved())

        def find_things() -> Found:
            settled = settle_water(odds, pixels if has_water else None)
            if not self.has_things:
                return _cover(settled[own]), no_things(Roofs), no_things(Trees)
            settled = settle_streets(settled, 2 * self.metres)
            left = impose(settled, features, canvas, self.metres, drawn=True)
            left[..., RIM] = settled[..., RIM]
            trees = find_trees(left, pixels, *where, self._least_crown)
            return _cover(settled[own]), find_roofs(left, pixels, *where), trees

        def find() -> Found:
            facts = [where, str(own), self._least_crown, self.has_things]
            some = pixels.view(np.uint32)[::2, ::2]
            arrays: list[np.ndarray] = [odds, some, features.table, features.outlines.points]
            return SCENES.get(digest_of(facts, arrays), find_things)

        def complete(found: Found) -> Scene:
            cover, roofs, trees = found
            if not self.has_things and not self.index:
                return Scene(cover, Figures.none(Buildings), trees)
            guided, corner = self._footprints(features, cell), where[0][:2]
            built = Plane(odds[..., Cover.BUILDING], corner, 2)
            take_colours(guided, Plane(pixels, corner, 1), built)
            mapped = mapped_trees(features, self.metres, self._least_crown)
            trees = np.concatenate([trees, mapped[self._is_own(mapped[:, :2], cell)]])
            parts = [guided, of_wings(roofs, self.metres)]
            return self._completed(cover, parts, trees, features, place)

        return find, complete

    def _raw_odds(self, cell: Window) -> Pixels | None:
        store = self._odds.get(cell)
        return None if store is None else store.get(self.cells.feathered(cell).halved())


def _cover(odds: Pixels) -> Pixels:
    cover = odds.copy()
    cover[..., CLEARED] = 0
    return cover


def _zoom(source: Source, measured: Measurements, recogniser: str) -> float:
    """The recogniser's pixels for each of the source's."""
    if not measured.metres:
        return min(
            1 / measured.magnification, max(PHOTO_SIDE / max(source.width, source.height), 1 / 4)
        )
    finest, liked, most = SCALES[recogniser]
    metres = max(measured.metres * measured.magnification, finest)
    metres = min(metres, max(liked, metres / most))
    return max(measured.metres / metres, LEAST_ZOOM)
