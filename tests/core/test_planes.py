"""The filters that stand in for NumPy's and SciPy's slower ones give the same values."""

import numpy as np
import pytest
from scipy import ndimage

from geotoon.stylize.analysis.recognisers.quick.products import MOST_TERMS, product
from geotoon.stylize.raster import planes

RNG = np.random.default_rng(0)
VALUES = RNG.normal(size=(2, 9, 14)).astype(np.float32)


@pytest.mark.parametrize("radius", range(7))
def test_pad_and_extreme(radius):
    margins = (0, 0), (radius, radius), (radius, radius)
    assert np.array_equal(planes.pad(VALUES, radius), np.pad(VALUES, margins, "edge"))
    expected = ndimage.minimum_filter(VALUES, (1, 2 * radius + 1, 2 * radius + 1), mode="nearest")
    assert np.array_equal(planes.extreme(VALUES, radius, np.minimum), expected)


@pytest.mark.parametrize("quick", [False, True])
@pytest.mark.parametrize("values", [VALUES, VALUES[0, 0, 0], VALUES[0, 0, :0], np.uint8([0, 1, 9])])
def test_clamp(monkeypatch, quick, values):
    monkeypatch.setattr(planes, "QUICK_CLIP", quick)
    clamped = planes.clamp(values, 1, 2)
    assert np.array_equal(clamped, np.clip(values, 1, 2))
    assert clamped.dtype == values.dtype


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((36, 36), (36, 1001)),
        ((3, 101, 128), (3, 128, 130)),
        ((77, 1152), (1152, 40)),
        ((1, 3), (3, 1)),
    ],
)
def test_a_product_is_made_of_small_ones(monkeypatch, left, right):
    left, right = (RNG.normal(size=shape).astype(np.float32) for shape in (left, right))
    terms, matmul = [], np.matmul

    def counted(first, second, out):
        terms.append(first.shape[-2] * first.shape[-1] * second.shape[-1])
        matmul(first, second, out=out)

    monkeypatch.setattr(np, "matmul", counted)
    np.testing.assert_allclose(product(left, right), left @ right, atol=1e-3)
    assert max(terms) <= MOST_TERMS
