"""The first pass of a job that wants a scene: recognise every cell, then find things in them."""

from __future__ import annotations

from collections import deque
from contextlib import ExitStack, closing
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from ..analysis.measurements import Measurements
from ..analysis.recognisers.odds import ALIGN, REACH
from ..analysis.regions import settle_streets, settle_water
from ..analysis.roofs import find_roofs
from ..analysis.scene import COVER, SIZES, Roofs, Scene, Trees, no_things
from ..analysis.trees import find_trees
from ..engines.contract import EngineOpener, EngineRequest, Tile
from ..progress import Report
from ..raster.canvas import Canvas
from ..raster.grid import Window
from ..raster.ground import Ground
from ..raster.pixels import Pixels
from ..raster.resampling import Grid, Resampler, squaring
from .cells import Cells, half_grid, half_window
from .painter import Painter
from .recent import Recent
from .source import Mosaic, Source, grid_of
from .store import TileStore, digest_of

SCALES = {"quick": (0.4, 0.8, 1.25), "fine": (0.33, 0.5, 2.0)}
"""A recogniser's finest pixel in metres, the coarsest that it likes, and its most enlargement."""

MOST_METRES = 2.5
"""In coarser pixels, no roof or tree can be made out."""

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

ODDS: Recent[Pixels] = Recent(24)
SCENES: Recent[Scene] = Recent(24)


class _OddsPainter(Painter):
    def finished(self, tile: Tile, digest: str, report: Report) -> Pixels:
        return ODDS.get(digest, lambda: self._engine.paint(tile, report))


class Understanding:
    """The scene of a whole source, a cell at a time. Cells are fixed to the ground."""

    def __init__(
        self, source: Source, mosaic: Mosaic, measured: Measurements, recogniser: str, nadir: bool
    ) -> None:
        self._recogniser = recogniser
        zoom = _zoom(source, measured, recogniser)
        self.metres = measured.metres / zoom
        self.has_things = nadir and 0 < self.metres <= MOST_METRES
        across, down = squaring(measured.aspect)
        self.grid = grid_of(source).zoomed(across * zoom, down * zoom, ALIGN)
        self.cover_grid = half_grid(self.grid)
        self._read = mosaic.on(grid_of(source), self.grid)
        if source.has_finer and zoom > 1 and across == down:
            on_source = partial(self.grid.canvas, other=grid_of(source))
            self._read = Mosaic(
                lambda w: source.read_finer(on_source(w)), *self.grid.whole[2:]
            ).read
        self.cells = Cells(self.grid)
        self._drawn, self._least_crown = self.grid, 0.0
        self._stored: set[Window] = set()
        self._scenes: Recent[Scene] = Recent(64)

    def recognise(
        self,
        request: EngineRequest,
        open_engine: EngineOpener,
        store: TileStore,
        report: Report,
        part: Canvas | None = None,
    ) -> None:
        """Store the odds of all cells, or of those that decide a part of the recogniser's grid."""
        whole, self._store = self.grid.whole, store
        cells = self._deciding(part) if part else self.cells.all()
        request = replace(
            request, recogniser=self._recogniser, megapixels=whole.width * whole.height / 1e6
        )
        painter, waiting = None, deque[Window]()

        def digest(tile: Tile) -> str:
            return digest_of([self._recogniser, tile.part, self.metres], [tile.pixels])

        def progress(painted: float) -> None:
            report("Recognising", (len(self._stored) - len(waiting)) / len(cells))

        with ExitStack() as stack:
            for cell in cells:
                progress(0)
                if (tile := self._tile(cell.intersect(whole))) is None:
                    continue
                window, known = self.cells.odds_window(cell), digest(tile)
                self._stored.add(window)
                if (odds := ODDS.peek(known)) is not None:
                    store.put(window, known, odds, LAYER)
                elif not store.has(window, known, LAYER):
                    painter = painter or stack.enter_context(
                        closing(_OddsPainter(open_engine(request, report), store, LAYER, digest))
                    )
                    painter.start(window, tile)
                    waiting.append(window)
                    if len(waiting) > painter.lanes:
                        painter.wait([waiting.popleft()], progress)
            if painter:
                painter.wait(waiting, progress)

    def drawn_on(self, grid: Grid) -> Understanding:
        """A copy for the pixels that it will be drawn on, which decide how small a tree may be."""
        drawn, reduction = copy(self), self.grid.columns.zoom / grid.columns.zoom
        drawn._drawn, drawn._least_crown, drawn._scenes = grid, LEAST_CROWN * reduction, Recent(64)
        drawn.has_things = self.has_things and self.metres * reduction <= MOST_DRAWN_METRES
        return drawn

    def scene(self, cell: Window) -> Scene:
        return self._scenes.get(str(cell), lambda: self._scene(cell))

    def cover(self, window: Window) -> Pixels:
        """The odds in a window of `cover_grid`."""
        return self.cells.join(window, lambda cell: self.scene(cell).cover)

    def guides(self, window: Window) -> dict[str, np.ndarray]:
        """The scene under a window of the drawing, in its pixels."""
        grid = self._drawn
        resampler = Resampler(self.cover_grid, half_grid(grid), alpha=False)
        guides = {COVER: resampler.read(self.cover, half_window(window))}
        if not self.has_things:
            return guides
        around = grid.canvas(window, self.grid).covering(THINGS_REACH)
        scenes = [self.scene(cell) for cell in self.cells.touching(around)]
        half_size = np.array(window[2:]) / 2
        middle = half_size + window.moved(grid.columns.first, grid.rows.first)[:2]
        for name, columns in SIZES.items():
            table = np.concatenate([getattr(scene, name) for scene in scenes])
            table[:, :columns] *= grid.columns.zoom / self.grid.columns.zoom
            near = np.abs(table[:, :2] - middle) < half_size + 1.5 * table[:, 2:3]
            guides[name] = table[near.all(1)]
        return guides

    def _deciding(self, part: Canvas) -> list[Window]:
        """The cells whose things may reach into a part, and those that they look at."""
        owners = self.cells.touching(part.covering(2 * THINGS_REACH))
        seen = (self.cells.touching(Canvas(*cell).covering(THINGS_REACH)) for cell in owners)
        return sorted(set(chain.from_iterable(seen)))

    def _tile(self, cell: Window) -> Tile | None:
        seen = Canvas(*cell).covering(REACH).intersect(self.grid.whole)
        pixels = self._read(seen)
        if not pixels[cell.within(seen)][..., 3].any():
            return None
        ground = Ground(*seen.moved(*self.cells.corner)[:2], self.metres)
        return Tile(pixels, seen.x, seen.y, ground=ground, part=Canvas(*cell).within(seen))

    def _scene(self, cell: Window) -> Scene:
        place = Canvas(*cell).covering(THINGS_REACH)
        odds = self.cells.join(half_window(place), self._raw_odds)
        own = self.cells.odds_window(cell).within(half_window(place))
        if not self.has_things:
            return Scene(settle_water(odds)[own].copy(), no_things(Roofs), no_things(Trees))
        pixels = np.zeros((place.height, place.width, 4), np.uint8)
        seen = place.intersect(self.grid.whole)
        pixels[seen.within(place)] = self._read(seen)
        where = place.moved(*self.cells.corner), cell.moved(*self.cells.corner), self.metres

        def find_things() -> Scene:
            settled = settle_streets(settle_water(odds), 2 * self.metres)
            trees = find_trees(settled, pixels, *where, self._least_crown)
            return Scene(settled[own].copy(), find_roofs(settled, pixels, *where), trees)

        digest = digest_of([where, str(own), self._least_crown], [odds, pixels[::2, ::2]])
        return SCENES.get(digest, find_things)

    def _raw_odds(self, cell: Window) -> Pixels | None:
        window = self.cells.odds_window(cell)
        return self._store.get(window, LAYER) if window in self._stored else None


def _zoom(source: Source, measured: Measurements, recogniser: str) -> float:
    """The recogniser's pixels for each of the source's."""
    if not measured.metres:
        return min(
            1 / measured.magnification, max(PHOTO_SIDE / max(source.width, source.height), 1 / 4)
        )
    finest, liked, most = SCALES[recogniser]
    metres = max(measured.metres * measured.magnification, finest)
    if metres / most <= MOST_METRES:
        metres = min(metres, max(liked, metres / most))
    return max(measured.metres / metres, LEAST_ZOOM)
