"""Works out the points of many shapes at once, and writes them as path data for SVG or PDF."""

from __future__ import annotations

from itertools import groupby

import numpy as np
from matplotlib.path import Path

from ..vector.outlines import counting
from ..vector.shapes import Shapes

ORDER = np.ones(Path.CLOSEPOLY + 1, np.intp)
ORDER[[Path.CURVE3, Path.CURVE4]] = 2, 3
"""The points of a segment, by its code."""


def rows(shapes: Shapes, wanted: np.ndarray | slice) -> Shapes:
    """The shapes that a mask, an index or a slice selects."""
    return Shapes(*(column[wanted] for column in shapes))


def runs(keys: list) -> list[range]:
    """The stretches of equal keys."""
    ends = np.cumsum([0, *(len(list(run)) for _, run in groupby(keys))]).tolist()
    return [range(start, stop) for start, stop in zip(ends, ends[1:])]


def distinct(templates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each template once, and which of them each shape has."""
    _, first, which = np.unique([*map(id, templates)], return_index=True, return_inverse=True)
    return templates[first], which


class PlacedPaths:
    """The points and codes of shapes, one shape after another."""

    def __init__(self, points: np.ndarray, codes: np.ndarray, starts: np.ndarray) -> None:
        self.points, self.codes, self.starts = points, codes, starts
        index, order = np.arange(len(codes)), ORDER[codes]
        run = np.maximum.accumulate(index * (codes != np.roll(codes, 1)))
        self._step, self._repeats = (index - run) % order, index - run >= order
        self._origin = index - self._step - 1
        """Where the segment of each point begins."""

    @classmethod
    def of(cls, shapes: Shapes) -> PlacedPaths:
        templates, which = distinct(shapes.template)
        sizes = np.array([len(path.codes) for path in templates])
        owner, step = counting(sizes[which])
        index = (np.cumsum(sizes) - sizes)[which][owner] + step
        x, y = np.concatenate([path.vertices for path in templates])[index].T[..., None]
        points = shapes.middle[owner] + x * shapes.axes[owner, 0] + y * shapes.axes[owner, 1]
        codes = np.concatenate([path.codes for path in templates])[index]
        return cls(points, codes, np.flatnonzero(step == 0))

    @classmethod
    def one(cls, path: Path) -> PlacedPaths:
        return cls(np.asarray(path.vertices), np.asarray(path.codes), np.zeros(1, np.intp))

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest (x, y) of each shape."""
        points = np.where((self.codes == Path.CLOSEPOLY)[:, None], np.nan, self.points)
        return np.fmin.reduceat(points, self.starts), np.fmax.reduceat(points, self.starts)

    def for_svg(self, digits: int = 2) -> list[str]:
        """Each point is given from the start of its segment, which takes the fewest letters."""
        points = self.points.round(digits)
        points -= points[self._origin] * (self.codes != Path.MOVETO)[:, None]
        kind = np.where(self._repeats | (self._step > 0), 0, self.codes)
        kind[self.codes == Path.MOVETO], kind[self.codes == Path.CLOSEPOLY] = Path.MOVETO, 5
        words = [*(f"{letter}%.8g %.8g" for letter in " Mlqc"), "z"]
        text = self._formatted(words, kind, points[kind != 5].round(digits))
        for long, short in (" -", "-"), (" 0.", " ."), ("-0.", "-."):
            text = text.replace(long, short)
        return text.split("|")[1:]

    def for_pdf(self) -> list[str]:
        """PDF has no quadratic curves, so those become cubic."""
        quadratic = np.flatnonzero((self.codes == Path.CURVE3) & (self._step == 0))
        is_last = self._step == ORDER[self.codes] - 1
        kind = np.where(self.codes == Path.CLOSEPOLY, 5, self.codes * is_last)
        kind[quadratic] = 6
        points, control = self.points.copy(), 2 * self.points[quadratic]
        points[quadratic] = (self.points[quadratic - 1] + control) / 3
        second = (self.points[quadratic + 1] + control) / 3
        drawn = np.insert(kind != 5, quadratic + 1, True)
        points = np.insert(points, quadratic + 1, second, 0)[drawn]
        words = [f"%.12g %.12g {operator}" for operator in ("", "m ", "l ", "c ", "c ")]
        return self._formatted([*words, "h ", 2 * words[0]], kind, points.round(2)).split("|")[1:]

    def _formatted(self, words: list[str], kind: np.ndarray, points: np.ndarray) -> str:
        kind = kind.astype(np.intp)
        kind[self.starts] += len(words)
        table = np.array([*words, *(f"|{word}" for word in words)], object)
        # Adding 0 turns −0 into 0.
        return "".join(table[kind]) % tuple((points + 0.0).ravel().tolist())
