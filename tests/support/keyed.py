"""Scenes made in code, and a recogniser that knows each class by its exact colour."""

import numpy as np
from PIL import Image, ImageDraw

from geotoon.execution.opener import open_engine
from geotoon.stylize.analysis.cover import BANDS, STREET, Cover
from geotoon.stylize.engines.contract import EngineInfo
from geotoon.stylize.raster.grid import Layout

GRASS, MUD, TREE, ROAD, YARD = (
    (98, 122, 70),
    (128, 108, 78),
    (40, 62, 42),
    (92, 92, 96),
    (150, 148, 140),
)
RED_ROOF, GREY_ROOF, SHADED_GRASS, CROP = (
    (160, 70, 55),
    (105, 106, 108),
    (30, 42, 44),
    (150, 120, 85),
)
KEYS = {
    GRASS: Cover.GRASS,
    SHADED_GRASS: Cover.GRASS,
    MUD: Cover.WATER,
    TREE: Cover.TREE,
    ROAD: Cover.PAVED,
    YARD: Cover.PAVED,
    CROP: Cover.CROP,
    RED_ROOF: Cover.BUILDING,
    GREY_ROOF: Cover.BUILDING,
}
METRES = 0.4


class Keyed:
    """Any colour that it does not know is paving, as cars are to the real ones."""

    info = EngineInfo(Layout(), fingerprint="keyed")

    def __init__(self):
        self.painted = 0

    def open(self, request, report):
        return self if request.recogniser else open_engine(request, report)

    def paint(self, tile, report):
        self.painted += 1
        x, y, width, height = tile.canvas.covering()
        rgb = tile.pixels[y : y + height, x : x + width, :3]
        odds = np.zeros((height, width, BANDS), np.float32)
        for colour, cover in KEYS.items():
            odds[..., cover] += (rgb == colour).all(2)
        odds[..., Cover.PAVED] += 1 - odds.sum(2)
        odds[..., STREET] = (rgb == ROAD).all(2)
        odds = np.pad(odds, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
        return np.rint(odds.reshape(len(odds) // 2, 2, -1, 2, BANDS).mean((1, 3)) * 255).astype(
            np.uint8
        )

    def close(self):
        pass


class Plan:
    """A lawn to put things on."""

    def __init__(self, width=300, height=260):
        self._image = Image.new("RGBA", (width, height), GRASS)
        self.pen = ImageDraw.Draw(self._image)

    def house(self, x, y, length, width, degrees=0, colour=RED_ROOF):
        corners = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
        corners = (corners.real * length + 1j * corners.imag * width) / 2
        corners = corners * np.exp(1j * np.radians(degrees)) + x - 0.5 + 1j * (y - 0.5)
        self.pen.polygon([(round(z.real), round(z.imag)) for z in corners], colour)
        return self

    @property
    def pixels(self):
        return np.asarray(self._image)
