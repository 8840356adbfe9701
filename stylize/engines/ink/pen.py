"""Draws chains of edge points as smooth, anti-aliased lines."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...raster.canvas import Canvas
from ...raster.planes import Floats, clamp, dot, ramp, turn, unit
from .edges import DOUBLINGS, Edges

HALF_LENGTH = 1.0
"""Each point is drawn as a dash that overlaps its neighbours and bridges small gaps."""

MAX_OFFSET = 2.0
PARALLEL, IN_LINE = (0.8, 0.96), (2.2, 1.2)
"""From no trust to full, in a point along the chain: its cosine, and its distance aside."""


def straighten(edges: Edges) -> tuple[Floats, Floats]:
    """Straighten the chains, and return the offset and normal of each point.

    A point moves towards the line between the points 1, 2, 4 and 8 steps to either side of it,
    as long as both run its way. So walls become straight, and corners stay where they are.
    """
    count, links = len(edges), edges.links
    pixel = np.stack(edges.place[::-1]).astype(np.float32)
    offset, tangent = edges.offset, turn(edges.normal)
    for _ in range(DOUBLINGS):
        pulls, trusts, chords = [], [], []
        for states in (links[:count], links[count:-1]):
            other = states - count * (states >= count)
            step = pixel.take(other, 1, mode="clip") - pixel
            step += offset.take(other, 1, mode="clip") - offset
            pull = dot(step, turn(tangent))
            parallel = np.abs(dot(tangent.take(other, 1, mode="clip"), tangent))
            trust = ramp(parallel, *PARALLEL) * ramp(np.abs(pull), *IN_LINE) * (other < count)
            pulls.append(pull)
            trusts.append(trust)
            chords.append(unit(step) * trust)
        offset = offset + turn(tangent) * ((pulls[0] + pulls[1]) * np.minimum(*trusts) / 3)
        tangent = unit(tangent + chords[0] - chords[1])
        links = links.take(links)
    return offset, -turn(tangent)


@dataclass(frozen=True)
class Strokes:
    """A dash of ink for each edge point. Sizes are in the tile's pixels."""

    edges: Edges
    offset: Floats
    normal: Floats
    width: Floats
    opacity: Floats
    widest: float
    """Follows from the style alone, so that the stamp is the same in every tile."""

    def cover(self, canvas: Canvas) -> Floats:
        """How much ink lies on each pixel of a canvas."""
        zooms, zoom = np.array([[canvas.zoom_x], [canvas.zoom_y]], np.float32), canvas.zoom
        reach = np.ceil(zooms[:, 0] * max(self.widest / 2 + 0.5, 2)).astype(int)
        (row, column), offset = self.edges.place, clamp(self.offset, -MAX_OFFSET, MAX_OFFSET)
        corner = np.array([[canvas.left], [canvas.top]])
        centre = (np.stack([column, row]) + 0.5 - corner + offset) * zooms - 0.5
        nearest = np.rint(centre)
        size = np.array([canvas.width, canvas.height])
        seen = (nearest >= -reach[:, None]) & (nearest < (size + reach)[:, None])
        kept = np.flatnonzero(seen.all(0) & (self.opacity > 0))
        offset = (centre - nearest).astype(np.float32).take(kept, 1)
        normal = self.normal.take(kept, 1)
        # A line under one pixel wide is drawn fainter instead, which keeps it from breaking up.
        width, tangent = self.width[kept] * zoom, turn(normal)
        opacity = self.opacity[kept] * width.clip(0, 1)
        rim = 0.5 + 0.5 * width.clip(1, max(self.widest * zoom, 1))

        cover = np.zeros((size + 4 * reach)[::-1], np.float32)
        flat = cover.ravel()
        x, y = nearest.take(kept, 1).astype(np.intp) + 2 * reach[:, None]
        columns, start = np.arange(-reach[0], reach[0] + 1)[:, None], y * cover.shape[1] + x
        dx = (columns.astype(np.float32) - offset[0]) * (zoom / canvas.zoom_x)
        for down in range(-reach[1], reach[1] + 1):
            dy = (down - offset[1]) * (zoom / canvas.zoom_y)
            beyond = np.abs(dx * tangent[0] + dy * tangent[1]) - HALF_LENGTH * zoom
            beyond, aside = clamp(beyond, 0, 1e3), dx * normal[0] + dy * normal[1]
            ink = clamp(rim - np.sqrt(beyond * beyond + aside * aside), 0, 1) * opacity
            for pixels, values in zip(start + (columns + down * cover.shape[1]), ink):
                flat[pixels] = np.maximum(flat.take(pixels, mode="wrap"), values)
        return cover[2 * reach[1] :, 2 * reach[0] :][: canvas.height, : canvas.width]
