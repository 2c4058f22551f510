import numpy as np
import pytest
from sklearn.covariance import MinCovDet

from ldaspec.stats.robust import ExactFit, mcd, tightest_half


def contaminated(seed, rows, columns, share):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns))
    x[: int(share * rows)] += 6 * rng.choice([-1, 1], columns)
    x = x @ (np.eye(columns) + rng.normal(size=(columns, columns)) / 3)
    x -= np.median(x, axis=0)
    return x / np.median(np.abs(x), axis=0)


def log_determinant(x):
    return np.linalg.slogdet(np.cov(x.T))[1]


@pytest.mark.parametrize(("columns", "share"), [(2, 0), (4, 0.2), (8, 0.35)])
def test_its_half_is_clean_and_about_as_tight_as_scikit_learns(columns, share):
    z = contaminated(1, 300, columns, share)
    half = tightest_half(z)
    assert not half[: int(share * 300)].any()
    assert log_determinant(z[half]) < log_determinant(z[MinCovDet(random_state=0).fit(z).raw_support_]) + 0.1


def test_the_estimate_is_consistent_for_normal_data():
    x = np.random.default_rng(2).normal(size=(20_000, 3)) * [1, 10, 100]
    assert mcd(x, np.zeros(20_000, int), 1, np.zeros(3)).summary.pooled_sd == pytest.approx([1, 10, 100], rel=0.02)


def test_most_rows_on_one_line_is_an_exact_fit():
    x = np.random.default_rng(3).normal(size=(60, 3))
    x[:45, 2] = 2 * x[:45, 0]
    with pytest.raises(ExactFit) as caught:
        mcd(x, np.zeros(60, int), 1, np.zeros(3))
    assert caught.value.columns == [2]
