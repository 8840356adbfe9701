"""A bake from start to finish: pick tiles, paint them, train, score, publish."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Callable

from ..analysis.tone import measure_tone
from ..engines.baked.baked_engine import BakedEngine
from ..engines.contract import EngineOpener, EngineRequest, Tile
from ..engines.registry import is_drawn_as_map, recogniser_of, underpainting
from ..errors import EngineError, SourceError, StyleError
from ..pipeline.destination import Destination, saving
from ..pipeline.source import Source
from ..pipeline.store import TileStore
from ..progress import Report, quiet
from ..raster.nodata import fill_nodata
from ..raster.pixels import Pixels
from ..styles import BakedStyle, Style
from .outputs import Outputs, check_outputs, drafts_of, publish
from .samples import ENOUGH_TILES, Sample, pick_samples
from .sheet import comparison_sheet, encode_png
from .student_scores import Scores, score
from .teacher import Lessons, Pair, Teacher
from .underpainter import Underpainter

Trainer = Callable[
    [Sequence[Pixels], dict[str, Any], Report], tuple[dict[str, Any], Sequence[Pixels]]
]
"""`training.train`, here or in a worker. It takes and gives only what the pipe can carry."""

DEFAULT_MINUTES = 5.0
READING_SHARE, UNDERPAINTING_SHARE, TEACHING_SHARE = 0.1, 0.1, 0.3
"""Of the time that is left when each begins."""
CLOSING_SECONDS, CLOSING_SECONDS_PER_MEGAPIXEL = 1.0, 6.0
"""Set aside to draw, score and save the held-out tiles."""
SPARE_SHARE = 0.02
"""For what no clock here sees, such as starting and ending the process."""

HOLD_OUT_EVERY, MOST_HELD_OUT = 6, 4


@dataclass(frozen=True)
class BakeResult:
    """A finished bake."""

    path: Path
    """The style file."""
    weights: Path
    picture: Path
    """Source, teacher and student, on the held-out tiles."""
    ssim: float
    sharpness: float
    """The student's edge sharpness over the teacher's. Both scores are on the held-out tiles."""
    trained_tiles: int
    held_out_tiles: int
    reused_tiles: int
    """Tiles taken from an earlier, broken run."""
    steps: int
    device: str
    seconds: float


def bake(
    sources: Sequence[Source],
    request: EngineRequest,
    output: Path,
    open_engine: EngineOpener,
    train: Trainer,
    minutes: float = DEFAULT_MINUTES,
    overwrite: bool = False,
    report: Report = quiet,
) -> BakeResult:
    """Distil a style into a network. After any failure, the same call reuses the painted tiles."""
    if not 0 < minutes < math.inf:
        raise EngineError(f"The time to bake must be a positive number of minutes, not {minutes}.")
    teacher, under = request.style, underpainting(request.style)
    if recogniser_of(teacher) and not under:
        raise StyleError(
            f"{teacher.name} draws the things that it recognises, which a student cannot learn. "
            "Bake a diffusion style."
        )
    boldness = 1.0 if teacher.boldness == "auto" else float(teacher.boldness)
    started, outputs = time.monotonic(), Outputs.named(output)
    deadline = started + 60 * minutes * (1 - SPARE_SHARE)
    with saving(output):
        check_outputs(outputs, overwrite, sources, teacher)
        with closing(Destination(output, overwrite)) as destination:
            samples = pick_samples(sources, READING_SHARE * 60 * minutes, report, boldness)
            _refuse_artwork(samples, teacher)
            if under:
                seconds = UNDERPAINTING_SHARE * (deadline - time.monotonic())
                samples = Underpainter(under, open_engine).underpaint(samples, seconds, report)
            destination.reserve(sum(sample.side**2 for sample in samples))
            lessons = _teach(samples, request, open_engine, destination.store, deadline, report)
            taught, held_out = _split(lessons.pairs)
            closing_time = _closing_seconds(held_out)
            facts, weights = _train(taught, train, request.device, deadline - closing_time, report)
            drafts = drafts_of(destination)
            drafts.weights.write_bytes(weights)
            student = _student_of(teacher, output.stem, drafts)
            scores = _examine(student, held_out, drafts.picture, report)
            outputs = publish(student, outputs, destination, overwrite)
    return BakeResult(
        *outputs,
        *scores,
        trained_tiles=len(taught),
        held_out_tiles=len(held_out),
        reused_tiles=lessons.reused,
        steps=facts["steps"],
        device=facts["device"],
        seconds=time.monotonic() - started,
    )


def _teach(
    samples: Sequence[Sample],
    request: EngineRequest,
    open_engine: EngineOpener,
    store: TileStore,
    deadline: float,
    report: Report,
) -> Lessons:
    if underpainting(request.style):
        # The samples bring it, so a cluster needs none of its files.
        request = replace(request, style=request.style.but(underpaint=""))
    with closing(open_engine(request, report)) as engine:
        seconds = TEACHING_SHARE * (deadline - time.monotonic())
        return Teacher(engine, request.style, store).teach(samples, seconds, report)


def _refuse_artwork(samples: Sequence[Sample], style: Style) -> None:
    """The job loop hands maps to the ink engine, so no teacher or student ever draws one."""
    tone = measure_tone([sample.pixels for sample in samples[:ENOUGH_TILES]])
    if is_drawn_as_map(style, tone.artwork):
        raise SourceError(
            "This is treated as flat artwork, which only the ink engine draws. Bake from photos, "
            'or set the treatment to "photo".'
        )


def _split(pairs: Sequence[Pair]) -> tuple[list[Pair], list[Pair]]:
    """The pairs to train on, and those to hold out. The first are the most unusual, and stay."""
    count = min(max(len(pairs) // HOLD_OUT_EVERY, 1), MOST_HELD_OUT)
    held = [len(pairs) * (2 * index + 1) // (2 * count) for index in range(count)]
    return [p for index, p in enumerate(pairs) if index not in held], [pairs[i] for i in held]


def _closing_seconds(held_out: Sequence[Pair]) -> float:
    megapixels = sum(len(pair.source) ** 2 for pair in held_out) / 1e6
    return CLOSING_SECONDS + CLOSING_SECONDS_PER_MEGAPIXEL * megapixels


def _train(
    pairs: Sequence[Pair], train: Trainer, device: str, deadline: float, report: Report
) -> tuple[dict[str, Any], bytes]:
    pictures = [picture for pair in pairs for picture in (fill_nodata(pair.source), pair.cartoon)]
    # A time of day means the same in a worker, however long that takes to start.
    options = {"device": device, "until": time.time() + deadline - time.monotonic()}
    facts, (weights,) = train(pictures, options, report)
    return facts, weights.tobytes()


def _student_of(teacher: Style, name: str, drafts: Outputs) -> BakedStyle:
    return BakedStyle(
        name=name,
        description=f"Baked from {teacher.name}.",
        treatment=teacher.treatment,
        boldness=teacher.boldness,
        weights=str(drafts.weights),
    )


def _examine(student: BakedStyle, pairs: Sequence[Pair], picture: Path, report: Report) -> Scores:
    """Score the saved weights with the engine that a colleague will use."""
    engine, drawn = BakedEngine(student), []
    for index, pair in enumerate(pairs):
        report("Scoring", index / len(pairs))
        drawn.append(engine.paint(Tile(pair.source)))
    picture.write_bytes(encode_png(comparison_sheet(pairs, drawn)))
    return score(pairs, drawn)
