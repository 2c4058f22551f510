import numpy as np
import pytest

from ldaspec.stats.matrices import lower_inverse, lower_product, take_rows, upper_inverse


@pytest.mark.parametrize("size", [5, 28, 45, 101])
def test_a_product_in_bands_is_the_whole_product(size):
    rng = np.random.default_rng(size)
    lower, vectors = np.tril(rng.normal(size=(size, size))), rng.normal(size=(300, size)).T
    np.testing.assert_allclose(lower_product(lower, vectors), lower @ vectors, atol=1e-12)


@pytest.mark.parametrize("shape", [(1, 1), (7, 7), (3, 1, 4, 4), (2, 3, 30, 30)])
def test_substitution_gives_the_inverse_of_each_triangular_matrix(shape):
    rows = np.random.default_rng(0).normal(size=(*shape[:-1], 2 * shape[-1]))
    lower = np.linalg.cholesky(rows @ rows.mT)
    np.testing.assert_allclose(lower_inverse(lower), np.linalg.inv(lower), atol=1e-13)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("part", [np.s_[:], np.s_[5:], np.s_[::2], np.s_[:, 1::2], np.s_[:, :0]])
@pytest.mark.parametrize("count", [0, 10, 1000, 2500])
def test_rows_are_taken_from_any_layout(order, part, count):
    rng = np.random.default_rng(0)
    x = np.array(rng.normal(size=(3000, 4)), order=order)[part]
    rows = rng.integers(len(x), size=count)
    np.testing.assert_array_equal(take_rows(x, rows), x[rows])


@pytest.mark.parametrize("size", [1, 64, 65, 301])
def test_the_inverse_of_a_triangle_keeps_its_digits_whatever_the_units(size):
    rng = np.random.default_rng(size)
    upper, units = np.linalg.qr(rng.normal(size=(2 * size, size)), mode="r"), 10.0 ** rng.integers(-30, 30, size)
    inverse = upper_inverse(upper * units)
    np.testing.assert_allclose(inverse * units[:, None], np.linalg.inv(upper), atol=1e-13)
    assert not np.tril(inverse, -1).any()
