"""Draws the frames of a flight."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Protocol

import numpy as np

from ..progress import Report
from ..raster.grid import Window
from ..raster.pixels import Pixels
from .flight import Flight, Pose, motion
from .shot import Depth, Shot
from .shot_artist import ShotArtist, with_sky_and_haze
from .steady import Frame, Key, softness_for

KEY_SECONDS, KEY_RADIANS = 0.48, 0.11
"""The most time, and the most motion, from one drawn frame to the next."""

TEXTURES = {"wash": 0.4, "hatching": 0.15}
"""These fall anew in each drawing, which leaves less room for shimmer. They get this more blur."""

MOST_GAPS = 0.0005
"""If more than this share of a frame is hidden in both drawings, the frame is drawn too."""


class Renderer(Protocol):
    """A scene that can be seen from anywhere."""

    def shot(self, pose: Pose, report: Report) -> Shot:
        """Its colours and depth."""

    def depth(self, pose: Pose, report: Report) -> Depth:
        """Its depth alone."""


def key_frames(flight: Flight, rate: int) -> list[int]:
    """The frames that are drawn. A loop ends on the frame after its last, which is its first."""
    poses = flight.poses + flight.poses[:1] * flight.loops
    # The share of the way to the next key frame that each step takes.
    steps = np.maximum(motion(poses) / KEY_RADIANS, 1 / (KEY_SECONDS * rate)).clip(None, 1)
    progress = np.append(0, steps.cumsum())
    marks = np.linspace(0, progress[-1], int(np.ceil(progress[-1] - 1e-6)) + 1)
    return np.unique(np.interp(marks, progress, np.arange(len(poses))).round().astype(int)).tolist()


def drawn_frames(
    flight: Flight,
    rate: int,
    window: Window,
    wanted: Iterable[int],
    renderer: Renderer,
    artist: ShotArtist,
    report: Report,
) -> Iterator[tuple[int, Pixels]]:
    """The `window` of frames, as RGB. Each is the same whichever others are wanted."""
    keys = key_frames(flight, rate)
    extra = sum(blur * getattr(artist.request.style, name, 0) for name, blur in TEXTURES.items())

    def shoot(number: int) -> Shot:
        return renderer.shot(flight.poses[number % len(flight.poses)], report)

    def drawn(seen: Shot, softness: float | None = None) -> Key:
        cartoon, _ = artist.draw(seen, report)
        return Key(
            cartoon, seen.depth, artist.density, softness or softness_for(cartoon, seen) + extra
        )

    shot = lru_cache(maxsize=2)(shoot)
    key = lru_cache(maxsize=2)(lambda number: drawn(shot(number)))
    sky = lru_cache(maxsize=2)(lambda number: drawn(shot(number).emptied(), key(number).softness))
    for number in wanted:
        place = max(int(np.searchsorted(keys, number)), 1)
        before, after = keys[place - 1 : place + 1]
        share = (number - before) / (after - before)
        around = [(key(n), part) for n, part in ((before, 1 - share), (after, share)) if part]
        if number in keys:
            yield number, Frame(shot(number).depth.cropped(window), around).rgb()
            continue
        frame = Frame(renderer.depth(flight.poses[number], report).cropped(window), around)
        for end in (before, after):
            # The sky slides far behind the scene, which hides much of it from both drawings.
            if shot(end).pixels[..., 3].min() < 255:
                frame.fill_sky(sky(end))
        if frame.gaps > MOST_GAPS:
            frame.mend(drawn(shoot(number)))
        yield number, frame.rgb()


def plain_frames(
    flight: Flight, window: Window, wanted: Iterable[int], renderer: Renderer, report: Report
) -> Iterator[tuple[int, Pixels]]:
    """The scene as it is, under a sky."""
    for number in wanted:
        yield number, with_sky_and_haze(renderer.shot(flight.poses[number], report).cropped(window))
