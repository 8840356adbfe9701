"""Roofs for any footprint."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import Polygon, box

from geotoon.stylize.engines.illustrator.roof_plans import plan_roofs
from geotoon.stylize.guides.geometries import outlines_of, polygon_of, repaired


def plans(polygon, limit=100.0, gabled=False):
    return plan_roofs(outlines_of([polygon]), np.array([limit]), np.array([gabled]))


def areas(outlines):
    return outlines.sums(outlines.swept())


CELLS = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=22)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(CELLS, st.sampled_from([1.0, 4.0, 100.0]), st.floats(0, 90), st.booleans())
def test_facets_and_decks_cover_a_block_of_right_angles_once(cells, limit, degrees, gabled):
    block = shapely.union_all([box(10 * x, 10 * y, 10 * x + 11, 10 * y + 11) for x, y in cells])
    block = shapely.affinity.rotate(shapely.get_parts(block.simplify(0.01))[0], degrees)
    roof = plans(block, limit, gabled)
    assert len(roof.facets) == len(outlines_of([block]).points)
    assert np.abs(areas(roof.facets)).sum() + areas(roof.decks).sum() == pytest.approx(
        block.area, 0.01
    )
    assert roof.run.max() <= limit


def test_each_point_of_a_hipped_facet_is_as_high_as_it_is_far_from_its_wall():
    roof = plans(Polygon([(0, 0), (50, 3), (47, 30), (28, 26), (25, 60), (2, 55)]))
    first = roof.facets.starts[:-1][roof.facets.owner]
    wall, (x, y) = roof.facets.edges[first], (roof.facets.points - roof.facets.points[first]).T
    assert (wall[:, 0] * y - wall[:, 1] * x) / np.hypot(*wall.T) == pytest.approx(
        roof.run, abs=0.01
    )
    assert 10 < roof.run.max() < 16


@pytest.mark.parametrize(
    "shape", [box(0, 0, 40, 16), box(0, 0, 40, 16) | box(0, 0, 14, 50)], ids=["box", "L"]
)
def test_a_gabled_roof_has_two_upright_ends(shape):
    assert (areas(plans(shape.simplify(0), gabled=True).facets) < 0.1).sum() == 2
    assert areas(plans(shape.simplify(0)).facets).min() > 10


def test_a_wide_block_has_a_flat_top_around_its_courtyard():
    block = box(0, 0, 100, 100) - box(40, 40, 60, 60)
    deck = polygon_of(plans(block, 5.0).decks, 0)
    assert (deck ^ block.buffer(-5, join_style="mitre")).area < 1


def test_both_halves_of_a_bow_tie_are_kept():
    halves = repaired(Polygon([(0, 0), (10, 10), (10, 0), (0, 10)]))
    assert [half.area for half in halves] == [25, 25]
