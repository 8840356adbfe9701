"""Finds the parts of a cartoon that differ between two sets of touch-ups.

A touch-up changes more than its own ground: a roof that it removes may reach far out, a wood is
spaced anew, and a name may push others aside. So the two scenes are compared, thing by thing.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import cast

import numpy as np

from ..analysis.scene import MOST_RAISED, Buildings, Scene, Trees
from ..pipeline.loop import Drawing
from ..pipeline.scene_cells import SceneCells
from ..pipeline.source import grid_of
from ..raster.canvas import Canvas
from ..raster.grid import Window
from ..styles import InkStyle

CROWN_REACH = 1.5
"""In radii."""


def differing(before: Sequence[str], after: Sequence[str]) -> set[str]:
    """What was added to a list, taken from it, or moved in it."""
    edits = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    return {
        item
        for kind, start, stop, new_start, new_stop in edits
        if kind != "equal"
        for item in (*before[start:stop], *after[new_start:new_stop])
    }


def changed_windows(before: Drawing, after: Drawing, touched: Sequence[Window]) -> list[Window]:
    """Windows of the output, none over another. `touched` holds the touch-ups that differ."""
    old, new = (cast(SceneCells, drawing.understanding) for drawing in (before, after))
    grid, rise = new.grid, cast(InkStyle, after.style).rise
    reach = after.info.layout.reach * new.drawn_metres / new.metres
    windows = []
    for part in touched:
        place = grid_of(after.source).canvas(part, grid)
        own = np.array([_box(place.covering().moved(*new.cells.corner), 0.0)])
        boxes = [own]
        for cell in new.cells.touching(place.covering(max(new.reach, math.ceil(reach)))):
            was, now = _things(old.scene(cell)), _things(new.scene(cell))
            boxes.append(np.array([now.get(key) or was[key] for key in was.keys() ^ now.keys()]))
            # A highlight changes the things in it, though the scene keeps them as they were.
            things = np.array([*now.values()]).reshape(-1, 5)
            overlaps = (things[:, 2:4] > own[:, :2]) & (things[:, :2] < own[:, 2:4])
            boxes.append(things[overlaps.all(1)])
        joined = np.concatenate([found.reshape(-1, 5) for found in boxes])
        margin = reach + rise * np.minimum(joined[:, 4:], MOST_RAISED) / new.metres
        low = np.floor((joined[:, :2] - margin).min(0)).astype(int) - new.cells.corner
        high = np.ceil((joined[:, 2:4] + margin).max(0)).astype(int) - new.cells.corner
        around = Window(*low.tolist(), *(high - low).tolist())
        windows.append(grid.canvas(around, after.output).covering())
    for label in set(before.labels) ^ set(after.labels):
        spread = math.ceil((len(label.text) / 2 + 2) * label.size)
        windows.append(Canvas(label.x, label.y, 0, 0).covering(spread))
    return list(_merged([window.intersect(after.output.whole) for window in windows]))


def _box(window: Window, height: float) -> tuple[float, ...]:
    return window.x, window.y, window.x + window.width, window.y + window.height, height


def _things(scene: Scene) -> dict[bytes, tuple[float, ...]]:
    """The bounds and the height of each building and tree, by all that there is to it."""
    (table, outlines), trees = scene.buildings, Trees(*scene.trees.T)
    shapes = np.split(outlines.points, outlines.starts[1:-1])
    keys = [row.tobytes() + shape.tobytes() for row, shape in zip(table, shapes)]
    houses = np.column_stack([*outlines.bounds(), Buildings(*table.T).height])
    spread = CROWN_REACH * trees.radius
    crowns = trees.x - spread, trees.y - spread, trees.x + spread, trees.y + spread, trees.height
    boxes = np.concatenate([houses, np.column_stack(crowns)]).tolist()
    return dict(zip([*keys, *(row.tobytes() for row in scene.trees)], map(tuple, boxes)))


def _merged(windows: list[Window]) -> Iterator[Window]:
    windows = [window for window in windows if window.width and window.height]
    while windows:
        last = windows.pop()
        other = next((w for w in windows if min(w.intersect(last)[2:]) > 0), None)
        if other is None:
            yield last
        else:
            corners = np.array([_box(last, 0), _box(other, 0)], int)
            low, high = corners[:, :2].min(0), corners[:, 2:4].max(0)
            windows.remove(other)
            windows.append(Window(*low.tolist(), *(high - low).tolist()))
