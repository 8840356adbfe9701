"""The figures and the picture that end a bake."""

import io

import numpy as np
import pytest
from PIL import Image
from skimage.filters import gaussian
from skimage.metrics import structural_similarity

from geotoon.stylize.baking.sheet import encode_png
from geotoon.stylize.baking.student_scores import score
from geotoon.stylize.baking.teacher import Pair
from support.pictures import disc, noise

SOURCE = disc(64, 64, 25, 15)
PAIR = Pair(SOURCE, SOURCE[..., :3])
BLURRED = gaussian(PAIR.cartoon, 1, channel_axis=2, preserve_range=True).round().astype(np.uint8)
GRAIN = noise(64, 64)[..., :3] // 64


@pytest.mark.parametrize("student", [PAIR.cartoon, BLURRED, noise(64, 64)[..., :3]])
def test_ssim_is_that_of_scikit_image(student):
    expected = structural_similarity(PAIR.cartoon, student, channel_axis=2)
    assert score([PAIR], [student]).ssim == pytest.approx(expected, abs=1e-9)


def test_blur_lowers_sharpness_and_grain_does_not_restore_it():
    assert score([PAIR], [PAIR.cartoon]).sharpness == 1
    assert score([PAIR], [BLURRED]).sharpness < 0.85
    assert score([PAIR], [BLURRED - GRAIN]).sharpness < 0.85


def test_nodata_is_not_scored():
    source, student = SOURCE.copy(), PAIR.cartoon.copy()
    source[:, 40:], student[:, 44:] = 0, GRAIN[:, 44:]
    assert score([PAIR._replace(source=source)], [student]) == pytest.approx((1, 1))


def test_pillow_reads_the_picture():
    pixels = noise(33, 20)[..., :3]
    assert np.array_equal(Image.open(io.BytesIO(encode_png(pixels))), pixels)
