"""Tuning: its shortcuts against plain refits, its nesting, and what it chooses where the truth is known."""

import numpy as np
import pandas as pd
import pytest
from support import analyse, arrays, assert_same_results, gaussian_frame, notices, posteriors

from ldaspec.fitting.tuning import components, methods, search

TUNED = ["transform pca(auto)", "transform pls(auto)", "method rda", "method knn(auto)", "method tree"]


@pytest.fixture
def inner_folds(monkeypatch):
    """The rows that each inner fold fitted and scored, with the log-likelihoods of its candidates."""
    seen = []

    def watched(view, candidates, trial, *rest):
        def tried(inner, x):
            seen.append((inner.rows.gathered(), x, candidates, trial(inner, x)))
            return seen[-1][-1].copy()

        return search.search(view, candidates, tried, *rest)

    for module in components, methods:
        monkeypatch.setattr(module, "search", watched)
    return seen


@pytest.mark.parametrize(
    ("tuned", "fixed", "columns"),
    [
        ("transform pca(auto)", "transform pca({components})", 9),
        ("transform pls(auto)", "transform pls({components})", 70),
        ("transform pca(auto)\nmethod qda", "transform pca({components})\nmethod qda", 9),
        ("method rda", "method rda(pooling = {pooling}, shrinkage = {shrinkage})", 4),
        ("method rda", "method rda(pooling = {pooling}, shrinkage = {shrinkage})", 70),
        ("method rda(shrinkage = auto)", "method rda(pooling = {pooling}, shrinkage = auto)", 4),
        ("method knn(auto)", "method knn({k})", 4),
        ("method tree", "method tree(pruning = {pruning})", 4),
    ],
)
def test_each_candidate_is_scored_as_a_fit_of_its_own_would_be(tuned, fixed, columns, inner_folds):
    frame = gaussian_frame(1, (20, 20, 20), columns, 1.2 / columns**0.5)
    analyse(frame, tuned, "cv none")
    fitted, x, candidates, log_likelihoods = inner_folds[0]
    names = frame.columns[1:]
    for candidate, log_likelihood in list(zip(candidates, log_likelihoods, strict=True))[
        : 44 if columns < 9 or "rda" in tuned else 7 : 1 + len(candidates) // 5
    ]:
        alone = analyse(frame.iloc[fitted.row], fixed.format(**candidate), "cv none", "outliers none")
        expected = np.exp(log_likelihood - log_likelihood.max(axis=0)).T
        got = posteriors(alone.predict(pd.DataFrame(x, columns=names)))
        np.testing.assert_allclose(got, expected / expected.sum(axis=1, keepdims=True), atol=1e-6, err_msg=candidate)


@pytest.mark.parametrize("tuned", TUNED)
def test_a_fold_is_tuned_as_if_its_held_out_rows_did_not_exist(tuned):
    frame = gaussian_frame(2, (30, 30), 8, 0.4).sort_values("group").assign(part=[0, 1, 2] * 20)
    results = analyse(frame, tuned, "predictors x1..x8", "cv by(part)")
    alone = analyse(frame[frame["part"] > 0], tuned, "predictors x1..x8", "cv none")
    held = posteriors(results.cases, "cv_posterior")[frame["part"] == 0]
    np.testing.assert_allclose(held, posteriors(alone.predict(frame[frame["part"] == 0])), atol=1e-8)
    assert set(results["tuning.choices"].groupby("option")["folds"].sum()) == {3}


def test_a_subject_is_never_on_both_sides_of_an_inner_fold(inner_folds):
    frame = gaussian_frame(3, (12, 12), 5, 0)
    frame = frame.assign(animal=[f"a{row}" for row in range(24)]).iloc[np.arange(72) // 3]
    analyse(frame, "method knn(auto)", "subject animal", "cv kfold(2)")
    assert len(inner_folds) >= 15
    for fitted, x, _, _ in inner_folds:
        assert not set(fitted.x[:, 0]) & set(x[:, 0])


@pytest.mark.parametrize("tuned", TUNED)
def test_the_choice_ignores_the_order_of_the_rows_and_takes_weights_as_copies(tuned):
    frame = gaussian_frame(4, (20, 25), 6, 0.5).assign(copies=[1, 2, 3] * 15)
    weighted = analyse(frame, tuned, "weights copies", "cv none")
    copies = frame.loc[frame.index.repeat(frame["copies"])][::-1]
    written = analyse(copies, tuned, "predictors x1..x6", "allow repeated_rows", "cv none")
    assert_same_results(weighted, written, [name for name in weighted if "tuning" in name])


def test_of_numbers_that_do_as_well_the_smallest_is_chosen():
    """Four directions of noise vary more than the one that tells the groups apart, and the other fifteen less."""
    rng, y = np.random.default_rng(5), np.repeat([0, 1], 100)
    x = rng.normal(size=(200, 20)) * [*[20] * 4, 1, *[0.3] * 15]
    x[:, 4] += 6 * y
    frame = pd.DataFrame(x).add_prefix("x").assign(group=y)
    results = analyse(frame, "standardize no", "transform pca(auto)", "cv none")
    assert results["tuning.components"] == 5
    assert notices(results, "not_valid") and "verdict.groups_differ" not in results
    assert list(results["tuning.scores"]["accuracy"] > 0.95) == [False] * 4 + [True] * 16


def test_rda_pools_equal_spreads_and_not_unequal_ones():
    frame = gaussian_frame(6, (80, 80), 5, 0.5)
    x, y = arrays(frame)
    spread = frame.assign(**dict(zip(frame.columns[1:], (10 + (x - 10) * (1 + 3 * y[:, None])).T, strict=True)))
    equal, unequal = (analyse(one, "method rda", "cv none")["rda.pooling"] for one in (frame, spread))
    assert equal > 0.5 > unequal


def test_each_method_gets_components_that_it_can_use():
    results = analyse(gaussian_frame(7, (8, 30, 30), 40, 0.3), "transform pca(auto)", "method lda, qda", "cv kfold(3)")
    assert results["qda.components"] < 7 and "qda.cv.accuracy" in results


@pytest.mark.parametrize("tuned", ["transform pls(auto)", "method rda"])
def test_many_rows_are_tuned_as_they_stream(tuned, inner_folds):
    frame = gaussian_frame(8, (30_000, 30_000, 200), 3)
    results = analyse(frame, tuned, "cv none", "outliers none", batch_rows=9000)
    assert results["tuning.folds"] == len(inner_folds) == 1
    assert 5000 < len(inner_folds[0][1]) < 11_000


def test_too_few_rows_to_tune_on_get_a_warning():
    results = analyse(
        gaussian_frame(9, (2, 2), 3).assign(animal=lambda rows: rows["group"]), "method rda", "subject animal"
    )
    assert notices(results, "not_tuned")


def test_the_report_has_the_curve_and_the_choices_of_the_folds(tmp_path):
    results = analyse(gaussian_frame(10, (20, 20), 6), "transform pls(auto)", "method knn(auto), rda", "cv kfold(3)")
    results.write(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert 'id="figure-tuning"' in page
    assert (
        f"the number of neighbours to {results['knn.k']}" in page and "The three folds of the validation chose" in page
    )


@pytest.mark.parametrize("statement", ["method rda", "method knn(auto)", "transform adjust(x3), pca(auto)"])
def test_inner_folds_whose_covariates_take_every_df_are_passed_over(statement):
    adjustment = [] if "adjust" in statement else ["transform adjust(x3)"]
    results = analyse(gaussian_frame(0, (2, 2), 3), "predictors x1, x2", *adjustment, statement, "cv none")
    assert np.isfinite(posteriors(results.cases)).all()
