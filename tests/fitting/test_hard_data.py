"""Hard data gives the right answer under every method, or a stop that names the cause and the fix."""

import re

import numpy as np
import pandas as pd
import pytest
from support import analyse, arrays, gaussian_frame, notices, posteriors, refitted_posterior, textbook_posterior

from ldaspec import LdaspecError

FULL_RANK = ["lda", "qda", "logistic"]
METHODS = [*FULL_RANK, "rda", "lda(shrinkage = auto)", "knn", "tree", "svm", "neural"]


def held_out(frame, method):
    return posteriors(analyse(frame, f"method {method}", "cv kfold(3)").cases, "cv_posterior")


@pytest.mark.parametrize("method", METHODS)
def test_a_constant_column_changes_nothing(method):
    frame = gaussian_frame(separation=0.5)
    np.testing.assert_allclose(
        held_out(frame.assign(batch=0.1), method), held_out(frame, method), atol=1e-3 if method == "neural" else 1e-9
    )


@pytest.mark.parametrize("method", FULL_RANK)
def test_a_sum_of_other_columns_is_dropped_and_named(method):
    frame = gaussian_frame(separation=0.5)
    redundant = frame.assign(total=frame["x1"] + frame["x3"])
    np.testing.assert_allclose(held_out(redundant, method), held_out(frame, method), atol=1e-9)
    assert (
        "`total` follows exactly from `x1` and `x3`" in notices(analyse(redundant, f"method {method}"), "collinear")[0]
    )


def test_a_difference_of_columns_with_a_huge_offset_is_redundant_too():
    frame = gaussian_frame()
    frame = frame.assign(gap=frame["x1"] - frame["x2"], x1=frame["x1"] + 1e10, x2=frame["x2"] + 1e10)
    assert analyse(frame)["data.predictors"] == ["x1", "x2", "x3"]


@pytest.mark.parametrize("method", FULL_RANK)
def test_a_signal_in_the_sixth_digit_is_kept(method):
    frame = gaussian_frame(1, separation=0.7)
    hidden = frame.assign(x3=frame["x1"] + 1e-6 * frame["x3"])
    np.testing.assert_allclose(held_out(hidden, method), held_out(frame, method), atol=1e-6)
    assert "`x3`" in notices(analyse(hidden, f"method {method}"), "near_collinear")[0]


@pytest.mark.parametrize("method", [*FULL_RANK, "rda", "knn", "tree", "svm"])
def test_whole_numbers_at_an_offset_of_1e13_lose_nothing(method):
    frame = gaussian_frame(2, separation=0.5)
    frame["x1"] = np.round(frame["x1"] * 100)
    np.testing.assert_allclose(
        held_out(frame.assign(x1=frame["x1"] + 1e13), method), held_out(frame, method), atol=1e-8
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_column_that_gives_the_group_away_stops_every_method(method):
    frame = gaussian_frame()
    with pytest.raises(LdaspecError, match=r"(?s)`dose` is constant within each group.*except = \[dose\]"):
        analyse(frame.assign(dose=frame["group"].map({"a": 0.1, "b": 0.2, "c": 0.7})), f"method {method}")


@pytest.mark.parametrize("statement", ["method lda", "method logistic", "select stepwise"])
def test_so_does_a_combination(statement):
    frame = gaussian_frame()
    with pytest.raises(LdaspecError, match=r"combination of `x1` and `leak`"):
        analyse(frame.assign(leak=frame["x1"] + (frame["group"] == "b")), statement)


@pytest.mark.parametrize("method", FULL_RANK)
def test_more_predictors_than_rows_stops_with_the_ways_out(method):
    with pytest.raises(LdaspecError, match=r"(?s)12 predictors.*at most 10.*shrinkage.*pca"):
        analyse(gaussian_frame(sizes=(6, 6), columns=12), f"method {method}")


def test_every_singular_group_is_named():
    frame = gaussian_frame(sizes=(3, 20, 20))
    frame.loc[frame["group"] == "c", "x2"] = 4.2
    with pytest.raises(LdaspecError, match=r"(?s)`a` has 3 rows.*`x2` is constant in `c`.*rda"):
        analyse(frame, "method qda")


def test_a_group_of_one_row_is_classified_among_the_others_when_left_out():
    frame = gaussian_frame(3, (20, 20, 1))
    x, y = arrays(frame)
    cases = analyse(frame, "group group, minimum = 1").cases
    expected = textbook_posterior(x[y < 2], y[y < 2], x[y == 2])[0]
    np.testing.assert_allclose(posteriors(cases, "cv_posterior")[y == 2][0], [*expected, 0])
    assert cases["outlier_d2"][y == 2].isna().all()


def test_a_slipped_decimal_point_is_flagged_and_its_fold_is_exact():
    frame = gaussian_frame(4, (8, 7), 3)
    frame.loc[0, "x1"] *= 1e5
    results = analyse(frame)
    assert list(results.cases["outlier"]) == ["yes"] + ["no"] * 14
    np.testing.assert_allclose(posteriors(results.cases, "cv_posterior"), refitted_posterior(*arrays(frame)), atol=1e-8)
    assert notices(analyse(frame, "outliers chi2(0.999)"), "unreachable_cutoff")


def test_two_close_groups_keep_their_posteriors_beside_a_very_distant_one():
    frame = gaussian_frame(5)
    frame.loc[frame["group"] == "c", "x1"] += 1e7
    np.testing.assert_allclose(
        posteriors(analyse(frame).cases, "cv_posterior"), refitted_posterior(*arrays(frame)), atol=1e-7
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_case_far_from_every_group_has_posteriors_and_is_atypical(method):
    found = analyse(gaussian_frame(), f"method {method}", "cv none").predict(
        pd.DataFrame({"x1": [1e40], "x2": [0], "x3": [-1e9]})
    )
    assert posteriors(found).sum() == pytest.approx(1)
    assert list(found["status"]) == ["atypical"]


@pytest.mark.parametrize(("scale", "word"), [(1e200, "large"), (1e-200, "small")])
def test_values_past_the_range_of_arithmetic_are_refused(scale, word):
    frame = gaussian_frame()
    with pytest.raises(LdaspecError, match=f"`x2` are too {word}"):
        analyse(frame.assign(x2=frame["x2"] * scale))


def test_identical_means_have_no_function_and_ties_go_to_the_first_group():
    half = gaussian_frame(sizes=(10,))
    results = analyse(pd.concat([half, half.assign(group="b")]))
    assert "same means" in results.reason_for_absence("canonical.coefficients")
    assert set(results.cases["predicted"]) == {"a"}


def test_a_value_outside_a_transforms_domain_is_named_unless_its_row_is_filtered():
    frame = gaussian_frame()
    frame.loc[41, "x2"] = 0
    with pytest.raises(LdaspecError, match=r"(?s)`x2` is 0 in .*42.*where x2 > 0"):
        analyse(frame, "transform log")
    assert analyse(frame, "transform log", "where x2 > 0").cases["status"][41] == "filtered"


def test_the_fix_offered_for_a_result_that_wide_data_lacks_brings_it_back():
    frame, method = gaussian_frame(sizes=(10, 10), columns=40), "method lda(shrinkage = auto)"
    fix = re.search(r"`(transform .*)`", analyse(frame, method).reason_for_absence("canonical.tests"))[1]
    assert {"canonical.tests", "outliers.count", "lda.cv.accuracy"} <= set(analyse(frame, method, fix))


def test_rounding_error_is_not_a_principal_component():
    frame = gaussian_frame()
    frame[["x1", "x2", "x3"]] += 1e7
    with pytest.raises(LdaspecError, match="more components than the 3 in `x1`"):
        analyse(frame.assign(x4=frame["x1"] + frame["x2"]), "transform pca(4)")
