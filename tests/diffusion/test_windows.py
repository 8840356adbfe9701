from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from geotoon.stylize.engines.diffusion.presets import plan_for
from geotoon.stylize.engines.diffusion.windows import OVERLAP, starts
from geotoon.stylize.raster.grid import ALIGN, Tiling
from geotoon.stylize.styles import DiffusionStyle

PAPER, FAST = (plan_for(DiffusionStyle(preset=preset)) for preset in ("paper", "fast"))


@pytest.mark.parametrize(
    ("length", "expected"),
    [(8, [0]), (96, [0]), (104, [0, 8]), (128, [0, 32]), (168, [0, 72]), (176, [0, 40, 80])],
)
def test_known_placements(length, expected):
    assert starts(length, 96) == expected


@settings(derandomize=True, database=None)
@given(st.integers(129, 4000), st.sampled_from([96, 128]))
def test_windows_reach_both_edges_and_overlap(length, window):
    placed = starts(length, window)
    assert (placed[0], placed[-1] + window) == (0, length)
    assert all(0 < after - before <= window - OVERLAP for before, after in pairwise(placed))


def count(plan, side):
    tiles = Tiling(side, side, plan.layout)
    across = [[len(starts(length // 8, plan.window)) for length in tile[2:]] for tile in tiles]
    return len(tiles), sum(columns * rows for columns, rows in across)


def test_a_megapixel_is_one_tile():
    assert count(PAPER, 1024) == (1, 4)
    assert count(FAST, 1024) == (1, 1)


def test_a_mosaic_needs_fewer_windows_than_separate_tiles():
    assert count(PAPER, 4096)[1] == 49 < 16 * 4


@pytest.mark.parametrize("plan", [PAPER, FAST])
def test_neighbouring_tiles_share_a_latent_grid(plan):
    assert plan.layout.stride % ALIGN == 0
