"""Gathers every measure over files or folders, beside the paper's figures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import Any, Callable

from ..stylize.errors import ModelError
from . import classical, learned
from .pairs import Pair, match, read_pair
from .pieces import pieces


@dataclass(frozen=True)
class Score:
    """One measure. Without a value, `unavailable` says why."""

    label: str
    paper: float | None = None
    """What Chen et al. (2025) report for their 60 scenes."""
    value: float | None = None
    source: float | None = None
    """The same measure on the source, where it takes a single picture."""
    unavailable: str | None = None


BLANK = {
    "ssim": Score("SSIM", 0.865, unavailable="the pictures are too small"),
    "lpips": Score("LPIPS", 0.138, unavailable="the pictures are too small"),
    "clip_similarity": Score("CLIP similarity", 0.911, unavailable="the pictures are too small"),
    "fid": Score("FID", 177, unavailable="it needs two folders of pictures"),
    "shift": Score("Shift, px", unavailable="the pictures are too small or too plain"),
    "seam_ratio": Score("Seam ratio", unavailable="no tile border crosses the result"),
    "tone_step": Score("Tone step", unavailable="no tile border has like ground on both sides"),
    "edge_recall": Score("Edge recall", unavailable="the source has no edges"),
    "flatness": Score("Flatness", unavailable="the pictures are too small"),
    "colourfulness": Score("Colourfulness"),
}
"""Every score in order, as it stands when there was nothing to measure."""

WORST_COUNTS = ("shift", "seam_ratio", "tone_step")
"""Faults, of which a folder reports the worst. Of the other measures it reports the mean."""


def evaluate(
    source: str | PathLike[str], result: str | PathLike[str], clip: str = learned.CLIP
) -> dict[str, Score]:
    """Score a result against its source, or a folder of results against a folder of sources."""
    files = match(Path(source), Path(result))
    readings: dict[tuple[str, str], list[float]] = {}
    networks = _Networks(clip, with_fid=Path(source).is_dir())
    for paths in files:
        pair = read_pair(*paths)
        for place, reading in _read(pair).items():
            if reading is not None:
                readings.setdefault(place, []).append(reading)
        networks.add(pair)
    scores = {**BLANK, **networks.scores()}
    for (name, column), values in readings.items():
        pool: Callable[[Sequence[float]], float] = max if name in WORST_COUNTS else fmean
        changes: dict[str, Any] = {column: pool(values), "unavailable": None}
        scores[name] = replace(scores[name], **changes)
    return scores


def format_table(scores: dict[str, Score]) -> str:
    """The scores as aligned text."""
    lines = [f"{'Measure':<16}{'Result':>12}{'Source':>9}{'Paper':>9}"]
    for score in scores.values():
        value = "unavailable" if score.value is None else _figure(score.value)
        line = f"{score.label:<16}{value:>12}{_figure(score.source):>9}{_figure(score.paper):>9}"
        lines.append(f"{line}  {score.unavailable or ''}".rstrip())
    return "\n".join(lines)


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:.{3 if value < 10 else 1}f}"


def _read(pair: Pair) -> dict[tuple[str, str], float | None]:
    """The classical measures, by score and column."""
    return {
        ("ssim", "value"): classical.ssim(pair.source, pair.result),
        ("shift", "value"): classical.shift(pair.source, pair.result),
        ("edge_recall", "value"): classical.edge_recall(pair.source, pair.result),
        ("seam_ratio", "value"): classical.seam_ratio(pair.result, pair.columns, pair.rows),
        ("seam_ratio", "source"): classical.seam_ratio(pair.source, pair.columns, pair.rows),
        ("tone_step", "value"): classical.tone_step(
            pair.source, pair.result, pair.columns, pair.rows
        ),
        ("flatness", "value"): classical.flatness(pair.result),
        ("flatness", "source"): classical.flatness(pair.source),
        ("colourfulness", "value"): classical.colourfulness(pair.result),
        ("colourfulness", "source"): classical.colourfulness(pair.source),
    }


class _Networks:
    """The learned measures. They load on first use, so that bad input is refused at once."""

    def __init__(self, clip: str, with_fid: bool) -> None:
        self._waiting: dict[str, Callable[[], learned.Measure]] = {
            "lpips": learned.Lpips,
            "clip_similarity": lambda: learned.ClipSimilarity(clip),
        }
        if with_fid:
            self._waiting["fid"] = learned.Fid
        self._running: dict[str, learned.Measure] = {}
        self._failed: dict[str, Score] = {}

    def add(self, pair: Pair) -> None:
        if min(pair.source.shape[:2]) < learned.LEAST_SIDE:
            return
        while self._waiting:
            name, start = self._waiting.popitem()
            try:
                self._running[name] = learned.load(start)
            except ModelError as error:
                self._failed[name] = replace(BLANK[name], unavailable=str(error))
        for (source, result), known in pieces(pair.source, pair.result):
            for measure in self._running.values():
                measure.add(source, result, float(known.sum()))

    def scores(self) -> dict[str, Score]:
        scores = dict(self._failed)
        for name, measure in self._running.items():
            try:
                scores[name] = replace(BLANK[name], value=measure.value(), unavailable=None)
            except ModelError as error:
                scores[name] = replace(BLANK[name], unavailable=str(error))
        return scores
