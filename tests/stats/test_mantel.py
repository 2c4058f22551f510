import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from ldaspec.stats.inference import mantel


@pytest.mark.parametrize("numbers_at_once", [1, 100, 600, 5000], ids=["rows", "strips", "whole", "several orderings"])
def test_each_ordering_has_pearsons_correlation_of_the_pairs(numbers_at_once, monkeypatch):
    monkeypatch.setattr(mantel, "_NUMBERS_AT_ONCE", numbers_at_once)
    monkeypatch.setattr(mantel, "_NUMBERS_FOR_A_TASK", 20_000)
    first, second = (squareform(pdist(points)) for points in np.random.default_rng(2).normal(size=(2, 23, 2)))

    def pearson(order):
        return np.corrcoef(squareform(first), squareform(second[np.ix_(order, order)]))[0, 1]

    orderings = mantel.MantelPermutations(first, second, 99, seed=1)
    correlations = [orderings.correlations(task) for task in orderings.tasks()]
    expected = np.array([pearson(order) for task in orderings.tasks() for order in task])
    assert len(np.unique(expected)) == 99
    np.testing.assert_allclose(np.concatenate(correlations), expected, atol=1e-12)
    test, observed = orderings.test(correlations, lambda *_: None), pearson(np.arange(23))
    assert (test.r, test.p) == pytest.approx((observed, ((expected >= observed).sum() + 1) / 100))
