"""Keeps the features of a job on disk, by place, so that memory does not grow with their number."""

from __future__ import annotations

import math
import sqlite3
import threading
import weakref
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from ..analysis.scene import Features, Figures
from ..progress import Report
from ..raster.grid import Window
from ..raster.resampling import Grid
from ..vector.outlines import Outlines
from .feature_parts import LayerParts, Part
from .guide_layers import MARGIN_METRES, Guides
from .roles import CORRECTIONS, POLYGONS, Role
from .tags import folded

BATCH = 1000

POINT_BYTES = 24
"""Its x and y, and whether it opens a ring."""

MARGIN_PIXELS = 64
"""From far away, a thing is drawn larger than the margin in metres."""


class FeatureIndex:
    """The guides of a picture. `grid` is the picture's, and `metres` the size of its pixels."""

    def __init__(self, guides: Guides, grid: Grid, metres: tuple[float, float], report: Report):
        self.heights, self._grid, self._metres = guides.heights, grid, np.array(metres)
        left, a, b, top, d, e = guides.geotransform
        self._origin, self._inverse = np.array([left, top]), np.linalg.inv([[a, d], [b, e]])
        pixel = math.hypot(a, d)
        self.counts, self.tallest = Counter[Role](), 0.0
        self._has_highlights = False
        self.notices = [*guides.notices]
        self._lock = threading.Lock()
        # With no name, SQLite keeps a file of its own, which goes when it is closed.
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(
            "CREATE TABLE features (id INTEGER PRIMARY KEY, facts, points, name, folded, labelled);"
            "CREATE INDEX names ON features (folded);"
            "CREATE VIRTUAL TABLE boxes USING rtree(id, x0, x1, y0, y1);"
        )
        weakref.finalize(self, self._db.close)
        for done, layer in enumerate(guides.layers):
            before, parts = sum(self.counts.values()), LayerParts(layer, pixel / metres[0], pixel)
            waiting = iter(parts)
            while batch := list(islice(waiting, BATCH)):
                report("Reading", done / len(guides.layers))
                self._add(batch, layer.labelled)
            self.notices += parts.notices()
            is_unused = sum(self.counts.values()) == before
            if is_unused and not layer.guessed and layer.role != CORRECTIONS:
                self.notices.append(f'"{layer.name}" has no {layer.role} in this area.')
        if not self.counts and all(layer.guessed for layer in guides.layers) and guides.layers:
            self.notices.append("The guides have no features in this area.")

    def near(self, grid: Grid, window: Window, margin: float, names: Sequence[str] = ()) -> Figures:
        """What lies within some pixels of a window, on the ground of its grid.

        Features with one of `names` are marked as highlighted.
        """
        zoom = np.array([grid.columns.zoom, grid.rows.zoom])
        start = np.add(window[:2], (grid.columns.first, grid.rows.first))
        low = (start - margin) / zoom - self._corner
        high = (start + window[2:] + margin) / zoom - self._corner
        rows = self._query(
            "SELECT facts, points, folded FROM boxes JOIN features USING (id) "
            "WHERE x1 >= ? AND y1 >= ? AND x0 <= ? AND y0 <= ? ORDER BY id",
            *low.tolist(),
            *high.tolist(),
        )
        found = self._figures(rows, zoom)
        if wanted := set(map(folded, names)):
            Features(*found.table.T).highlight[[row[2] in wanted for row in rows]] = 1
        return found

    def named(self, grid: Grid) -> Iterator[tuple[list[str], Figures]]:
        """The features that may be labelled, in batches. Those of one name are in one batch."""
        zoom, rows = np.array([grid.columns.zoom, grid.rows.zoom]), list[Any]()
        query = "SELECT facts, points, name FROM features WHERE labelled ORDER BY name, id"
        for row in self._db.execute(query):
            if len(rows) >= BATCH and row[2] != rows[-1][2]:
                yield [row[2] for row in rows], self._figures(rows, zoom)
                rows = []
            rows.append(row)
        yield [row[2] for row in rows], self._figures(rows, zoom)

    def highlights(self, names: Sequence[str]) -> bool:
        """Whether anything is highlighted, by a touch-up or by one of some names."""
        return self._has_highlights or any(map(self.has_name, names))

    def has_name(self, name: str) -> bool:
        return bool(self._query("SELECT 1 FROM features WHERE folded = ? LIMIT 1", folded(name)))

    @property
    def _corner(self) -> np.ndarray:
        return np.array([self._grid.columns.first, self._grid.rows.first])

    def _query(self, query: str, *values: Any) -> list[Any]:
        with self._lock:
            return self._db.execute(query, values).fetchall()

    def _figures(self, rows: list[Any], zoom: np.ndarray) -> Figures:
        table = np.frombuffer(b"".join(row[0] for row in rows)).reshape(-1, len(Features._fields))
        points = np.frombuffer(b"".join(row[1] for row in rows)).reshape(-1, 3)
        sizes = np.array([len(row[1]) // POINT_BYTES for row in rows], np.intp)
        owner = np.repeat(np.arange(len(rows)), sizes)
        places = np.round((points[:, :2] + self._corner) * zoom, 3)
        return Figures(table.copy(), Outlines(places, points[:, 2] > 0, owner))

    def _add(self, parts: list[Part], labelled: bool) -> None:
        outlines = Outlines.of([part.rings for part in parts])
        outlines = outlines.at((outlines.points - self._origin) @ self._inverse)
        dimension = np.array([part.dimension for part in parts])
        with np.errstate(invalid="ignore"):
            is_area = (dimension == POLYGONS)[outlines.owner, None]
            outlines = outlines.at(np.where(is_area, outlines.oriented().points, outlines.points))
            area = outlines.areas() * self._metres.prod() * (dimension == POLYGONS)
            low, high = outlines.bounds()
            margin = MARGIN_METRES / self._metres + MARGIN_PIXELS
            kept = ((high > -margin) & (low < self._grid.whole[2:] + margin)).all(1)
            kept &= np.isfinite(high - low).all(1) & ((area > 0) | (dimension != POLYGONS))
        points = np.column_stack([outlines.points, outlines.opens])
        starts, first = outlines.starts.tolist(), sum(self.counts.values())
        rows, indexes = [], np.flatnonzero(kept).tolist()
        for number, index in enumerate(indexes, first):
            facts, size, _, seed = parts[index]
            *numbers, name = facts
            row = np.array([*numbers, size, round(area[index], 1), seed], np.float64).tobytes()
            shape = points[starts[index] : starts[index + 1]].tobytes()
            rows.append((number, row, shape, name, facts.name.casefold(), bool(labelled and name)))
            self.counts[facts.role] += 1
            self.tallest = max(self.tallest, facts.height)
            self._has_highlights |= facts.highlight
        boxes = np.column_stack([np.arange(len(rows)) + first, low[kept], high[kept]])
        self._db.executemany("INSERT INTO features VALUES (?, ?, ?, ?, ?, ?)", rows)
        self._db.executemany(
            "INSERT INTO boxes VALUES (?, ?, ?, ?, ?)", boxes[:, [0, 1, 3, 2, 4]].tolist()
        )
