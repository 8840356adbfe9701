"""Scores a recogniser, through the job's own code, on places that training never saw."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
from rasterio.features import rasterize
from scipy import ndimage

from ..api import stylize_array
from ..execution.opener import open_engine
from ..scores.classical import edge_recall
from ..stylize.analysis.cover import Cover
from ..stylize.engines.contract import EngineRequest
from ..stylize.pipeline.land_cover import LandCover
from ..stylize.pipeline.source import ArraySource
from ..stylize.pipeline.store import TileStore
from ..stylize.raster.grid import Window
from ..stylize.raster.ground import Ground
from ..stylize.styles import IllustratorStyle
from .places import (
    HELD_OUT_DEPARTMENTS,
    PATCH_METRES,
    Place,
    footprints,
    read_pair,
    read_rgba,
    sketched,
)
from .sketches import ALLOWED, BITS

BUILDING, WATER = Cover.BUILDING + 1, Cover.WATER + 1

WATER_MEASURES = {"water": "water found", "dry": "dry land taken for water"}

CANVAS_METRES = 0.7
"""A map canvas seldom shows a photo at its own resolution, so water is scored at this one too."""


def classify(pixels: np.ndarray, metres: float, recogniser: str) -> np.ndarray:
    """The classes of RGBA pixels."""
    source = ArraySource(pixels)
    source.ground = Ground(metres=metres)
    request = EngineRequest(IllustratorStyle(recogniser=recogniser))
    classes = np.empty(pixels.shape[:2], np.uint8)
    with closing(TileStore()) as store:
        for window, tile in LandCover(source, request, open_engine, store).classes():
            classes[window.within(Window(0, 0, 0, 0))] = tile
    return classes


def scores(data: Path, recogniser: str) -> Iterator[tuple[str, float]]:
    """Each measure, by name."""
    ortho = data / "landcover/guided/boston_leaf_off/ortho.tif"
    found = classify(read_rgba(ortho), 1.0, recogniser) == BUILDING
    built = rasterize(footprints(ortho), found.shape)
    yield "building IoU, Boston, 1 m", _iou(found, built > 0)

    for department in HELD_OUT_DEPARTMENTS:
        pairs = [
            *map(read_pair, sorted(data.glob(f"landcover/labelled/flair_toy/{department}*.jpg")))
        ]
        found = np.stack([classify(pixels, PATCH_METRES, recogniser) for pixels, _ in pairs])
        truth = np.stack([mask for _, mask in pairs])
        for cover in (Cover.BUILDING, Cover.PAVED, Cover.TREE):
            known = np.isin(truth, (0, 9), invert=True)
            overlap = _iou(found[known] == cover + 1, truth[known] == cover + 1)
            yield f"{cover.name.lower()} IoU, FLAIR {department}, 0.2 m", overlap

    for place in sketched(data, "held_out"):
        scales = {Path(place.name).stem: place.metres}
        if CANVAS_METRES / 4 < place.metres < CANVAS_METRES:
            scales[f"{Path(place.name).stem}, {CANVAS_METRES} m"] = CANVAS_METRES
        for name, metres in scales.items():
            for label, share in water_shares(place, metres, recogniser).items():
                yield f"{WATER_MEASURES[label]}, {name}", share


def water_shares(place: Place, metres: float, recogniser: str) -> dict[str, float]:
    """How much of what is labelled water, and dry, is taken for water at some pixel size."""
    size = [round(side * place.metres / metres) for side in place.pixels.shape[1::-1]]
    pixels = cv2.resize(place.pixels, size, interpolation=cv2.INTER_AREA)
    allowed = cv2.resize(place.labels[..., ALLOWED], size, interpolation=cv2.INTER_NEAREST_EXACT)
    wet = classify(pixels, metres, recogniser) == WATER
    labelled = {label: wet[allowed == BITS[label]] for label in WATER_MEASURES}
    return {label: float(found.mean()) for label, found in labelled.items() if found.size}


def built_edge_recall(data: Path, style: str) -> float:
    """The share of the photos' edges on and beside buildings and paving that a style keeps."""
    files = (
        f
        for f in data.glob("landcover/labelled/flair_toy/*.jpg")
        if f.name.startswith(HELD_OUT_DEPARTMENTS)
    )
    kept = []
    for pixels, mask in map(read_pair, sorted(files)):
        built = ndimage.binary_dilation(np.isin(mask, (BUILDING, Cover.PAVED + 1)), iterations=4)
        pair = pixels, stylize_array(pixels, style, pixel_size=PATCH_METRES)
        source, result = (np.dstack([picture[..., :3], built * np.uint8(255)]) for picture in pair)
        if (recall := edge_recall(source, result)) is not None:
            kept.append((recall, built.sum()))
    return float(np.average([recall for recall, _ in kept], weights=[area for _, area in kept]))


def _iou(found: np.ndarray, truth: np.ndarray) -> float:
    return float((found & truth).sum() / (found | truth).sum())
