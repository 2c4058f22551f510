"""`select subsets` against brute force, and `most`."""

from itertools import combinations
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from report_runs import cells, page, section
from support import analyse, arrays, gaussian_frame, textbook_posterior

import ldaspec


def wilks(x, y):
    within, total = x - np.array([x[y == k].mean(axis=0) for k in range(y.max() + 1)])[y], x - x.mean(axis=0)
    return np.linalg.det(within.T @ within) / np.linalg.det(total.T @ total)


def best_of_size(terms, y, size, kept=()):
    """`terms` has each predictor's columns."""
    subsets = (names for names in combinations(terms, size) if set(kept) <= set(names))
    return min((wilks(np.hstack([terms[name] for name in names]), y), names) for names in subsets)


@settings(max_examples=30)
@given(
    st.integers(0, 999), st.integers(1, 8), st.integers(2, 4), st.integers(1, 7), st.integers(0, 2), st.booleans(),
    st.sampled_from([40, 300_000]),
)  # fmt: skip
def test_the_search_finds_what_brute_force_does(seed, columns, groups, most, factors, keeps, numbers_at_once):
    frame, rng = gaussian_frame(seed, (20,) * groups, columns, 0.5), np.random.default_rng(seed)
    (x, y), categorical = arrays(frame), ["f", "h"][:factors]
    terms = {f"x{column + 1}": x[:, [column]] for column in range(columns)}
    for name in categorical:
        frame[name] = rng.permutation(np.resize(list("pqr"), len(frame)))
        terms[name] = pd.get_dummies(frame[name], drop_first=True).to_numpy(float)
    kept = [str(rng.choice(list(terms)))] * keeps
    predictors = f"predictors {', '.join(terms)}" + f", categorical = [{', '.join(categorical)}]" * bool(factors)
    with patch("ldaspec.stats.selection.subsets._NUMBERS_AT_ONCE", numbers_at_once):
        select = f"select subsets, most = {most}" + "".join(f", keep = [{name}]" for name in kept)
        results = analyse(frame, predictors, select, "cv none")
    table, n = results["selection.subsets"], len(y)
    assert list(table.index) == [str(size + 1) for size in range(min(most, len(terms)))]
    for size, row in enumerate(table.itertuples(), 1):
        least, names = best_of_size(terms, y, size, kept)
        bic = n * np.log(least) + sum(terms[name].shape[1] for name in names) * (groups - 1) * np.log(n)
        assert (row.predictors, row.wilks, row.bic) == (", ".join(names), pytest.approx(least), pytest.approx(bic))
    chosen = {name.partition("=")[0] for name in results["data.predictors"]}
    assert chosen == set(table.predictors[table.bic.idxmin()].split(", "))


def test_each_size_is_searched_for_again_in_every_fold():
    frame = gaussian_frame(3, (20, 20, 20), 6, 0.4).assign(site=np.resize(list("pqrst"), 60))
    (x, y), right = arrays(frame), np.zeros(3)
    for held in (np.array(frame.site == site) for site in "pqrst"):
        for size in (1, 2, 3):
            _, columns = best_of_size({column: x[~held][:, [column]] for column in range(6)}, y[~held], size)
            posterior = textbook_posterior(x[~held][:, columns], y[~held], x[held][:, columns])
            right[size - 1] += (posterior.argmax(axis=1) == y[held]).sum()
    results = analyse(frame, "select subsets, most = 3", "cv by(site)")
    assert np.allclose(results["selection.subsets"].accuracy, right / 60)
    assert "comparison.cv" not in results
    assert [row[-1] for row in cells(page(results), "table-subsets")] == [f"{count / 60:.1%}" for count in right]
    assert "all subsets of up to three predictors" in section(results, "methods")


def test_of_copies_the_first_is_taken_and_never_both():
    frame = gaussian_frame(1, (20, 20), 2)
    table = analyse(frame.assign(x3=frame.x1 * 3, x4=frame.x2 - 1), "select subsets")["selection.subsets"]
    assert list(table.index) == ["1", "2"] and table.predictors["2"] == "x1, x2"


@pytest.mark.parametrize("direction", ["forward", "stepwise", "backward"])
def test_most_ends_the_other_searches_where_they_pass_that_size(direction):
    frame = gaussian_frame(2, (60, 60, 60), 6, 2)
    threshold = "stay = 1e-300" if direction == "backward" else "enter = 0.9"
    order = list(analyse(frame, f"select {direction}, {threshold}", "cv none")["selection.steps"].predictor)
    results = analyse(frame, f"select {direction}, most = 2", "cv none")
    assert set(results["data.predictors"]) == set(order[-2:] if direction == "backward" else order[:2])


@pytest.mark.parametrize(
    ("columns", "statements", "message", "fix"),
    [
        (200, "select subsets", "too many subsets of up to 5", "`most = 4`"),
        (90, "select subsets\ncv loo, permutations = 99", "for each of 6,000 fits", "`cv kfold(10)`"),
        (2001, "select subsets, most = 1", "up to 2,000 predictors", "select forward"),
        (4, "select forward, keep = [x1, x2], most = 1", "`keep` has 2", "`most = 2`"),
        (4, "select subsets, enter = 0.1", "no use for `enter`", "remove it"),
    ],
)
def test_a_search_that_cant_be_done_is_refused_with_the_fix(columns, statements, message, fix):
    with pytest.raises(ldaspec.LdaspecError) as refusal:
        analyse(gaussian_frame(columns=columns), statements)
    assert message in str(refusal.value) and fix in str(refusal.value)
