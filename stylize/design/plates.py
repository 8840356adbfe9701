"""Gathers the coats and lines of all tiles, and traces them as one picture, with no seams."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy.ndimage import map_coordinates

from ..raster.grid import Window
from ..raster.pixels import Pixels
from ..vector.shapes import Layer, Shapes, Sheet
from .medium import Medium
from .tile_sketches import Sketch
from .tracing.borders import contours, outline_of
from .tracing.curves import unit
from .tracing.lines import Dots, joined, trace_lines

OVERSHOOT = 0.8
INK_STEP = 14
"""The colours of lines are rounded to this, so that they fall into a few groups."""

ACROSS = np.linspace(-2, 2, 9)


class Plates:
    """Planes and points of the whole picture."""

    def __init__(self, whole: Window, medium: Medium) -> None:
        shape = whole.height, whole.width
        self._medium, self._shape = medium, shape
        self._colours = np.zeros((*shape, 3), np.uint8)
        self._ink: list[Dots] = []
        self._hatching: list[Dots] = []
        self._coats: dict[str, tuple[Layer, np.ndarray, Pixels]] = {}
        self._rims: dict[str, Pixels] = defaultdict(self._plane)
        self._rim_ink = self._plane()
        self.wash = np.zeros((*shape, 2), np.uint8)
        self.marks: list[Shapes] = []

    def add(self, window: Window, sketch: Sketch) -> None:
        part = window.slices
        self._colours[part] = sketch.colours
        self._ink.append(sketch.ink)
        self._hatching.append(sketch.hatching)
        for name, (layer, colour, cover) in sketch.coats.items():
            self._coats.setdefault(name, (layer, colour, self._plane()))[2][part] = cover
        for name, cover in sketch.rims.items():
            self._rims[name][part] = cover
        for plane, own in ((self._rim_ink, sketch.rim_ink), (self.wash, sketch.wash)):
            if own is not None:
                plane[part] = own
        if sketch.marks:
            self.marks.append(sketch.marks)

    def coats(self, layer: Layer) -> Iterator[tuple[str, Shapes]]:
        for name, (own, colour, cover) in self._coats.items():
            if own == layer:
                (sheet := Sheet()).add_paths(outline_of(cover), self._medium.on_paper(colour))
                if shapes := sheet.in_order():
                    yield name, shapes

    def ink(self) -> Shapes | None:
        return self._lines(joined([*self._ink, *self._rim_dots()]), OVERSHOOT)

    def hatching(self) -> Shapes | None:
        return self._lines(joined(self._hatching), 0.4)

    def _plane(self) -> Pixels:
        return np.zeros(self._shape, np.uint8)

    def _rim_dots(self) -> Iterator[Dots]:
        """Each is as wide as the ink that lies across it."""
        start = -2
        for cover in self._rims.values():
            for points, chains in contours(cover):
                normal = 1j * unit(points[chains.after] - points[chains.before])
                places = points + ACROSS[:, None] * normal - (0.5 + 0.5j)
                rows, columns = places.imag, places.real
                ink = map_coordinates(self._rim_ink, [rows, columns], np.float32, 1)
                # Ink that is heavier to one side is that of another line.
                middle = len(ACROSS) // 2
                ink = np.minimum(ink, ink[middle] + 20)
                width = chains.smoothed(ink.sum(0) * np.diff(ACROSS)[0] / 255, 2)
                under = tuple(
                    np.rint(axis[middle]).astype(int).clip(0, size - 1)
                    for axis, size in zip((rows, columns), self._shape)
                )
                neighbours = start - np.column_stack([chains.before, chains.after])
                number, start = start - np.arange(len(points)), start - len(points)
                yield Dots(number, neighbours, points, width, self._colours[under])

    def _lines(self, dots: Dots, overshoot: float) -> Shapes | None:
        paths, width, under = trace_lines(dots, overshoot)
        if not len(paths):
            return None
        colour = self._medium.ink_over(under / 255) * 255
        usual = np.median(colour, 0)
        colour = (usual + np.rint((colour - usual) / INK_STEP) * INK_STEP) / 255
        order = np.lexsort((*colour.T, width))
        (sheet := Sheet()).add_paths(paths[order], None, colour[order], width[order])
        return sheet.in_order()
