import numpy as np
import pytest
from scipy.spatial.distance import cdist
from support import analyse, arrays, gaussian_frame, posteriors, textbook_posterior

from ldaspec.stats.metrics import GroupMetrics


def three_groups(*samples, columns):
    """Their means, covariance matrices and lower-triangular whitenings."""
    rng = np.random.default_rng(columns)
    roots = rng.normal(size=(*samples, 3, columns + 5, columns))
    matrices = roots.mT @ roots
    return rng.normal(50, 3, (*samples, 3, columns)), matrices, np.tril(np.linalg.inv(np.linalg.cholesky(matrices)))


def distances(x, means, matrices):
    pairs = zip(means, np.linalg.inv(matrices), strict=True)
    return [cdist([mean], x, "mahalanobis", VI=inverse)[0] ** 2 for mean, inverse in pairs]


@pytest.mark.parametrize("columns", [1, 5, 17, 60])
@pytest.mark.parametrize(("cases", "order"), [(1, "C"), (300, "C"), (300, "F")])
def test_one_product_gives_the_distances_from_every_group(columns, cases, order):
    means, matrices, lower = three_groups(columns=columns)
    metrics, x = (
        GroupMetrics.of(lower, means, means.mean(axis=0)),
        np.random.default_rng(0).normal(50, 3, (cases, columns)),
    )
    np.testing.assert_allclose(metrics.d2(metrics.rows(x, order)), distances(x, means, matrices), rtol=1e-9)


def test_each_sample_has_its_own_distances():
    means, matrices, lower = three_groups(4, columns=17)
    metrics, x = GroupMetrics.of(lower, means, np.full(17, 50.0)), np.random.default_rng(0).normal(50, 3, (300, 17))
    expected = [distances(x, means[sample], matrices[sample]) for sample in (3, 0, 3)]
    np.testing.assert_allclose(metrics.take(np.array([3, 0, 3])).d2(metrics.rows(x, "C")), expected, rtol=1e-9)


def test_groups_that_are_very_far_apart_have_no_joint_product():
    means, _, lower = three_groups(columns=5)
    means[2, 0] += 1e7
    assert GroupMetrics.of(lower, means, means.mean(axis=0)) is None


@pytest.mark.parametrize("gap", [1e4, 1e10])
def test_a_distant_group_costs_the_others_no_digits(gap):
    frame = gaussian_frame()
    frame.loc[frame["group"] == "c", "x1"] += gap
    x, y = arrays(frame)
    found = posteriors(analyse(frame, "method qda", "cv none").cases)
    np.testing.assert_allclose(found, textbook_posterior(x, y, x, pooling=0), rtol=0, atol=1e-9)
