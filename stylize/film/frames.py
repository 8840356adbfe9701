"""Draws the frames of a flight."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import Callable, Protocol

import numpy as np

from ..progress import Report
from ..raster.pixels import Pixels
from .flight import Flight, Pose, motion
from .shot import Depth, Shot
from .steady import Key, in_between

KEY_SECONDS, KEY_RADIANS = 0.4, 0.06
"""The most time, and the most motion, from one drawn frame to the next."""


class Renderer(Protocol):
    """A scene that can be seen from anywhere."""

    def shot(self, pose: Pose, report: Report) -> Shot:
        """Its colours and depth."""

    def depth(self, pose: Pose, report: Report) -> Depth:
        """Its depth alone."""


def key_frames(flight: Flight, rate: int) -> list[int]:
    """The frames that are drawn. A loop ends on the frame after its last, which is its first."""
    poses = flight.poses + flight.poses[:1] * flight.loops
    wear = np.maximum(motion(poses) / KEY_RADIANS, 1 / (KEY_SECONDS * rate)).clip(None, 1)
    worn = np.append(0, wear.cumsum())
    marks = np.linspace(0, worn[-1], int(np.ceil(worn[-1] - 1e-6)) + 1)
    return np.unique(np.interp(marks, worn, np.arange(len(poses))).round().astype(int)).tolist()


def draw_frames(
    flight: Flight,
    rate: int,
    wanted: Iterable[int],
    renderer: Renderer,
    draw: Callable[[Shot], Pixels],
    report: Report,
) -> Iterator[tuple[int, Pixels]]:
    """Some frames as RGB. Each is the same whichever others are wanted."""
    keys = key_frames(flight, rate)

    def drawn(number: int) -> Key:
        shot = renderer.shot(flight.poses[number % len(flight.poses)], report)
        return Key(draw(shot), shot.depth)

    key = lru_cache(maxsize=2)(drawn)
    for number in wanted:
        after = keys[place := int(np.searchsorted(keys, number))]
        if number == after:
            yield number, key(number).cartoon
            continue
        before = keys[place - 1]
        share = (number - before) / (after - before)
        around = (key(before), 1 - share), (key(after), share)
        depth = renderer.depth(flight.poses[number], report)
        yield number, in_between(depth, around, partial(drawn, number))
