import numpy as np
import pytest
from PIL import Image, ImageDraw

from geotoon.files import read_picture
from geotoon.stylize.analysis.tone import Tone
from geotoon.stylize.engines.contract import Tile
from geotoon.stylize.engines.ink import InkEngine
from geotoon.stylize.raster.ground import Ground
from geotoon.stylize.styles import builtin_styles, load_style
from support.pictures import ROOT

INK_STYLES = [name for name in builtin_styles() if load_style(name).engine == "ink"]


@pytest.fixture(params=INK_STYLES)
def style(request):
    return request.param


@pytest.fixture(scope="session")
def ink_styles():
    return INK_STYLES


@pytest.fixture(scope="session")
def paint():
    """Paints RGBA in one piece, and returns RGB as integers that can be subtracted."""

    def paint(pixels, style="comic", tone=None, x=0, y=0, **settings):
        engine = InkEngine(load_style(style).but(**settings))
        return engine.paint(Tile(pixels, x, y, tone or Tone(), Ground(x, y))).astype(int)

    return paint


@pytest.fixture(scope="session")
def town():
    return read_picture(ROOT / "sample" / "town.jpg")


@pytest.fixture(scope="session")
def classes():
    """The colours of the street map, and a point well inside each."""
    return {
        "#f2efe9": (20, 20),
        "#d9d0c9": (130, 70),
        "#c8facc": (370, 70),
        "#add19e": (480, 70),
        "#aad3df": (420, 300),
        "#ffffff": (60, 170),
        "#fcd6a4": (260, 40),
    }


@pytest.fixture(scope="session")
def street_map(classes):
    """An anti-aliased map of 576 × 384 pixels, with a label in (40, 250, 200, 270)."""
    ground, building, park, wood, water, street, avenue = classes
    picture = Image.new("RGBA", (1152, 768), ground)
    pen = ImageDraw.Draw(picture)
    pen.rectangle((160, 80, 360, 220), building, "#c4b6ab", 2)
    pen.rectangle((640, 60, 860, 240), park)
    pen.rectangle((860, 60, 1060, 240), wood)
    pen.ellipse((680, 480, 1000, 720), water)
    for ends, colour in (((0, 336, 1152, 380), street), ((516, 0, 570, 768), avenue)):
        pen.line(ends, "#bbbbbb", 44)
        pen.line(ends, colour, 40)
    pen.text((84, 504), "Harbour Street 12", "#222222", font_size=26)
    return np.array(picture.reduce(2))
