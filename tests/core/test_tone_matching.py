"""Mosaics through the job loop, from an engine whose tiles disagree as a test says."""

import numpy as np
import pytest

from geotoon.scores import tone_step
from geotoon.stylize.engines.contract import EngineInfo, EngineRequest
from geotoon.stylize.pipeline.loop import Drawing, draw_in_memory
from geotoon.stylize.pipeline.source import ArraySource
from geotoon.stylize.pipeline.tone_matching import LIMIT
from geotoon.stylize.raster.grid import Layout
from geotoon.stylize.styles import DiffusionStyle
from support.pictures import noise

LAYOUT = Layout(size=1024, overlap=128, feather=96, least=512)
BORDERS = [960, 1856]


class Fill:
    """Paints each tile in one colour, whatever it shows."""

    info = EngineInfo(LAYOUT)

    def __init__(self, colour_at):
        self._colour_at = colour_at

    def paint(self, tile, report=None):
        colour = self._colour_at(round(tile.x / LAYOUT.stride), round(tile.y / LAYOUT.stride))
        return np.full((*tile.pixels.shape[:2], 3), colour, np.uint8)

    def close(self):
        pass


def mosaic(colour_at, source):
    request = EngineRequest(DiffusionStyle(treatment="photo"))
    return draw_in_memory(Drawing(ArraySource(source), request, lambda *_: Fill(colour_at)))


def grey(width, height):
    return np.full((height, width, 4), (100, 100, 100, 255), np.uint8)


@pytest.mark.parametrize("colour", [(40, 90, 200), (255, 255, 255)])
def test_tiles_that_agree_are_left_as_drawn_whatever_the_source(colour):
    assert (mosaic(lambda *place: colour, noise(1200, 1200))[..., :3] == colour).all()


@pytest.mark.parametrize(
    "colour_at",
    [lambda c, r: 100 + 30 * (c == r == 1), lambda c, r: 100 + 30 * ((c + r) % 2)],
    ids=["one odd tile", "checkerboard"],
)
def test_a_step_becomes_a_slope_even_at_the_corners(colour_at):
    source = grey(2700, 2700)
    drawn = mosaic(colour_at, source)
    assert tone_step(source, drawn, BORDERS, BORDERS) < 2
    assert np.abs(np.diff(drawn[::48, ::48, 0].astype(int), axis=0)).max() <= 5
    assert (drawn[1408, 1408, :3] == colour_at(1, 1)).all()


def test_no_tile_moves_past_the_limit_or_out_of_range():
    drawn = mosaic(lambda c, r: (100 * c, 255 - c, c), grey(1900, 64))[..., :3].astype(int)
    assert (drawn[:, :912, 0].max(), drawn[:, 1008:, 0].min()) == (LIMIT, 100 - LIMIT)
    assert drawn[..., 1].min() == 254
    assert drawn[..., 2].max() == 1


def test_an_empty_neighbour_pulls_nothing():
    source = grey(1900, 64)
    source[:, 890:] = 0
    assert (mosaic(lambda c, r: 200, source)[:, :890, :3] == 200).all()
