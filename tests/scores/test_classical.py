import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage.metrics import structural_similarity

from geotoon.api import stylize_array
from geotoon.scores import colourfulness, edge_recall, flatness, seam_ratio, shift, ssim, tone_step
from geotoon.stylize.raster.pixels import with_alpha
from support.pictures import noise


def blurred(pixels, sigma):
    return ndimage.gaussian_filter(pixels, (sigma, sigma, 0))


def test_an_untouched_picture_scores_perfectly(town):
    assert (ssim(town, town), edge_recall(town, town), shift(town, town)) == (1, 1, 0)


def test_ssim_is_the_librarys(town):
    source, result = town[..., :3], blurred(town, 2)[..., :3]
    assert ssim(source, result) == pytest.approx(
        structural_similarity(source, result, channel_axis=2)
    )


def test_ssim_in_pieces_is_close_to_the_whole(town):
    source = np.tile(town[200:300, :, :3], (1, 4, 1))
    whole = structural_similarity(source, blurred(source, 2), channel_axis=2)
    assert ssim(source, blurred(source, 2)) == pytest.approx(whole, abs=0.002)


@pytest.mark.parametrize("move", [(0, 0.4), (-1.5, 0), (3, 4)])
def test_shift_finds_fractions_of_a_pixel_despite_a_shared_mask(town, move):
    spectrum = ndimage.fourier_shift(np.fft.fft2(town, axes=(0, 1)), (*move, 0))
    source, moved = town.copy(), np.fft.ifft2(spectrum, axes=(0, 1)).real.clip(0, 255).astype("u1")
    source[100:200, 250:400, 3] = 0
    assert shift(source, moved) == pytest.approx(np.hypot(*move), abs=0.06)


def test_edge_recall_falls_with_the_edges_that_are_lost(town):
    half = town.copy()
    half[:, 320:, :3] = 128
    assert 0.3 < edge_recall(town, half) < 0.7
    assert edge_recall(town, blurred(town, 12)) < 0.1


def test_seam_ratio_sees_a_step_on_either_axis_and_only_there():
    pixels = noise(200, 300) // 32 + np.uint8(100)
    assert seam_ratio(pixels, [64], [128]) == pytest.approx(1, abs=0.1)
    pixels[:, 64:, :3] += 6
    assert seam_ratio(pixels, [64], [128]) > 2
    assert seam_ratio(pixels.swapaxes(0, 1), [], [64]) > 2
    assert seam_ratio(pixels, [63, 65], []) < 1


def faded(pixels, levels, border=320):
    """Brighter to the right of a border, through a fade of 96 pixels."""
    ramp = np.clip((np.arange(pixels.shape[1]) - border) / 96 + 0.5, 0, 1)
    return (pixels[..., :3] + levels * ramp[:, None]).round().clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("levels", [0, 3, -40, 40])
def test_tone_step_sees_the_feathered_step_that_the_seam_ratio_misses(levels):
    source = noise(640, 256)[..., :3] // 16 + np.uint8(100)
    result = faded(source, levels)
    assert seam_ratio(result, [320], []) == pytest.approx(1, abs=0.1)
    assert tone_step(source, result, [320], []) == pytest.approx(abs(levels), abs=0.1)
    turned = source.swapaxes(0, 1), result.swapaxes(0, 1)
    assert tone_step(*turned, [], [320]) == pytest.approx(abs(levels), abs=0.1)
    assert tone_step(source, result, [128], []) == 0


def test_tone_step_blames_the_result_for_nothing_that_the_ground_does():
    plain = np.full((256, 640, 3), 100, np.uint8)
    slope, shore, boat, holed = faded(plain, 6), faded(plain, 60), plain.copy(), with_alpha(plain)
    boat[100:130, 360:400] = 255
    holed[:, 340:] = 0
    assert (
        tone_step(slope, slope + np.uint8(30), [320], []) == tone_step(plain, boat, [320], []) == 0
    )
    assert tone_step(shore, faded(plain, 120), [320], []) is None
    assert tone_step(plain, holed, [320], []) is tone_step(plain, plain, [20, 630], [0]) is None


def test_tone_step_finds_one_bad_stretch_of_a_long_border():
    source = np.full((2048, 640, 3), 100, np.uint8)
    result = source.copy()
    result[700:1100] = faded(source[700:1100], 12)
    assert tone_step(source, result, [320], []) == 12


def test_flatness_and_colourfulness_of_known_pictures():
    red = np.full((20, 20, 3), (200, 0, 0), np.uint8)
    assert (flatness(red), flatness(noise(20, 20))) == (1, 0)
    assert colourfulness(red) == pytest.approx(0.3 * np.hypot(200, 100))
    assert colourfulness(noise(20, 20)[..., [0, 0, 0]]) == 0


def test_transparent_pixels_do_not_count(town):
    spoilt = town.copy()
    spoilt[240:] = noise(640, 240) * np.array([1, 1, 1, 0], np.uint8)
    assert ssim(town, spoilt) == edge_recall(town, spoilt) == 1
    assert flatness(spoilt) == flatness(town[:240])
    assert colourfulness(spoilt) == pytest.approx(colourfulness(town[:240]))
    assert seam_ratio(spoilt, [], [240]) is None


def test_nothing_to_measure_is_none():
    dot, plain = noise(1, 1), np.zeros((40, 40, 3), np.uint8)
    assert ssim(dot, dot) is flatness(dot) is seam_ratio(dot, [1], [0]) is None
    assert shift(plain, plain) is edge_recall(plain, plain) is None


def test_comic_keeps_more_than_opencvs_filter(town):
    ours, theirs = stylize_array(town, "comic"), cv2.stylization(town[..., :3].copy())
    assert ssim(town, ours) > ssim(town, theirs)
    assert edge_recall(town, ours) > edge_recall(town, theirs)
