"""Random folds are the same whether they are looked up in a table or worked out for each block."""

import numpy as np
import pytest

from ldaspec.engine.blocks import Block
from ldaspec.language.statements.crossvalidation import Scheme
from ldaspec.resampling import folds
from ldaspec.resampling.draws import Deal

SIZES = np.array([5000, 0, 300, 2])


def dealt(scheme, group, strata=None, **columns):
    block = Block(np.empty((len(group), 0)), group, np.arange(len(group)), (), **columns)
    return folds.random_folds(scheme, folds.Units(SIZES, strata, 1), 2).deal(Deal.whole(block, 0))


def every_case():
    """Their groups and their positions in those, in no order."""
    order = np.random.default_rng(0).permutation(SIZES.sum())
    return np.repeat(np.arange(len(SIZES)), SIZES)[order], np.concatenate(list(map(np.arange, SIZES)))[order]


@pytest.mark.parametrize("count", [3, 128, 129, 300])
def test_tabulated_folds_share_out_each_group_evenly_and_are_those_of_each_block(count, monkeypatch):
    scheme, (group, position) = Scheme("kfold", count), every_case()
    fold = dealt(scheme, group, position=position).fold
    table = np.bincount(group * count + fold, minlength=len(SIZES) * count).reshape(-1, count)
    assert list(table.sum(axis=1)) == list(SIZES)
    assert np.ptp([*table, table.sum(axis=0)], axis=1).max() <= 1
    monkeypatch.setattr(folds, "_MOST_TABULATED", 0)
    for block in np.array_split(np.arange(len(group)), 3):
        np.testing.assert_array_equal(dealt(scheme, group[block], position=position[block]).fold, fold[block])


@pytest.mark.parametrize("most_tabulated", [0, 10**6])
def test_a_holdout_takes_its_share_of_each_group(most_tabulated, monkeypatch):
    monkeypatch.setattr(folds, "_MOST_TABULATED", most_tabulated)
    group, position = every_case()
    fold = dealt(Scheme("holdout", share=0.3), group, position=position).fold
    assert set(fold) == {-1, 0}
    assert list(np.bincount(group[fold == 0])) == [1500, 0, 90, 1]


def test_subjects_are_dealt_as_the_cases_of_their_strata_would_be():
    strata = np.random.default_rng(0).permutation(np.repeat([-1, 0, 2, 3], [7, 5000, 300, 2]))
    subject = np.flatnonzero(strata >= 0)
    group, scheme = strata[subject], Scheme("kfold", 7)
    position = np.array([np.count_nonzero(group[:at] == own) for at, own in enumerate(group)])
    expected = dealt(scheme, group, position=position).fold
    np.testing.assert_array_equal(dealt(scheme, group, strata, subject=subject).fold, expected)
