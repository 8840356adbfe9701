"""Reads the model-labelled shapes in `labels/`, and draws them as masks.

    @ FILE [metres M] [view X Y K | fit N] [streets]
    CLASS,CLASS all | area X Y X Y ... | box X Y X Y | line WIDTH : X Y ... | dots RADIUS : X Y ...

A line with @ starts a view of a file: its corner and how many pixels make a unit, or how many
units the longer side has. `streets` says that every street in the view is drawn. Each other line
allows some classes in some shapes, parted by semicolons, and later lines win. `road` is paving
that is a street, `roof` one whole building, `dry` anything but water, and `open` neither water
nor a building.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from ..stylize.analysis.cover import Cover

FOLDER = Path(__file__).with_name("labels")
VIEW_SIDE = 1000

ALLOWED, IS_STREET, IS_RIM = range(3)
"""The bands of a label: a bit for each class that it allows, and two answers."""
UNKNOWN, NO, YES = range(3)

ANY = 2 ** len(Cover) - 1
BITS = {cover.name.lower(): 1 << cover for cover in Cover}
BITS.update(road=BITS["paved"], roof=BITS["building"], unknown=ANY, dry=ANY - BITS["water"])
BITS["open"] = BITS["dry"] - BITS["building"]

RIM_METRES, VERGE_METRES = 1.2, 3.5


@dataclass
class View:
    """The words of a line with @, and the lines that follow it."""

    words: list[str]
    lines: list[str] = field(default_factory=list)

    def option(self, name: str, count: int = 1) -> list[float]:
        start = self.words.index(name) + 1 if name in self.words else len(self.words)
        return [float(word) for word in self.words[start : start + count]]


def read_views(*names: str) -> dict[str, list[View]]:
    """The views of each file that some lists of labels cover."""
    views: dict[str, list[View]] = {}
    for name in names:
        for line in (FOLDER / f"{name}.txt").read_text(encoding="utf-8").splitlines():
            if line.startswith("@"):
                views.setdefault(line.split()[1], []).append(view := View(line.split()))
            elif line and not line.startswith("#"):
                view.lines.append(line)
    return views


def blank_labels(height: int, width: int) -> np.ndarray:
    """Labels that say nothing."""
    labels = np.zeros((height, width, 3), np.uint8)
    labels[..., ALLOWED] = ANY
    return labels


def draw_view(view: View, labels: np.ndarray, zoom: float, metres: float) -> None:
    """Add a view to the labels of its file, which have `zoom` times the file's pixels a side."""
    x, y, unit = np.multiply(view.option("view", 3) or [0, 0, 1], zoom)
    if fit := view.option("fit"):
        unit = max(labels.shape[:2]) / fit[0]
    if "streets" in view.words:
        side = round(VIEW_SIDE * unit)
        labels[round(y) :, round(x) :][:side, :side, IS_STREET] = NO
    for line in view.lines:
        head, _, tail = line.partition(":")
        classes, kind, *rest = head.split()
        size = float(rest[0]) * unit if tail else 0
        shapes = [
            np.rint(np.array(shape.split(), float).reshape(-1, 2) * unit + (x, y)).astype(np.int32)
            for shape in (tail or " ".join(rest)).split(";")
        ]
        _draw(labels, classes, kind, shapes, size, metres)


def draw_roofs(labels: np.ndarray, outlines: list[np.ndarray], metres: float) -> None:
    """Label whole buildings. Their outlines are rough, so the class along them is left open."""
    inside = cv2.fillPoly(np.zeros(labels.shape[:2], np.uint8), outlines, 1) > 0
    labels[inside] = BITS["building"], NO, NO
    rim = np.zeros(labels.shape[:2], np.uint8)
    cv2.polylines(rim, outlines, True, 1, max(round(RIM_METRES / metres) - 1, 1))
    labels[rim > 0] = BITS["dry"], NO, YES


def _draw(
    labels: np.ndarray,
    classes: str,
    kind: str,
    shapes: list[np.ndarray],
    size: float,
    metres: float,
) -> None:
    if kind == "box":
        shapes = [np.array([a, (b[0], a[1]), b, (a[0], b[1])]) for a, b in shapes]
    if classes == "roof":
        draw_roofs(labels, shapes, metres)
        return

    def mask(size: float) -> np.ndarray:
        drawn = np.full(labels.shape[:2], kind == "all", np.uint8)
        if kind == "line":
            cv2.polylines(drawn, shapes, False, 1, max(round(size), 1))
        elif kind == "dots":
            for centre in np.concatenate(shapes).tolist():
                cv2.circle(drawn, centre, round(size), 1, -1)
        elif kind != "all":
            cv2.fillPoly(drawn, shapes, 1)
        return drawn > 0

    if classes == "road":
        verge = mask(size + VERGE_METRES / metres) & (labels[..., IS_STREET] == NO)
        labels[verge, IS_STREET] = UNKNOWN
        labels[mask(size)] = BITS["paved"], YES, NO
    else:
        labels[mask(size), ALLOWED] = sum(BITS[name] for name in classes.split(","))
