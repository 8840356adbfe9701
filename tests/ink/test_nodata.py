import numpy as np

from geotoon.stylize.raster.nodata import fill_nodata
from support.pictures import noise


def test_opaque_pixels_are_kept():
    pixels = noise(37, 21)
    pixels[5:15, 9:30, 3] = 0
    known = pixels[..., 3] > 0
    assert np.array_equal(fill_nodata(pixels)[known], pixels[known][:, :3])


def test_the_fill_reaches_as_far_as_its_levels_and_is_grey_beyond():
    pixels = np.zeros((8, 48, 4), np.uint8)
    pixels[0, 0] = 10, 200, 30, 255
    filled = fill_nodata(pixels, 3)
    assert (filled[:, :16] == (10, 200, 30)).all()
    assert (filled[:, 31:] == 128).all()
