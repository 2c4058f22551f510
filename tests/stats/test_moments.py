from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ldaspec.stats.moments import Accumulation, complements, moments_by_fold, moments_of, no_moments
from ldaspec.stats.summary import Summary


def within(x, y):
    residuals = np.concatenate([x[y == k] - x[y == k].mean(axis=0) for k in np.unique(y)])
    return residuals.T @ residuals


@given(st.integers(0, 999), st.integers(1, 30), st.integers(1, 12), st.booleans(), st.booleans())
def test_the_complement_of_each_fold_has_the_moments_of_the_other_rows(seed, folds, columns, by_group, precise):
    rng = np.random.default_rng(seed)
    x, y, fold = rng.normal(size=(120, columns)), rng.integers(3, size=120), rng.integers(folds + 1, size=120)
    detail = Accumulation(by_group=by_group, precise=precise)
    cells = moments_by_fold(x, y, None, fold, 3, detail)
    outside = cells.pop(0, None) or no_moments(3, columns, detail)
    for index, moments in zip(cells, complements(list(cells.values()), outside), strict=True):
        summary, rest = Summary.of(moments, np.zeros(columns)), fold != index
        np.testing.assert_allclose(summary.within.T @ summary.within, within(x[rest], y[rest]), atol=1e-9)
        np.testing.assert_allclose(summary.means, [x[rest & (y == k)].mean(axis=0) for k in range(3)], atol=1e-12)


@given(st.lists(st.integers(0, 9), min_size=1, max_size=4).filter(any), st.integers(1, 30), st.booleans())
def test_every_root_of_a_summary_is_right_however_wide_the_data(sizes, columns, precise):
    rng = np.random.default_rng(0)
    y, divisor = rng.permutation(np.repeat(np.arange(len(sizes)), sizes)), rng.uniform(1, 2, columns)
    x = rng.normal(size=(len(y), columns))
    summaries = (
        Summary.of(moments_of(x, y, None, len(sizes), Accumulation(precise=way)), np.zeros(columns))
        for way in (precise, True)
    )
    summary = next(filter(None, summaries))
    assert len(summary.within_groups) == len(sizes)
    for group, root in enumerate(summary.within_groups):
        np.testing.assert_allclose(
            root.T @ root, within(x[y == group], y[y == group]) if sizes[group] else 0, atol=1e-9
        )
    total = summary.total / divisor
    np.testing.assert_allclose(total.T @ total, within(x / divisor, 0 * y), atol=1e-9)


def test_a_constant_stays_exact_through_merges():
    x = np.column_stack([np.full(97, 0.1), np.arange(97.0)])
    parts = [moments_of(part, np.zeros(len(part), int), None, 1, Accumulation()) for part in np.array_split(x, 7)]
    summary = Summary.of(parts[0].merge(*parts[1:]), np.zeros(2))
    assert summary.means[0, 0] == 0.1
    assert not summary.within[:, 0].any()


def test_ill_conditioned_products_are_refused_and_the_precise_pass_matches_exact_arithmetic():
    rng = np.random.default_rng(1)
    first = rng.normal(size=200)
    x, y = np.column_stack([first, first + 1e-7 * rng.normal(size=200)]), np.zeros(200, int)
    assert Summary.of(moments_of(x, y, None, 1, Accumulation()), np.zeros(2)) is None
    a, b = ([Fraction(value) for value in column] for column in x.T)

    def product(u, v):
        return sum(p * q for p, q in zip(u, v, strict=True)) - sum(u) * sum(v) / len(u)

    residual = product(b, b) - product(a, b) ** 2 / product(a, a)
    root = Summary.of(moments_of(x, y, None, 1, Accumulation(precise=True)), np.zeros(2)).within
    assert root[1, 1] ** 2 == pytest.approx(float(residual), rel=1e-7, abs=0)


def test_wide_data_never_forms_a_square_matrix():
    x = np.random.default_rng(2).normal(size=(12, 3000))
    summary = Summary.of(moments_of(x, np.arange(12) % 2, None, 2, Accumulation()), np.zeros(3000))
    assert summary.within.shape == (12 - 2, 3000)


@given(st.integers(0, 999), st.integers(2, 15), st.booleans())
def test_a_fold_of_weighted_wide_data_has_a_row_for_each_degree_of_freedom(seed, folds, by_group):
    rng = np.random.default_rng(seed)
    x, y, fold = rng.normal(size=(30, 40)), rng.integers(3, size=30), rng.permutation(30) % folds
    weight, detail = rng.integers(1, 5, size=30), Accumulation(by_group=by_group)
    cells = moments_by_fold(x, y, weight.astype(float), fold, 3, detail)
    for index, moments in enumerate(complements(list(cells.values()), no_moments(3, 40, detail))):
        root, rest = Summary.of(moments, np.zeros(40)).within, np.flatnonzero(fold != index)
        copies = np.repeat(rest, weight[rest])
        assert len(root) == len(rest) - len(set(y[rest]))
        np.testing.assert_allclose(root.T @ root, within(x[copies], y[copies]), atol=1e-9)
