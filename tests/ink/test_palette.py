import numpy as np
import pytest

from geotoon.stylize.engines.ink import palette_from
from geotoon.stylize.errors import SourceError


def test_a_picture_of_few_colours_gives_them_from_dark_to_light():
    pixels = np.full((60, 60, 4), (250, 240, 200, 255), np.uint8)
    pixels[:20] = 16, 32, 96, 255
    pixels[30:33, 30:33] = 224, 48, 32, 255
    pixels[50:] = 0, 255, 0, 0
    assert palette_from(pixels) == ("#102060", "#e03020", "#faf0c8")


def test_a_photo_gives_the_same_sixteen_colours_each_time(town):
    assert len(set(palette_from(town))) == 16
    assert palette_from(town) == palette_from(town.copy())


def test_a_transparent_picture_is_refused():
    with pytest.raises(SourceError, match="transparent"):
        palette_from(np.zeros((4, 4, 4), np.uint8))


def test_the_cartoon_takes_the_palette(paint, town):
    sunset = ["#301040", "#802060", "#e06050", "#ffd0a0"]
    red, green, _ = np.moveaxis(paint(town, palette=sunset), -1, 0)
    assert (red > green).mean() > 0.99
