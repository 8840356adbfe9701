"""Takes a palette from a picture, and paints with one."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...analysis.tone import opaque_sample
from ...errors import SourceError
from ...raster.pixels import Pixels
from ...raster.planes import Floats, Indices, blur, dot, mix
from .colour import from_hex, from_rgb, to_pixels, to_planes, to_rgb

SIZE = 16
BIN = 16
ROUNDS = 10


def palette_from(pixels: Pixels) -> tuple[str, ...]:
    """Up to 16 colours that sum up an RGBA picture, from dark to light."""
    sample = opaque_sample([pixels])
    if not len(sample):
        raise SourceError("The picture has no colours to take: every pixel is transparent.")
    _, group, counts = np.unique(sample // BIN, axis=0, return_inverse=True, return_counts=True)
    colours = _means(from_rgb(to_planes(sample)), group.ravel(), np.ones(len(sample)))
    # The root lets a small accent count for something beside a large background.
    weights = np.sqrt(counts)
    centres = colours[:, [weights.argmax()]]
    for _ in range(min(SIZE, len(counts)) - 1):
        neglect = _distances(colours, centres).min(0) * weights
        centres = np.concatenate([centres, colours[:, [neglect.argmax()]]], 1)
    for _ in range(ROUNDS):
        centres = _means(colours, _distances(colours, centres).argmin(0), weights)
    ordered = to_pixels(to_rgb(centres[:, np.argsort(centres[0])]))
    return tuple("#" + colour.tobytes().hex() for colour in ordered)


def repaint(colours: Floats, codes: Sequence[str], snap: float) -> Floats:
    """Move planes of colours to the palette."""
    # Blurring the change anti-aliases the new borders and leaves the old ones sharp.
    return colours + blur(nearest_colours(colours, codes, snap) - colours, 1, 1)


def nearest_colours(colours: Floats, codes: Sequence[str], snap: float) -> Floats:
    """At `snap` 0 the palette's colours blend; at 1 only the nearest shows."""
    total, weighted = np.zeros_like(colours[0]), np.zeros_like(colours)
    stops = from_rgb(from_hex(codes)).T.reshape(-1, 3, *[1] * total.ndim)
    distances = [dot(apart, apart) for apart in (colours - stop for stop in stops)]
    nearest = np.minimum.reduce(distances)
    softness = 0.012 * (1 - snap) + 0.0002
    for stop, distance in zip(stops, distances):
        weight = softness / (softness + distance - nearest)
        weight *= weight
        weight *= weight
        total += weight
        weighted += stop * weight
    weighted /= total
    # A palette has few tones, and shapes that share one would merge.
    weighted[0] = mix(colours[0], weighted[0], 0.5 + 0.25 * snap)
    return weighted


def _distances(colours: Floats, centres: Floats) -> Floats:
    apart = colours[:, None] - centres[..., None]
    return dot(apart, apart)


def _means(colours: Floats, group: Indices, weights: Floats) -> Floats:
    totals = np.bincount(group, weights)
    sums = np.stack([np.bincount(group, plane * weights) for plane in colours])
    return sums[:, totals > 0] / totals[totals > 0]
