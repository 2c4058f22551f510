"""Results depend on the data alone: not on batches, threads, units or row order."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import analyse, assert_same_results, gaussian_frame, posteriors

from ldaspec.report.formats.json_results import results_json

PIPELINES = [
    ("method lda, qda", "distances mahalanobis, penrose, euclidean"),
    ("method lda, logistic", "cv kfold(3, repeats = 2), permutations = 5"),
    ("select stepwise", "cv holdout(0.3)", "outliers chi2(0.9), action = exclude"),
    ("transform pca(2)", "method rda, lda(shrinkage = auto)", "outliers adaptive, estimator = classical"),
    ("transform adjust(x3)", "select subsets, most = 2", "bootstrap 40", "cv kfold(3)"),
]
UNIT_FREE = [
    "anova",
    "manova",
    "box_m.p",
    "mardia",
    "canonical.eigenvalues",
    "canonical.structure",
    "canonical.centroids",
    "distances.mahalanobis",
    "distances.penrose",
    "distances.euclidean",
    "outliers.count",
    "lda.cv.confusion",
    "qda.cv.confusion",
]
seeds = st.integers(0, 10_000)


@given(seeds, st.sampled_from(PIPELINES), st.integers(1, 40), st.integers(1, 4))
def test_batch_size_and_threads_change_nothing_not_even_the_folds(seed, pipeline, batch_rows, threads):
    frame = gaussian_frame(seed, columns=4)
    whole, split = analyse(frame, *pipeline), analyse(frame, *pipeline, batch_rows=batch_rows, threads=threads)
    assert list(whole) == list(split)
    assert_same_results(whole, split)
    pd.testing.assert_frame_equal(whole.cases, split.cases, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("pipeline", [(), ("cv kfold(4, repeats = 2)",)])
def test_threads_do_not_change_a_single_digit_of_a_large_run(pipeline):
    frame = gaussian_frame(1, (30_000, 20_000), 6)
    one, many = (results_json(analyse(frame, *pipeline, threads=threads, batch_rows=1000)) for threads in (1, 4))
    assert one == many


@given(seeds, st.lists(st.integers(-30, 30), min_size=3, max_size=3), st.sampled_from([0, 1e4, -1e6]))
def test_units_and_offsets_change_nothing(seed, powers, offset):
    frame = gaussian_frame(seed)
    rescaled = frame.copy()
    rescaled[["x1", "x2", "x3"]] = (frame[["x1", "x2", "x3"]] + offset) * 10.0 ** np.array(powers)
    first, second = analyse(frame, *PIPELINES[0]), analyse(rescaled, *PIPELINES[0])
    assert_same_results(first, second, UNIT_FREE, tolerance=1e-5)
    np.testing.assert_allclose(posteriors(first.cases), posteriors(second.cases), atol=1e-7)


@given(seeds)
def test_row_order_changes_nothing(seed):
    frame = gaussian_frame(seed).assign(name=[f"row {index}" for index in range(60)])
    first, second = (
        analyse(rows, "id name", *PIPELINES[0]) for rows in (frame, frame.sample(frac=1, random_state=seed))
    )
    assert_same_results(first, second, [name for name in first if not name.endswith("misclassified")])


@pytest.mark.parametrize(
    "pipeline",
    [
        *PIPELINES,
        ("method logistic, knn(3)", "cv loo"),
        ("method lda(estimator = mcd), tree", "cv kfold(2)", "priors proportional"),
    ],
)
def test_weights_give_the_results_of_repeating_each_row(pipeline):
    frame = gaussian_frame(7, (20, 20), 3, 0.6)
    count = np.random.default_rng(7).integers(0, 4, size=40)
    weighted = analyse(frame.assign(count=count), "weights count", *pipeline)
    repeated = analyse(frame.loc[frame.index.repeat(count)], "allow repeated_rows", *pipeline)
    by_row = ("data.rows", "data.left_out", "outliers.largest", "selection.frequency")
    assert_same_results(
        repeated, weighted, [n for n in repeated if not n.startswith(by_row) and "misclassified" not in n], 1e-6
    )


UNITS = (1, 3.3, 7.1, 0.37, 1.9, 12.7)


def in_units(frame, unit):
    return frame.assign(**(frame.filter(regex=r"^x\d") * unit))


@pytest.mark.parametrize("seed", range(3))
def test_the_verdict_on_two_groups_with_two_predictors_is_free_of_the_units(seed):
    frame = gaussian_frame(seed, (12, 4), 2)
    p_values = [analyse(in_units(frame, unit), "cv none")["verdict.groups_p"] for unit in UNITS]
    np.testing.assert_allclose(p_values, p_values[0], rtol=1e-7)


@pytest.mark.parametrize("unit", UNITS)
def test_rows_that_lie_equally_far_out_are_listed_in_their_order(unit):
    frame = pd.DataFrame({"group": list("aaaabbbb"), "x1": [0.1, 0.7, 0.3, 0.5, 2.3, 1.7, 2.1, 1.9]})
    assert list(analyse(in_units(frame, unit), "cv none")["outliers.largest"].index) == list("12563478")


@pytest.mark.parametrize("unit", UNITS)
def test_of_a_predictor_and_its_covariate_the_predictor_is_named_as_odd(unit):
    frame = in_units(gaussian_frame(0, (20, 20), 2), unit)
    results = analyse(frame, "predictors x1", "transform adjust(x2)", "cv none")
    assert set(results.predict(frame.assign(x1=frame["x1"] * 9))["odd_predictor"]) == {"x1"}
