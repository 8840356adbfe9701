"""Small maps from Shapely geometries, whose coordinates are the picture's pixels."""

from dataclasses import replace

import numpy as np

from geotoon.stylize.engines.illustrator import IllustratorEngine
from geotoon.stylize.guides.guide_layers import GuideLayer, Guides
from geotoon.stylize.styles import load_style
from support.sheets import cartoon, sheet

FLAT = load_style("storybook").but(grain=0, labels="off", boldness=1, treatment="photo")


def layer(role, *features, name="layer", **options):
    """A feature is a geometry, or a geometry and its attributes."""
    pairs = [feature if isinstance(feature, tuple) else (feature, {}) for feature in features]
    return GuideLayer(name, role, lambda: [(g.wkb, tags) for g, tags in pairs], **options)


def guided(*layers, pixels=None, size=(400, 300), metres=0.5, corner=(0, 0), heights=None):
    blank = np.full((*size[::-1], 4), 255, np.uint8)
    source = sheet(blank if pixels is None else pixels, *corner, metres)
    source.guides = Guides((corner[0], 1, 0, corner[1], 0, 1), layers, heights)
    source.has_imagery = pixels is not None
    return source


def page(source, style=FLAT, **options):
    return cartoon(source, style, **options)[..., :3].astype(int)


def use_small_windows(monkeypatch, size):
    start = IllustratorEngine.__init__

    def with_small_windows(engine, style):
        start(engine, style)
        engine.info = replace(engine.info, layout=replace(engine.info.layout, size=size))

    monkeypatch.setattr(IllustratorEngine, "__init__", with_small_windows)
