"""Draws a photo: find the edges that matter, flatten the colour between them, and ink them."""

from __future__ import annotations

import numpy as np

from ..engine import Pixels, Tile
from ..styles import InkStyle
from .colour import from_rgb, to_planes
from .edges import Edges, find_edges
from .finish import finish
from .flatten import Walls, flatten
from .flow import Flow
from .foliage import Foliage
from .grade import grade
from .palette import repaint
from .paper import Paper
from .pen import draw, rule
from .planes import Floats, blur, double, halve, mix, ramp
from .prepare import clearance, develop
from .salience import Salience, judge

FAINTEST = 0.02
"""The least change over two pixels that can be an edge."""


def draw_photo(tile: Tile, style: InkStyle) -> Pixels:
    """The cartoon of a tile of imagery."""
    paper, pixels = Paper(tile), develop(tile)
    flow = Flow(from_rgb(to_planes(pixels))[0])
    colours = from_rgb(flow.comb(pixels))
    colours[1:] *= tile.tone.saturation
    foliage = Foliage(colours, flow)
    colours = foliage.rounded(colours)

    smooth = blur(colours, *(1, 1) * (1 if style.detail >= 0.3 else 3))
    edges, gradient = find_edges(smooth, FAINTEST)
    clutter = double(blur(halve(gradient), 1, 1, 2, 4), gradient.shape).take(edges.pixel)
    salience = judge(edges, smooth, clutter)
    interest = salience.interest * 3 ** (style.detail - 0.5) * clearance(tile).take(edges.pixel)

    openness = (tile.pixels[..., 3] > 0).astype(np.float32)
    openness.ravel()[edges.pixel] *= ramp(interest, 0.5, 0.3)
    colours[0] += _relief(colours[0])
    flat = flatten(colours, Walls(openness), 0.3 - 0.16 * style.detail)
    if style.shading:
        flat = mix(flat, colours, 0.6 * style.shading)
    flat[0] += foliage.clumps(flat[0], paper) * (0.22 * style.foliage)
    flat = grade(flat, style)
    if style.palette:
        flat = repaint(flat, style.palette, style.palette_snap)
    return finish(flat, _lines(edges, salience, interest, style), style, paper)


def _relief(light: Floats) -> Floats:
    """Local contrast. Flattening spreads it over whole shapes, so it leaves no halo."""
    small = halve(light)
    return double(0.3 * (small - blur(small, 1, 1, 2, 4, 8)).clip(-0.15, 0.15), light.shape)


def _lines(edges: Edges, salience: Salience, interest: Floats, style: InkStyle) -> Floats:
    """Outlines are bold and dark; lines inside things are fine and faint."""
    pressure = ramp(interest, 0.45, 0.8) * ramp(salience.marking, 0.6, 0.3)
    width = pressure * (1.0 + 1.0 * salience.rank) * (2 * style.outline)
    drawn = np.flatnonzero((pressure > 0.15) & (width > 0))
    edges, width = edges.only(drawn), width.take(drawn)
    offset, normal = rule(edges)
    # Ink goes on the darker side, where it hides least.
    return draw(
        edges, offset - 0.2 * width * normal, normal, width, 0.45 + 0.55 * salience.rank.take(drawn)
    )
