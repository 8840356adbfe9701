"""Draws a photo: find the edges that matter, flatten the colour between them, and ink them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...raster.pixels import Pixels
from ...styles import InkStyle
from ..contract import Tile
from .edges import Edges, find_edges
from .finish import finish
from .flatten import flatten
from .flow import Flow
from .foliage import Foliage
from .grade import grade, vividness
from .paper import Paper
from .pen import draw, rule
from .planes import Floats, blur, double, halve, in_strips, mix, ramp
from .prepare import MAX_BLOCK, clearance, develop
from .salience import Salience, judge

EMPHASIS = np.array([1, 1.6, 1.25], np.float32)[:, None, None]
"""Weights for finding edges: a lawn and a ploughed field differ in little but hue."""

FAINTEST = 0.018
"""The least change over two pixels that can be an edge."""


def draw_photo(tile: Tile, style: InkStyle) -> Pixels:
    """The cartoon of a tile of imagery."""
    colours, foliage, contrast = _simplify(tile)
    edges, salience = _survey(tile, colours, style.detail)

    colours[0] += contrast
    colours = in_strips(lambda part: grade(part, style, tile.tone), 0, colours)
    flat = flatten(colours, _openness(tile, edges, salience), 0.46 - 0.32 * style.detail)
    if style.shading:
        flat = mix(flat, colours, 0.6 * style.shading)

    paper = Paper(tile)
    clumps = foliage.clumps(paper.domes()) * style.foliage
    for plane, sunlight in zip(flat, (0.2, 0.05 * vividness(style), 0.15 * vividness(style))):
        plane += sunlight * clumps
    return finish(flat, _lines(edges, salience, style.outline), style, paper)


def _simplify(tile: Tile) -> tuple[Floats, Foliage, Floats]:
    """The colours with mended edges and rounded trees, the trees, and the local contrast."""
    pixels = develop(tile)
    flow = Flow(pixels)
    colours = flow.comb(pixels)
    colours[1:] *= tile.tone.saturation
    small = halve(colours)
    foliage = Foliage(small, flow)
    foliage.round_off(colours)
    return colours, foliage, double(_local_contrast(small[0]), colours.shape)


def _survey(tile: Tile, colours: Floats, detail: float) -> tuple[Edges, Salience]:
    """Find and judge the edges. With less detail, they are sought in a softer picture."""
    passes = 2 + 2 * round(max(2.4 - 6 * detail, 0))
    smooth = in_strips(lambda part: blur(part, *[1] * passes) * EMPHASIS, passes // 2, colours)
    edges, clutter = find_edges(smooth, FAINTEST)
    long = edges.in_long_chains()
    edges = edges.only(long)
    salience = judge(edges, smooth, clutter.take(long))
    # Magnified imagery has only soft edges, so less is asked of them.
    leniency = 4 ** (detail - 0.5) * min(tile.tone.block, MAX_BLOCK) ** 0.2
    return edges, replace(salience, interest=salience.interest * leniency * clearance(tile, edges))


def _openness(tile: Tile, edges: Edges, salience: Salience) -> Floats:
    """Colour stops at nodata and at edges, even at some that are too weak to be inked."""
    openness = (tile.pixels[..., 3] > 0).astype(np.float32)
    openness.ravel()[edges.pixel] *= ramp(salience.interest, 0.55, 0.35)
    return openness


def _local_contrast(light: Floats) -> Floats:
    """Sets a shape off from its neighbours. Flattening spreads it, so that it leaves no halo."""
    return 0.3 * (light - blur(light, 1, 1, 2, 4, 8)).clip(-0.15, 0.15)


def _lines(edges: Edges, salience: Salience, outline: float) -> Floats:
    """Outlines are bold and dark; lines inside things are fine and faint."""
    pressure = ramp(salience.interest + 0.22 * salience.rank, 0.64, 0.86)
    pressure *= ramp(salience.marking, 0.6, 0.3)
    drawn = np.flatnonzero((pressure > 0.15) & (outline > 0))
    edges, rank = edges.only(drawn), salience.rank.take(drawn)
    width = pressure.take(drawn) * (2.3 + 2.5 * rank) * outline
    offset, normal = rule(edges)
    # Ink goes on the darker side, where it hides least and does not move the edge.
    offset = offset - 0.4 * width * normal
    return draw(edges, offset, normal, width, 0.6 + 0.4 * rank, 4.8 * outline)
