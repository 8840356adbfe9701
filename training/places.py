"""Loads the labelled imagery, a place at a time. `docs/recognition.md` credits the sources."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
import pyogrio.raw
import rasterio
import rasterio.warp
import shapely

from .sketches import (
    ALLOWED,
    ANY,
    BITS,
    IS_RIM,
    IS_STREET,
    NO,
    RIM_METRES,
    UNKNOWN,
    YES,
    blank_labels,
    draw_roofs,
    draw_view,
    read_views,
)

FINEST = 0.25
"""Metres a pixel. Finer imagery is reduced to this as it is loaded."""

CLOSE_UP, CLOSE_UP_METRES, CLOSE_UP_SHARE = 4, 0.1, 1.6
"""A photo with no scale may be recognised this many times too large, and lawns then look wet."""

LISTS = "japan", "elsewhere"

PATCH, PATCH_METRES = 512, 0.2
HELD_OUT_DEPARTMENTS = ("D006", "D007")

GREEN = BITS["tree"] | BITS["grass"] | BITS["crop"]
FLAIR = np.array([ANY, *(1 << n for n in range(7)), ANY, BITS["tree"] | BITS["grass"]], np.uint8)
DUBAI = np.array(
    [ANY, BITS["dry"], BITS["paved"] | BITS["bare"], BITS["water"], *[BITS["dry"]] * 5, GREEN],
    np.uint8,
)
"""The classes that each value of a mask allows. Dubai's blocks and bare ground are too coarse."""

ZONES = {"beziers": 14, "airport": 7, "lagoon": 7, "vineyards": 5, "garrigue": 3, "quarry": 0.7}
"""How often each zone of FLAIR is shown, in the same units as `SHARES`."""

SHARES = {"namie": 15, "banepa": 7, "zurich": 4, "kumamoto": 3, "flair_france": 0.3}
SHARES.update({"sentinel2": 1.8, "RGB.byte": 1.8})
SHARE = 0.8


@dataclass
class Place:
    """RGBA imagery and its labels."""

    name: str
    pixels: np.ndarray
    labels: np.ndarray
    metres: float
    share: float = SHARE
    odds: np.ndarray | None = None
    """The teacher's odds, on a grid of any size over the same ground."""
    smaller: dict[int, np.ndarray] = field(default_factory=dict)

    def reduced(self, factor: int) -> np.ndarray:
        if factor == 1:
            return self.pixels
        if factor not in self.smaller:
            self.smaller[factor] = _resize(self.pixels, 1 / factor)
        return self.smaller[factor]


@dataclass
class Crop:
    """RGB pixels and their labels, with the teacher's odds at half their size."""

    pixels: np.ndarray
    labels: np.ndarray
    odds: np.ndarray
    metres: float


def training_places(data: Path) -> list[Place]:
    """Every place that the weights learn from."""
    labelled = data / "landcover/labelled"
    places = [_flair_zone(labelled / "flair_herault", zone) for zone in ZONES]
    for file in sorted(labelled.glob("flair_toy/*.jpg")):
        if not file.name.startswith(HELD_OUT_DEPARTMENTS):
            places.append(_flair(file.stem, *read_pair(file), share=0.5))
    for file in sorted(labelled.glob("dubai/*.jpg")):
        pixels, mask = read_pair(file)
        labels = blank_labels(*mask.shape)
        labels[..., ALLOWED] = DUBAI[mask]
        places.append(Place(f"dubai/{file.stem}", pixels, labels, 1.0, 0.05))
    return [*places, *sketched(data, *LISTS), *sketched(data, *LISTS, close_up=True)]


def sketched(data: Path, *lists: str, close_up: bool = False) -> Iterator[Place]:
    """The places in some lists of model-labelled shapes, or close-ups of the finest of them."""
    for name, views in read_views(*lists).items():
        (metres,) = views[0].option("metres")
        if close_up and metres > CLOSE_UP_METRES:
            continue
        metres *= CLOSE_UP if close_up else 1
        zoom = min(metres / FINEST, 1)
        pixels = _resize(read_rgba(data / name), zoom)
        labels = blank_labels(*pixels.shape[:2])
        if "banepa" in name:
            labels[:] = BITS["open"], UNKNOWN, NO
            rings = map(shapely.get_coordinates, shapely.get_rings(footprints(data / name)))
            outlines = [np.rint(ring * zoom - 0.5).astype(np.int32) for ring in rings]
            draw_roofs(labels, outlines, metres / zoom)
        for view in views:
            draw_view(view, labels, zoom, metres / zoom)
        labels[pixels[..., 3] < 255] = ANY, UNKNOWN, UNKNOWN
        share = next((share for word, share in SHARES.items() if word in name), SHARE)
        share = CLOSE_UP_SHARE if close_up else share
        yield Place(name, pixels, labels, metres / zoom, share)


def footprints(ortho: Path) -> np.ndarray:
    """The polygons of the buildings that lie beside an orthophoto, in its pixels."""
    meta, _, shapes, _ = pyogrio.raw.read(ortho.with_name("vectors.gpkg"), "buildings")
    with rasterio.open(ortho) as dataset:

        def in_pixels(points: np.ndarray) -> np.ndarray:
            places = rasterio.warp.transform(meta["crs"], dataset.crs, *points.T)
            return np.transpose(~dataset.transform * np.array(places))

        return shapely.transform(shapely.get_parts(shapely.from_wkb(shapes)), in_pixels)


def read_rgba(file: Path) -> np.ndarray:
    """The first three bands of a file. A fourth may be infrared, so only black is transparent."""
    with rasterio.open(file) as dataset:
        rgb = dataset.read([1, 2, 3])
        known = dataset.dataset_mask() > 0 if dataset.count == 3 else rgb.any(0)
    return np.dstack([*rgb, known * np.uint8(255)])


def read_pair(file: Path) -> tuple[np.ndarray, np.ndarray]:
    """A labelled patch as RGBA, and its mask."""
    with rasterio.open(file.with_suffix(".png")) as mask:
        return read_rgba(file), mask.read(1)


def _flair_zone(folder: Path, zone: str) -> Place:
    """Join a zone's patches, so that crops can be wider than one."""
    files = {
        tuple(PATCH * int(n) for n in re.findall(r"\d+", file.stem)): file
        for file in folder.glob(f"{zone}_*.jpg")
    }
    shape = np.max(list(files), 0) + PATCH
    pixels, mask = np.zeros((*shape, 4), np.uint8), np.zeros(shape, np.uint8)
    for (y, x), file in files.items():
        pixels[y : y + PATCH, x : x + PATCH], mask[y : y + PATCH, x : x + PATCH] = read_pair(file)
    return _flair(zone, pixels, mask, ZONES[zone])


def _flair(name: str, pixels: np.ndarray, mask: np.ndarray, share: float) -> Place:
    pixels = _resize(pixels, PATCH_METRES / FINEST)
    allowed = FLAIR[cv2.resize(mask, pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)]
    labels = blank_labels(*allowed.shape)
    labels[..., ALLOWED] = allowed
    built = (allowed == BITS["building"]).astype(np.uint8)
    rim = cv2.morphologyEx(built, cv2.MORPH_GRADIENT, _disc(RIM_METRES / FINEST / 2))
    labels[..., IS_RIM] = np.where(rim, YES, NO)
    labels[..., IS_STREET] = _streets(allowed)
    labels[allowed == ANY] = ANY, UNKNOWN, UNKNOWN
    return Place(name, pixels, labels, FINEST, share)


def _streets(allowed: np.ndarray) -> np.ndarray:
    """FLAIR has one class of paving. Long and narrow is a street; wide or short is not."""
    paved = (_resize((allowed == BITS["paved"]) * np.uint8(255), FINEST) > 127).astype(np.uint8)
    wide = cv2.morphologyEx(paved, cv2.MORPH_OPEN, _disc(11))

    def runs(metres: int) -> np.ndarray:
        found = np.zeros_like(paved)
        for angle in np.linspace(0, np.pi, 32, endpoint=False):
            x, y = np.rint(metres // 2 * np.array([np.cos(angle), np.sin(angle)])).astype(int)
            centre, line = metres // 2, np.zeros((metres + 1, metres + 1), np.uint8)
            cv2.line(line, (centre - x, centre - y), (centre + x, centre + y), 1, 2)
            found |= cv2.morphologyEx(paved, cv2.MORPH_OPEN, line)
        return found

    squares = cv2.morphologyEx(paved, cv2.MORPH_OPEN, _disc(17))
    answer = np.where(runs(20) > squares, UNKNOWN, NO).astype(np.uint8)
    answer[runs(50) > cv2.dilate(wide, _disc(4))] = YES
    answer = cv2.resize(answer, allowed.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    # Dirt tracks are labelled bare.
    return np.where(
        allowed == BITS["paved"], answer, np.where(allowed == BITS["bare"], UNKNOWN, NO)
    )


def _disc(radius: float) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(radius) + 1,) * 2)


def _resize(pixels: np.ndarray, zoom: float) -> np.ndarray:
    return cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
