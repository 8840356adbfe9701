"""From pixels and points to paths."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path
from scipy.spatial import cKDTree

from geotoon.stylize.design.placed_paths import PlacedPaths
from geotoon.stylize.design.stacking import in_tiers
from geotoon.stylize.design.tracing.borders import outline_of, stacked
from geotoon.stylize.design.tracing.chains import Chains, in_chains
from geotoon.stylize.design.tracing.curves import fit_curves
from geotoon.stylize.design.tracing.flat_regions import merge, patches
from geotoon.stylize.design.tracing.lines import Dots, trace_lines
from geotoon.stylize.raster.canvas import Canvas
from geotoon.stylize.vector.agg import rasterise
from geotoon.stylize.vector.shapes import SQUARE, Layer, Sheet, curves, turned

Y, X = np.mgrid[:80, :80] + 0.5


def nodes(path):
    return int((path.codes == Path.CURVE4).sum() / 3 + np.isin(path.codes, [1, 2]).sum())


def sampled(path):
    return np.concatenate([part(np.linspace(0, 1, 400)) for part, _ in path.iter_bezier()])


def cover(distance):
    return (255 * (distance + 0.5).clip(0, 1)).astype(np.uint8)


@given(st.permutations(range(12)))
def test_loops_run_as_their_links_do(following):
    order, chains = in_chains(12, np.arange(12), np.array(following))
    assert sorted(order) == list(range(12))
    assert np.array_equal(np.array(following)[order], order[chains.after])


def test_an_open_chain_runs_from_end_to_end():
    order, chains = in_chains(5, np.array([3, 1, 0]), np.array([0, 4, 4]))
    assert (chains.sizes.tolist(), chains.closed.any()) == ([4, 1], False)
    assert order[:4].tolist() in ([3, 0, 4, 1], [1, 4, 0, 3])


@given(st.integers(0, 1000), st.booleans())
def test_a_curve_keeps_to_its_points_with_far_fewer_nodes(seed, closed):
    angle, random = np.linspace(0, 2 * np.pi, 300, False), np.random.default_rng(seed)
    radius = 40 + sum(random.uniform(0, 5) * np.sin(n * angle + random.random()) for n in (2, 3, 7))
    points = radius * np.exp(1j * angle)
    (path,) = fit_curves(points, Chains(np.array([300]), closed), 0.3, np.zeros(1, int))
    assert cKDTree(sampled(path)).query(points.view(float).reshape(-1, 2))[0].max() < 0.45
    assert nodes(path) < 32


def test_a_disc_is_round_to_a_fraction_of_a_pixel():
    (path,) = outline_of(cover(25.3 - np.hypot(X - 40.2, Y - 39.6)))
    assert np.abs(np.hypot(*(sampled(path) - (40.2, 39.6)).T) - 25.3).max() < 0.35
    assert nodes(path) <= 7


def test_a_turned_square_keeps_its_corners_and_its_hole():
    turned_place = (X - 40 + 1j * (Y - 40)) * np.exp(0.4j)
    side = np.maximum(abs(turned_place.real), abs(turned_place.imag))
    (path,) = outline_of(cover(np.minimum(25 - side, side - 10)))
    assert (path.codes == Path.MOVETO).sum() == 2
    assert nodes(path) <= 14
    assert np.hypot(*(sampled(path) - 40).T).max() > 25 * 2**0.5 - 0.8


def test_a_soft_edge_makes_no_region_of_its_own():
    share = (20 - np.hypot(X - 40, Y - 40) + 0.5).clip(0, 1)[..., None]
    picture = ((1 - share) * (200, 180, 120) + share * (120, 160, 90)).astype(np.uint8)
    labels, regions = patches(picture, np.ones(X.shape, np.float32))
    into, regions = merge(regions, 10, 100, 750)
    assert np.abs(regions.colours - [(200, 180, 120), (120, 160, 90)]).max() < 1
    paths, order = stacked(into[labels] + 1, regions.colours, picture)
    assert (order.tolist(), nodes(paths[1]) <= 7) == ([0, 1], True)


def test_a_line_is_split_only_where_its_width_changes():
    steps = np.arange(100)
    width, neighbours = np.where(steps < 60, 2.0, 0.8), np.column_stack([steps - 1, steps + 1])
    dots = Dots(steps, neighbours, steps * (1 + 0.5j), width, np.zeros((100, 3)))
    paths, widths, _ = trace_lines(dots.only(np.random.default_rng(0).permutation(100)), 0)
    assert sorted(widths) == pytest.approx([0.8, 2], rel=0.08)
    assert [nodes(path) for path in paths] == [2, 2]
    assert np.array_equal(paths[0].vertices[-1], paths[1].vertices[0])


@given(st.integers(0, 1000))
def test_sorting_things_into_tiers_changes_nothing_that_is_seen(seed):
    random, sheet, sorted_sheet = np.random.default_rng(seed), Sheet(), Sheet()
    for depth in range(25):
        own = sheet.on(random.choice([Layer.TREES, Layer.ROOFS]))
        place, axes = random.integers(0, 60, (1, 2)), turned(0, *random.integers(2, 9, 2))
        own.add(SQUARE, place, axes, random.random(3), random.random(3), 2.0, depth)
    tiers = in_tiers(sheet.in_order(), (60, 60))
    for layer, shapes in tiers:
        assert (shapes.layer == layer).all()
        sorted_sheet.add(*shapes[:6])
    assert len(tiers) < 10
    drawn = (rasterise(own, Canvas(0, 0, 60, 60)).astype(int) for own in (sheet, sorted_sheet))
    assert np.abs(np.subtract(*drawn)).max() <= 1


def test_paths_are_spelt_in_both_formats():
    path = PlacedPaths.one(curves([(1, 2), (4, 2), (4, 5), (3.5, 8), (1, 2)], closed=True))
    assert path.for_svg() == ["M1 2q3 0 3 3-.5 3-3-3z"]
    assert path.for_pdf() == ["1 2 m 3 2 4 3 4 5 c 3.67 7 2.67 6 1 2 c h "]
