"""Has the teacher paint as many tiles, and as large, as its time allows."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from ..engines.contract import Engine
from ..errors import Cancelled, EngineError
from ..pipeline.store import TileStore, tile_digest
from ..progress import Report
from ..raster.pixels import Pixels, with_alpha
from ..styles import Style
from .samples import ENOUGH_TILES, LEAST_TILES, OVERTIME, SIDES, Sample

STAGE = "Painting examples"
FIRST_SIDE = 256
"""The teacher's speed is not known at first. Much less than this starves it of context."""


class Pair(NamedTuple):
    """A source tile as RGBA, and the teacher's cartoon of it as RGB."""

    source: Pixels
    cartoon: Pixels


class Lessons(NamedTuple):
    """All that the teacher has painted, and how many of those an earlier run had."""

    pairs: list[Pair]
    reused: int


class Late(Cancelled):
    """The time ran out in the middle of a tile. Every engine knows how to drop cancelled work."""


@dataclass(frozen=True)
class Teacher:
    """An open engine, whose every finished tile is kept in a store."""

    engine: Engine
    style: Style
    store: TileStore

    def teach(self, samples: Sequence[Sample], seconds: float, report: Report) -> Lessons:
        """Take the tiles that are kept, and paint the next ones for about `seconds`."""
        kept = [self._kept(sample) for sample in samples]
        pairs = [pair for pair in kept if pair]
        reused, started = len(pairs), time.monotonic()

        def watch(stage: str, fraction: float) -> None:
            spent = (time.monotonic() - started) / seconds if seconds > 0 else math.inf
            report(STAGE, min(max(spent, len(pairs) / len(samples)), 1.0))
            if spent > (OVERTIME if len(pairs) < LEAST_TILES else 1):
                raise Late

        side = min(FIRST_SIDE, samples[0].side)
        with suppress(Late):
            for sample in (sample for sample, pair in zip(samples, kept) if not pair):
                begun = time.monotonic()
                pairs.append(self._paint(sample.middle(side), watch))
                each, left = time.monotonic() - begun, started + seconds - time.monotonic()
                if each > left and len(pairs) >= LEAST_TILES:
                    break
                side = _next_side(side, sample.side, each, left)
        if len(pairs) < LEAST_TILES:
            raise self._too_slow(len(pairs) - reused, time.monotonic() - started)
        return Lessons(pairs, reused)

    def _kept(self, sample: Sample) -> Pair | None:
        for part in (sample.middle(side) for side in reversed(SIDES) if side <= sample.side):
            if self.store.has(part.window, self._digest(part)):
                return Pair(part.pixels, self.store.get(part.window)[..., :3])
        return None

    def _paint(self, sample: Sample, report: Report) -> Pair:
        report(STAGE, 0.0)
        cartoon = self.engine.paint(sample.tile, report)
        self.store.put(sample.window, self._digest(sample), with_alpha(cartoon))
        return Pair(sample.pixels, cartoon)

    def _digest(self, sample: Sample) -> str:
        return tile_digest(sample.tile, self.style, self.engine.info)

    def _too_slow(self, painted: int, seconds: float) -> EngineError:
        return EngineError(
            f"The time is too short to bake: {self.style.name} painted {painted} tile(s) in "
            f"{math.ceil(seconds)} s on {self.engine.info.device}, and it takes {LEAST_TILES}. "
            "Allow more minutes, or use a faster preset or device. Finished tiles are kept."
        )


def _next_side(side: int, largest: int, each: float, left: float) -> int:
    """One size up if there is time for enough of those, given that the last took `each` s."""
    larger = next((other for other in SIDES if side < other <= largest), side)
    return larger if ENOUGH_TILES * each * (larger / side) ** 2 <= left else side
