"""Arrays with a place on the ground, and their cartoons by the real engines."""

from functools import cache

import numpy as np
from PIL import Image

from geotoon.execution.opener import open_engine
from geotoon.stylize.engines.contract import EngineRequest
from geotoon.stylize.pipeline.loop import Drawing, draw_in_memory
from geotoon.stylize.pipeline.source import ArraySource
from geotoon.stylize.raster.ground import Ground
from geotoon.stylize.styles import load_style
from support.pictures import ROOT


@cache
def town():
    return np.asarray(Image.open(ROOT / "sample/town.jpg").convert("RGBA"))


@cache
def canal():
    """Roofs, trees and water from straight above, at 0.19 m."""
    return np.asarray(Image.open(ROOT / "sample/amsterdam.tif").convert("RGBA"))


def sheet(pixels, x=0, y=0, metres=0.5):
    source = ArraySource(np.ascontiguousarray(pixels))
    source.ground = Ground(x, y, metres)
    return source


def drawing_of(source, style, engine=open_engine, **options):
    return Drawing(source, EngineRequest(load_style(style)), engine, **options)


def cartoon(source, style=None, **options):
    return draw_in_memory(source if style is None else drawing_of(source, style, **options))
