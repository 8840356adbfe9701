"""What an engine is: a function from a tile to pixels."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Callable, Protocol

from ..analysis.tone import Tone
from ..array_types import NDArray
from ..progress import Report, quiet
from ..raster.canvas import Canvas
from ..raster.grid import Layout
from ..raster.ground import Ground
from ..raster.pixels import Pixels
from ..styles import Style

DEVICES = re.compile(r"auto|cpu|mps|cuda(:(\d+|all))?")


@dataclass(frozen=True)
class Tile:
    """RGBA pixels of any size, their place in the whole picture, and that picture's tone."""

    pixels: Pixels
    x: int = 0
    y: int = 0
    tone: Tone = field(default_factory=Tone)
    ground: Ground = field(default_factory=Ground)
    """Whatever is random or periodic is seeded by this, and not by `x` and `y`."""
    guides: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """What is known of the ground apart from its colours; see `analysis/scene.py`."""
    part: Canvas | None = None
    """What to paint, if not the tile's own pixels, all of them."""

    @property
    def canvas(self) -> Canvas:
        return self.part or Canvas(0, 0, self.pixels.shape[1], self.pixels.shape[0])


@dataclass(frozen=True)
class EngineRequest:
    """Which engine to start, and where."""

    style: Style
    device: str = "auto"
    scheduler: str = ""
    megapixels: float = 1.0
    """The size of the job, which decides whether slow preparation repays itself."""
    recogniser: str = ""
    """Start this recogniser instead of the style's engine. It paints odds, at half size."""

    @property
    def engine(self) -> str:
        return self.recogniser or self.style.engine


@dataclass(frozen=True)
class EngineInfo:
    """What a started engine says of itself."""

    layout: Layout
    lanes: int = 1
    """How many tiles it paints at once."""
    device: str = "cpu"
    fingerprint: str = ""
    """Changes with the content of the weights, and is the same on every machine."""


class Engine(Protocol):
    """Paints tiles. `paint` is called from up to `info.lanes` threads at once."""

    info: EngineInfo

    def paint(self, tile: Tile, report: Report = quiet) -> Pixels:
        """Return the cartoon as RGB, on the tile's canvas."""

    def close(self) -> None:
        """End the job. Loaded networks may stay warm for the next one."""


EngineOpener = Callable[[EngineRequest, Report], Engine]
