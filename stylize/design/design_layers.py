"""Sorts all that a drawing would paint into the layers of a design."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import Callable, TypeVar, cast

import numpy as np

from ..analysis.scene import MUTED, Features
from ..engines.contract import Tile
from ..engines.illustrator.area_shapes import TOUCH_UP_DEPTH
from ..engines.illustrator.page import Page
from ..engines.illustrator.paints import Paints
from ..engines.ink.artwork import artwork_medium
from ..engines.lanes import count_lanes
from ..errors import SourceError
from ..pipeline.loop import Drawing
from ..progress import Report
from ..raster.canvas import Canvas
from ..raster.grid import Layout, Tiling, Window
from ..styles import InkStyle
from ..vector.shapes import SQUARE, Layer, Shapes, Sheet, polygon, turned
from .document import Design, Group, Part, Paths, Picture
from .ground_colours import Divided, GroundColours
from .highlight_layers import highlight_layers
from .medium import Medium
from .names import as_text
from .placed_paths import PlacedPaths, rows
from .plates import Plates
from .shadows import SHADOW_OPACITY, as_silhouettes
from .stacking import in_tiers
from .tile_sketches import Sketch, sketch_ink, sketch_scene
from .tracing.borders import outline_of

T = TypeVar("T")

LANE_MEGABYTES = 450


class Designer:
    """Things are listed once for the whole picture, and so no tile's border cuts one."""

    def __init__(self, drawing: Drawing, report: Report) -> None:
        self._drawing, self._report = drawing, report
        self._style = style = cast(InkStyle, drawing.style)
        self._whole = drawing.drawn.whole
        self.output = drawing.output.canvas(drawing.output.whole, drawing.drawn)
        """The raster that this stands for."""
        self._has_picture, self._lanes = drawing.source.has_imagery, count_lanes(LANE_MEGABYTES)
        if drawing.understanding:
            self._medium = Medium(Paints(style, drawing.tone).medium)
        else:
            self._medium = Medium(artwork_medium(style) if drawing.tone.artwork else style)
        self._plates = Plates(self._whole, self._medium)
        self._ground = GroundColours(self._whole, drawing.tone.artwork)

    def design(self, overlays: Iterable[Group], tags: dict[str, str]) -> Design:
        """`overlays` go over all but the names. One with no name holds more of those."""
        self._sketch()
        ground = self._ground.traced(partial(self._each, "Tracing"))
        if (tile := self._drawing.tile(Canvas(*self._whole))) is None:
            raise SourceError("There is nothing to draw: every pixel in the area is nodata.")
        layers = []
        for layer in chain(self._layers(ground, tile), overlays):
            self._report("Tracing", 1.0)
            layers.append(layer)
        names: list[Part] = [as_text(label, self.output) for label in self._drawing.labels]
        names += [part for layer in layers if not layer.name for part in layer.parts]
        layers = [layer for layer in [*layers, Group("Names", names)] if layer.name and layer.parts]

        left, top, width, height, across, down = self.output
        view, alpha = (left, top, width / across, height / down), tile.pixels[..., 3]
        page = polygon(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * view[2:] + view[:2])
        clip = page if alpha.min() > 127 else next(iter(outline_of(alpha)), page)
        return Design(view, max(across, down), layers, clip, tags)

    def _sketch(self) -> None:
        def work(window: Window, tile: Tile | None) -> tuple[Sketch, Divided | None] | None:
            if tile is None or not (self._has_picture or self._medium.looks_at_picture):
                return None
            sketch = (sketch_scene if tile.guides else sketch_ink)(tile, self._style, self._medium)
            return sketch, self._ground.divide(sketch) if self._has_picture else None

        windows = list(Tiling(*self._whole[2:], Layout(self._ground.tile_side)))
        # The source is read on this thread alone.
        tiles = (self._drawing.tile(Canvas(*window)) for window in windows)
        for window, done in zip(windows, self._each("Drawing", work, windows, tiles)):
            if done:
                self._plates.add(window, done[0])
                self._ground.add(window, done[1])

    def _each(
        self, stage: str, work: Callable[..., T], items: Sequence, *more: Iterable
    ) -> Iterator[T]:
        """As `map`, in threads, with progress, and never far ahead of its reader."""
        waiting: deque[Future[T]] = deque()
        with ThreadPoolExecutor(self._lanes, "geotoon-lane") as pool:
            for begun, arguments in enumerate(zip(items, *more), 1):
                waiting.append(pool.submit(work, *arguments))
                while len(waiting) >= (self._lanes if begun < len(items) else 1):
                    self._report(stage, (begun - len(waiting)) / len(items))
                    yield waiting.popleft().result()

    def _layers(self, ground: Shapes | None, tile: Tile) -> Iterator[Group]:
        """The tile is the whole picture."""
        plates, style = self._plates, self._medium.style
        page = Page(tile, self._style) if tile.guides else None
        flat, touch_ups = self._flat(page) if page else (None, None)
        for layer in Layer.GROUND, Layer.WATER, Layer.ROADS:
            parts = self._backed(ground) if layer == Layer.GROUND and ground else []
            parts += [Paths(shapes, name) for name, shapes in plates.coats(layer)]
            parts += _paths(flat and rows(flat, flat.layer == layer))
            yield Group(layer.name.capitalize(), parts)
        yield Group("Touch-ups and marks", _paths(touch_ups))
        yield Group("Ink lines", _paths(plates.ink()), style.ink_opacity)
        if page and page.stamped:
            page.add_things()
            if (opacity := SHADOW_OPACITY * style.shadow) and (shade := page.shadows.in_order()):
                yield Group("Shadows", _paths(self._in_view(as_silhouettes(shade))), opacity)
            yield from self._things(page)
        if page and MUTED in tile.guides:
            yield from highlight_layers(page, self._whole, self._medium)
        yield Group("Hatching", _paths(plates.hatching()), style.ink_opacity)
        if style.wash:
            yield Group("Wash", [Picture(plates.wash)], blend="soft-light")
        if style.grain:
            grain = Picture(self._medium.grain(tile.ground), repeats=True)
            yield Group("Paper texture", [grain], blend="soft-light")

    def _backed(self, ground: Shapes) -> list[Part]:
        """A sheet in the largest shape's colour, so that a moved shape leaves no hole."""
        half, sheet = np.array([self._whole[2:]]) / 2, Sheet()
        sheet.add(SQUARE, half, turned(0, *(half.T + 1)), ground.fill[0])
        return [*_paths(sheet.in_order(), "Backing"), Paths(ground, "Colours")]

    def _flat(self, page: Page) -> tuple[Shapes | None, Shapes | None]:
        """The user's features and the marks on the ground, and apart from them any touch-ups."""
        if self._style.recogniser != "none":
            page.add_over_photo()
        else:
            page.add_map()
        if not self._has_picture:
            page.add_ground()
        parts = filter(None, [page.flat.in_order(), *self._plates.marks])
        if not (columns := [*map(np.concatenate, zip(*parts))]):
            return None, None
        flat = self._in_view(Shapes(*columns))
        # Touch-ups cover roads and water, whatever their own kind.
        above = flat.depth > TOUCH_UP_DEPTH - 0.25
        above &= Features(*page.features.table.T).correction.any()
        return rows(flat, ~above), rows(flat, above)

    def _things(self, page: Page) -> Iterator[Group]:
        seen = Counter[Layer]()
        if (shapes := page.things.in_order()) and len((shapes := self._in_view(shapes)).depth):
            for layer, tier in in_tiers(shapes, self._whole[2:]):
                seen[layer] += 1
                number = f" {seen[layer]}" * (seen[layer] > 1)
                yield Group(layer.name.capitalize() + number, _paths(tier))

    def _in_view(self, shapes: Shapes) -> Shapes:
        """Those that reach the page, in the colours that they have on its paper."""
        if not len(shapes.depth):
            return shapes
        (low, high), half = PlacedPaths.of(shapes).bounds(), shapes.width[:, None] / 2
        reaches = ((high + half > self.output[:2]) & (low - half < self._whole[2:])).all(1)
        return self._medium.painted(rows(shapes, reaches))


def _paths(shapes: Shapes | None, name: str = "") -> list[Part]:
    return [Paths(shapes, name)] if shapes and len(shapes.depth) else []
