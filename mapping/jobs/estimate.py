"""What a job will cost, from the speed that this machine has shown."""

from __future__ import annotations

import time
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from ...stylize.engines.contract import EngineRequest, Tile
from ...stylize.engines.registry import abilities, is_interactive, recogniser_of
from ...stylize.raster.grid import TILE, Tiling
from ...stylize.raster.pixels import with_alpha
from ...stylize.styles import DiffusionStyle, InkStyle, Style
from .. import settings
from ..install.host import open_engine
from ..render.recipe import Recipe

BYTES_PER_PIXEL = 2.0
"""A compressed cartoon with its overviews."""

LONG_SECONDS = 60.0
LONG_TILES = 4
"""A job of unknown speed counts as long beyond this."""

FIRST_PIXELS, LEAST_PIXELS = 256**2, TILE**2 // 2
"""Small jobs are mostly fixed costs: they give a first guess, but never replace a better one."""

SCENE_MEGAPIXELS = 2.0
"""Opening a scene takes about as long as drawing this many, whatever the size of the job."""

GUIDED_STEP = 1.6
"""The cost of a step with classifier-free guidance, against one without."""

ILLUSTRATOR_OVER_INK = 4
"""A guess for the first job, as the recogniser takes too long to start to be tried."""


@dataclass(frozen=True)
class Estimate:
    """`seconds` is unknown until a diffusion style has run once."""

    tiles: int
    size: float
    seconds: float | None

    @property
    def long(self) -> bool:
        return self.tiles > LONG_TILES if self.seconds is None else self.seconds > LONG_SECONDS


def estimate(recipe: Recipe) -> Estimate:
    """Size up a recipe."""
    frame, style = recipe.frame, recipe.running_style
    pixels, tiles = frame.width * frame.height, len(Tiling(frame.width, frame.height))
    speed, effort = _speed(style), _work(style)[1]
    seconds = None if speed is None else speed * effort * _megapixels(style, pixels)
    return Estimate(tiles, pixels * BYTES_PER_PIXEL, seconds)


def learn_speed(style: Style, seconds: float, pixels: int) -> None:
    """Remember how long some pixels took."""
    kind, effort = _work(style)
    speeds = settings.SPEEDS.get()
    if pixels >= (LEAST_PIXELS if kind in speeds else FIRST_PIXELS):
        settings.SPEEDS.set({**speeds, kind: seconds / effort / _megapixels(style, pixels)})


def _megapixels(style: Style, pixels: int) -> float:
    return pixels / 1e6 + SCENE_MEGAPIXELS * abilities(style).wants_scene


def _speed(style: Style) -> float | None:
    """Seconds a megapixel, if this computer has shown them or can do so at once."""
    kind, _ = _work(style)
    if kind not in settings.SPEEDS.get() and is_interactive(style):
        if abilities(style).wants_scene:
            ink = _speed(InkStyle())
            return ink and ILLUSTRATOR_OVER_INK * ink
        _try_out(style)
    return settings.SPEEDS.get().get(kind)


def _work(style: Style) -> tuple[str, float]:
    """A name for styles of one speed on one device, and this style's multiple of that."""
    if not isinstance(style, DiffusionStyle):
        return recogniser_of(style) or style.engine, 1.0
    where = settings.SCHEDULER.get() or settings.DEVICE.get()
    effort = style.steps * (GUIDED_STEP if style.guidance > 1 else 1)
    return f"{style.base.path} {style.preset} {where}", effort


def _try_out(style: Style, side: int = 256) -> None:
    noise = np.random.default_rng(0).integers(0, 256, (side, side, 3), np.uint8)
    with closing(open_engine(EngineRequest(style))) as engine:
        started = time.perf_counter()
        engine.paint(Tile(with_alpha(noise)))
        learn_speed(style, time.perf_counter() - started, side**2)
