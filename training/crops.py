"""Cuts training examples from the places, at any angle and at many scales."""

from __future__ import annotations

from functools import partial

import cv2
import numpy as np

from ..stylize.analysis.cover import BANDS, CLASSES, Cover
from ..stylize.raster.nodata import fill_nodata
from . import disguises
from .places import Crop, Place
from .rivers import add_river
from .sketches import ALLOWED, ANY, BITS
from .terraces import add_terraces

DISTANT = 0.2
"""The share of crops that are far coarser than usual, for the coarse pass and for satellites."""

GIANTS, WILD = 0.1, (Cover.TREE, Cover.TREE, Cover.BARE)
"""The share that are enlarged woods and rocks, as the labelled places have only small ones."""

RIVERS, GARDENS, TERRACES = 0.3, 0.15, 0.4
CANDIDATES = 4000


class Crops:
    """An endless, seeded supply. `metres` is the usual range of the pixels' size."""

    def __init__(self, places: list[Place], side: int, metres: tuple[float, float], seed: int):
        self._places, self._side, self._metres = places, side, np.log(metres)
        self._rng = np.random.default_rng(seed)
        shares = np.array([place.share for place in places])
        self._shares = shares / shares.sum()
        self._centres = [self._likely_centres(place) for place in places]
        self._points: dict[tuple[Cover, ...], list[np.ndarray]] = {}

    def next(self) -> Crop:
        rng = self._rng
        metres = np.exp(rng.uniform(*self._metres))
        if distant := rng.random() < DISTANT:
            metres *= rng.uniform(2, 5)
        if not distant and rng.random() < GIANTS:
            crop = self._mostly(metres * rng.uniform(0.25, 0.6), rng.choice(WILD))
        else:
            crop = self._cut(rng.choice(len(self._places), p=self._shares), metres)
        if np.mean(crop.labels[..., ALLOWED] == BITS["water"]) > 0.85 and rng.random() < 0.75:
            return self.next()  # Open water teaches little.
        disguises.recolour_classes(crop, rng)
        disguises.rebuild(crop, rng)
        town = crop.odds[..., (Cover.BUILDING, Cover.PAVED)].sum(2).mean() / 255
        if rng.random() < TERRACES * min(4 * town, 1) and 0.25 < crop.metres < 1.2:
            add_terraces(crop, rng)
        if rng.random() < GARDENS and crop.metres < 1:
            disguises.add_gardens(crop, rng)
        if rng.random() < RIVERS * (1 + distant) and crop.metres < 5:
            add_river(crop, partial(self._mostly, crop.metres), rng)
        crop.pixels = disguises.photograph(crop, rng)
        return crop

    def _mostly(self, metres: float, *covers: Cover) -> Crop:
        """A crop about a point that is labelled as one of some covers, if there is any."""
        if covers not in self._points:
            others = ~np.uint8(sum(1 << int(cover) for cover in covers))
            self._points[covers] = [
                centres[place.labels[(*centres.T[::-1], ALLOWED)] & others == 0]
                for place, centres in zip(self._places, self._centres)
            ]
        points = self._points[covers]
        shares = self._shares * np.sqrt([len(found) for found in points])
        shares = (shares + 1e-9) * [place.metres < 1 for place in self._places]
        index = self._rng.choice(len(shares), p=shares / shares.sum())
        return self._cut(index, metres, points[index] if len(points[index]) else None)

    def _likely_centres(self, place: Place) -> np.ndarray:
        """Points in the place, most of them where its labels say much."""
        points = self._rng.integers(0, place.labels.shape[:2], (CANDIDATES, 2))
        allowed = place.labels[(*points.T, ALLOWED)]
        vague = 0.1 if place.odds is None else 0.6
        weights = np.where(np.isin(allowed, (ANY, BITS["dry"])), vague, 1.0)
        weights[np.isin(allowed, (BITS["water"], BITS["building"]))] = 2.5
        weights *= place.pixels[(*points.T, 3)] > 0
        return points[self._rng.choice(CANDIDATES, CANDIDATES, p=weights / weights.sum()), ::-1]

    def _cut(self, index: int, metres: float, centres: np.ndarray | None = None) -> Crop:
        place, rng, side = self._places[index], self._rng, self._side
        # A small place would be mostly its own mirror images, and a coarse one a blur.
        widest = 1.6 * max(place.pixels.shape[:2]) / side
        step = min(max(metres / place.metres, rng.uniform(0.45, 1)), widest)
        angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.7 else rng.integers(4) * np.pi / 2
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        turn = turn * (rng.choice([-1, 1]), 1) * step
        centre = rng.choice(self._centres[index] if centres is None else centres)
        centre = centre + turn @ rng.normal(0, side / 7, 2)

        def warp(array: np.ndarray, size: int, method: int) -> np.ndarray:
            zoom = np.divide(array.shape[1::-1], place.pixels.shape[1::-1])[:, None]
            linear = zoom * turn * side / size
            shift = zoom[:, 0] * centre - 0.5 - linear @ np.full(2, (size - 1) / 2)
            flags, matrix = method | cv2.WARP_INVERSE_MAP, np.column_stack([linear, shift])
            return cv2.warpAffine(array, matrix, (size, size), None, flags, cv2.BORDER_REFLECT)

        pixels = warp(place.reduced(2 ** max(int(np.log2(step) + 0.4), 0)), side, cv2.INTER_LINEAR)
        pixels[..., 3] = pixels[..., 3] == 255
        labels = warp(place.labels, side, cv2.INTER_NEAREST)
        labels[pixels[..., 3] == 0] = ANY, 0, 0
        odds = np.zeros((side // 2, side // 2, BANDS), np.uint8)
        if place.odds is not None:
            odds = warp(place.odds, side // 2, cv2.INTER_LINEAR)
            odds[pixels[::2, ::2, 3] == 0, :CLASSES] = 0
        return Crop(
            fill_nodata(pixels).astype(np.float32, order="C"),
            labels,
            odds,
            float(step * place.metres),
        )
