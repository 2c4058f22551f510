import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from ldaspec.stats.linkage import linkage

METHODS = ["single", "complete", "average", "ward"]


@pytest.mark.parametrize("method", METHODS)
@given(seed=st.integers(0, 999), count=st.integers(2, 60))
def test_the_tree_is_scipys(method, seed, count):
    pairs = pdist(np.random.default_rng(seed).normal(size=(count, 3)))
    np.testing.assert_allclose(linkage(squareform(pairs), method), hierarchy.linkage(pairs, method))


@pytest.mark.parametrize("method", METHODS)
def test_tied_and_repeated_points_still_make_a_tree(method):
    merges = linkage(squareform(pdist(np.random.default_rng(0).integers(3, size=(40, 2)))), method)
    assert hierarchy.is_valid_linkage(merges)
    assert np.count_nonzero(merges[:, 2] == 0) == 40 - 9
    assert (np.diff(merges[:, 2]) >= -1e-12).all()
