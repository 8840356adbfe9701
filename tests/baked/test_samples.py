"""Which tiles a bake learns from."""

import itertools

import numpy as np
import pytest

from geotoon.stylize.baking.samples import MOST_TILES, pick_samples
from geotoon.stylize.errors import SourceError
from geotoon.stylize.pipeline.source import ArraySource, Source
from geotoon.stylize.progress import quiet
from support.pictures import noise


class Endless(Source):
    width = height = 300_000

    def __init__(self, alpha):
        self.alpha, self.reads = alpha, 0

    def read(self, window):
        self.reads += 1
        return np.broadcast_to(np.uint8(self.alpha), (window.height, window.width, 4))


def pick(*pictures):
    return pick_samples([ArraySource(picture) for picture in pictures], 1e6, quiet)


@pytest.mark.parametrize(
    ("width", "height", "side", "count"),
    [(256, 256, 128, 4), (700, 130, 128, 5), (1024, 1024, 256, 16), (2100, 2048, 512, 16)],
)
def test_tiles_are_as_large_as_the_imagery_allows(width, height, side, count):
    assert [sample.side for sample in pick(noise(width, height))] == [side] * count


def test_tiles_of_several_sources_never_share_a_place():
    windows = [sample.window for sample in pick(noise(300, 300), noise(300, 300, seed=1))]
    shared = [a.intersect(b) for a, b in itertools.combinations(windows, 2)]
    assert len(windows) == 8
    assert not any(window.width * window.height for window in shared)


def test_a_rare_kind_of_ground_comes_early():
    pixels = noise(1024, 1024)
    pixels[512:768, 256:512] = 0, 40, 200, 255
    assert pick(pixels)[1].window == (256, 512, 256, 256)


def test_tiles_are_mostly_data():
    pixels = noise(1024, 1024)
    pixels[:, 300:] = 0
    assert [sample.pixels[..., 3].all() for sample in pick(pixels)] == [True] * 16


def test_pixels_are_made_square():
    source = ArraySource(noise(256, 128))
    source.aspect = 2.0
    assert len(pick_samples([source], 1e6, quiet)) == 4


def test_a_huge_source_is_only_sampled_and_does_not_crowd_out_a_small_one():
    huge = Endless(255)
    samples = pick_samples([huge, ArraySource(noise(768, 768))], 1e6, quiet)
    assert (len(samples), huge.reads) == (MOST_TILES, MOST_TILES - 1)


@pytest.mark.parametrize("pixels", [noise(1, 1), noise(255, 255), noise(600, 600) * 0])
def test_too_little_imagery_is_refused(pixels):
    with pytest.raises(SourceError, match="too little imagery"):
        pick(pixels)


def test_the_search_of_an_empty_source_ends_with_the_time():
    with pytest.raises(SourceError, match=r"too short.*found 0 tile"):
        pick_samples([Endless(0)], -1, quiet)
