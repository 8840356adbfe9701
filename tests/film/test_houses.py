import numpy as np
import pytest
from shapely.affinity import rotate
from shapely.geometry import Point, Polygon, box
from shapely.ops import unary_union

from geotoon.stylize.film import houses


def normal(face):
    ring = face[0] - face[0][0]
    return np.cross(ring, np.roll(ring, -1, 0)).sum(0)


def footprints():
    yield from (box(0, 0, 8, 8), box(0, 0, 60, 40) - box(20, 15, 40, 25), Point(0, 0).buffer(5))
    yield from (Polygon([(0, 0), (30, 0), (0, 3)]), box(0, 0, 0.2, 0.1))
    random = np.random.default_rng(3)
    for _ in range(40):
        wings = [box(*-random.uniform(0.5, 14, 2), *random.uniform(0.5, 14, 2)) for _ in range(3)]
        yield unary_union([rotate(wing, random.choice([0, 0, 25]), (0, 0)) for wing in wings])


def test_a_plain_house_has_a_ridge():
    faces = list(houses.roof(houses.rings_of(box(0, 0, 12, 8)), 6))
    assert sorted(len(outer) for (outer,) in faces) == [3, 3, 4, 4]
    assert np.vstack([outer for (outer,) in faces])[:, 2].max() == pytest.approx(8.8, abs=1e-3)


def test_a_narrow_wing_does_not_flatten_the_rest_of_the_roof():
    footprint = box(0, 0, 30, 30) - box(2, 12, 18, 28)
    faces = houses.roof(houses.rings_of(footprint), 6)
    assert max(outer[:, 2].max() for outer, *_ in faces) == pytest.approx(6 + 6 * 0.7, abs=1e-3)


@pytest.mark.parametrize("footprint", list(footprints()))
def test_a_roof_covers_its_house_and_no_more(footprint):
    faces = list(houses.roof(houses.rings_of(footprint), 6))
    cover = unary_union([Polygon(outer, inner).buffer(0.03) for outer, *inner in faces])
    assert (footprint.buffer(-0.1) - cover).area < 0.01
    assert (cover - footprint.buffer(2)).area < 0.01


def test_walls_and_windows_face_outwards_also_in_a_courtyard():
    footprint = box(0, 0, 30, 20) - box(10, 6, 20, 14)
    rings = houses.rings_of(footprint)
    walls, windows = list(houses.walls(rings, 10)), list(houses.windows(rings, 10))
    assert (len(walls), len(windows)) == (8, 3 * 2 * (8 + 5 + 2 + 2))
    for face in walls + windows:
        out = normal(face) / np.linalg.norm(normal(face))
        assert not footprint.contains(Point(face[0].mean(0) + 0.05 * out))
        assert footprint.contains(Point(face[0].mean(0) - 0.3 * out))
    assert not any(footprint.intersects(Point(face[0].mean(0))) for face in windows)
