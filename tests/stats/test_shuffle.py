import numpy as np
import pytest
from scipy import stats

from ldaspec.stats.shuffle import key_for, permuted, uniform


@pytest.mark.parametrize("size", [1, 2, 7, 4096, 4097, 10_007, 65_536])
def test_it_is_a_permutation_whichever_positions_are_asked_for(size):
    whole = permuted(np.arange(size), size, key_for(1))
    assert sorted(whole) == list(range(size))
    assert (permuted(np.arange(size)[::3], size, key_for(1)) == whole[::3]).all()


@pytest.mark.parametrize("gap", [1, 128])
def test_the_folds_of_nearby_rows_are_independent(gap):
    fold = permuted(np.arange(30_000), 30_000, key_for(5)) % 10
    table = np.bincount(fold[:-gap] * 10 + fold[gap:]).reshape(10, 10)
    assert stats.chi2_contingency(table).pvalue > 0.001


def test_keys_are_uniform():
    assert stats.kstest(uniform(np.arange(20_000), key_for(3)), "uniform").pvalue > 0.001
