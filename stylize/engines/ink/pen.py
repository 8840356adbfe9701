"""Draws chains of edge points as smooth, anti-aliased lines."""

from __future__ import annotations

import math

import numpy as np

from .edges import DOUBLINGS, Edges
from .planes import Floats, dot, ramp, turn, unit

HALF_LENGTH = 1.0
"""Each point is drawn as a dash that overlaps its neighbours and bridges small gaps."""

MAX_OFFSET = 2.0


def rule(edges: Edges) -> tuple[Floats, Floats]:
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
            other = np.where(states < count, states, states - count)
            step = pixel.take(other, 1, mode="clip") - pixel
            step += offset.take(other, 1, mode="clip") - offset
            pull = dot(step, turn(tangent))
            parallel = np.abs(dot(tangent.take(other, 1, mode="clip"), tangent))
            trust = ramp(parallel, 0.8, 0.96) * ramp(np.abs(pull), 2.2, 1.2) * (other < count)
            pulls.append(pull)
            trusts.append(trust)
            chords.append(unit(step) * trust)
        offset = offset + turn(tangent) * ((pulls[0] + pulls[1]) * np.minimum(*trusts) / 3)
        tangent = unit(tangent + chords[0] - chords[1])
        links = links.take(links)
    return offset, -turn(tangent)


def draw(
    edges: Edges, offset: Floats, normal: Floats, width: Floats, opacity: Floats, widest: float
) -> Floats:
    """How much ink covers each pixel, given where each point goes and how wide its line is."""
    # A line under one pixel wide is drawn fainter instead, which keeps it from breaking up.
    opacity, rim = opacity * width.clip(0, 1), 0.5 + 0.5 * width.clip(1, max(widest, 1))
    offset = offset.clip(-MAX_OFFSET, MAX_OFFSET)
    nearest = np.rint(offset)
    # The stamp's size follows from the style alone, so that it is the same in every tile.
    reach = max(math.ceil(widest / 2 + 0.5), 2)
    margin = reach + math.ceil(MAX_OFFSET)
    cover = np.zeros([side + 2 * margin for side in edges.shape], np.float32)
    (row, column), (x, y) = edges.place, nearest.astype(np.intp)
    centre = (row + y + margin) * cover.shape[1] + column + x + margin
    tangent, offset = turn(normal), offset - nearest
    columns = np.arange(-reach, reach + 1)[:, None]
    dx = columns.astype(np.float32) - offset[0]
    for down in range(-reach, reach + 1):
        dy = down - offset[1]
        beyond = (np.abs(dx * tangent[0] + dy * tangent[1]) - HALF_LENGTH).clip(0, 2 * reach)
        aside = dx * normal[0] + dy * normal[1]
        ink = (rim - np.sqrt(beyond * beyond + aside * aside)).clip(0, 1) * opacity
        for pixels, values in zip(centre + (columns + down * cover.shape[1]), ink):
            cover.ravel()[pixels] = np.maximum(cover.take(pixels), values)
    return cover[margin:-margin, margin:-margin]
