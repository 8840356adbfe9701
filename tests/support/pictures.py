"""Small pictures and plain engines, made in code."""

import threading
from pathlib import Path

import numpy as np

from geotoon.stylize.engines.contract import EngineInfo, EngineRequest
from geotoon.stylize.pipeline.loop import Drawing, draw_in_memory
from geotoon.stylize.pipeline.source import ArraySource
from geotoon.stylize.progress import quiet
from geotoon.stylize.raster.grid import Layout
from geotoon.stylize.styles import load_style

ROOT = Path(__file__).resolve().parents[2]
SAMPLE = ROOT / "sample" / "yellowstone.tif"
WIDTHS = (1, 1023, 1024, 1025, 2049)
HARD, FEATHERED = Layout(1152, 128), Layout(1344, 128, 96, 768)


def noise(width, height, seed=0):
    """Opaque RGBA in which no two places look alike."""
    pixels = np.random.default_rng(seed).integers(1, 255, (height, width, 4), np.uint8)
    pixels[..., 3] = 255
    return pixels


def disc(width, height, x_radius, y_radius):
    """A white ellipse on dark grey."""
    y, x = np.ogrid[:height, :width]
    inside = ((x - width / 2) / x_radius) ** 2 + ((y - height / 2) / y_radius) ** 2 < 1
    pixels = np.full((height, width, 4), (40, 40, 40, 255), np.uint8)
    pixels[inside] = 255
    return pixels


def span(pixels):
    """The width and height of what is white."""
    rows, columns = np.nonzero(pixels[..., 0] > 150)
    return np.ptp(columns) + 1, np.ptp(rows) + 1


class Plain:
    """An engine that applies a function, by default none, and remembers its tiles."""

    def __init__(self, layout=HARD, function=lambda tile: tile.pixels[..., :3], lanes=1):
        self.info, self.function = EngineInfo(layout, lanes), function
        self.tiles, self.closed, self._lock = [], False, threading.Lock()

    def open(self, request, report=quiet):
        self.request = request
        return self

    def paint(self, tile, report=quiet):
        with self._lock:
            self.tiles.append(tile)
        return self.function(tile)

    def close(self):
        self.closed = True


def as_pixels(style):
    """A request under which `Plain` sees just the source's pixels, and nothing is recognised."""
    style = (
        load_style("comic").but(name=style.name, treatment=style.treatment)
        if style.engine == "illustrator"
        else style
    )
    return EngineRequest(style.but(boldness=1))


def draw(source, engine, style="comic"):
    source = ArraySource(source) if isinstance(source, np.ndarray) else source
    return draw_in_memory(Drawing(source, EngineRequest(load_style(style)), engine.open))
