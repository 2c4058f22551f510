"""Folds that share their passes, and are fitted in stacks, give what fitting each one alone gives."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import analyse, arrays, assert_same_results, gaussian_frame, notices, posteriors, refitted_posterior

from ldaspec.evaluation import fold_rules
from ldaspec.resampling import folds, resample
from ldaspec.running.stages import crossvalidating
from ldaspec.stats import piles

SCHEME = "cv kfold(3, repeats = 5)"


@pytest.fixture(params=[0, 1000], ids=["crossed", "apart"])
def shared(monkeypatch, request):
    """Runs a small table as a large one would be: in several waves, deals and strips."""

    def run(frame, *statements, **options):
        with monkeypatch.context() as patch:
            patch.setattr(resample, "_WAVE_NUMBERS", 40_000)
            patch.setattr(resample, "_ENTRIES_AT_ONCE", 2500)
            patch.setattr(piles, "_TRAY_NUMBERS", 1)
            patch.setattr(resample, "_CROSSED_ROWS", request.param)
            return analyse(frame, *statements, **options)

    return run


def one_by_one(frame, *statements):
    with mock.patch.object(fold_rules, "_MOST_STACKED", 0):
        return analyse(frame, *statements)


def table(sizes=(500, 300, 200), separation=0.5):
    return gaussian_frame(8, sizes, 5, separation)


def with_animals(frame):
    return frame.assign(animal=frame["group"] + (frame.index % 9).astype(str))


def rows_of(frame, *animals):
    """Three rows of each. A repeat may hold all of them out in one fold."""
    return [row for animal in animals for row in frame.index[frame["animal"] == animal][:3]]


def assert_as_refitted(shared, frame, *statements):
    found, expected = shared(frame, *statements, batch_rows=128), one_by_one(frame, *statements)
    assert list(found) == list(expected)
    assert_same_results(found, expected)
    assert [notice.message for notice in found.notices] == [notice.message for notice in expected.notices]
    pd.testing.assert_frame_equal(found.cases, expected.cases, atol=1e-8)
    return found


@pytest.mark.parametrize(
    "statements",
    [
        (),
        ("priors proportional", "cost 3, actual = a, predicted = b", "assign posterior = 0.6, typicality = 0.2"),
        ("method lda(shrinkage = 0.3), lda(dimensions = 1, name = one), lda(predictors = [x2, x4], name = two)",),
        ("method qda, lda(predictors = [x2, x4])", "assign typicality = 0.2", "cv kfold(4), permutations = 30"),
        (
            "derive copies = 1 + (x1 > 10) + (x2 > 11)",
            "weights copies",
            "method lda, qda",
            "cv holdout(0.4), permutations = 5",
        ),
        ("transform log, pca(3)", "assign typicality = 0.2"),
        ("select stepwise", "assign typicality = 0.2"),
        ("cv loo", "cv kfold(7, repeats = 2), name = seven, permutations = 3"),
    ],
)
def test_sharing_changes_no_result(shared, statements):
    assert_as_refitted(shared, table(), SCHEME + ", name = three", *statements)


def test_every_atypical_row_of_two_groups_is_found(shared):
    found = assert_as_refitted(shared, table((300, 200)), SCHEME, "assign typicality = 0.2")
    assert 0.7 < found["lda.cv.coverage"] < 0.95


def test_each_row_is_scored_by_the_textbook_rule_of_the_other_folds(shared, monkeypatch):
    frame, dealt, deal_cases = table(), {}, folds._deal_cases

    def noting(*arguments):
        deal = deal_cases(*arguments)
        dealt[int(deal.draw[0])] = deal.fold
        return deal

    monkeypatch.setattr(folds, "_deal_cases", noting)
    found = shared(frame, SCHEME)
    x, y = arrays(frame)
    expected = [refitted_posterior(x, y, dealt[repeat]) for repeat in range(5)]
    np.testing.assert_allclose(posteriors(found.cases, "cv_posterior"), expected[0], atol=1e-10)
    assert found["lda.cv.accuracy"] == pytest.approx(np.mean(np.argmax(expected, axis=2) == y))


@pytest.mark.parametrize("value", [3.5, 1e9])
@pytest.mark.parametrize("animals", [["a1"], ["a1", "b2"]])
def test_a_column_that_is_constant_in_some_folds(shared, value, animals):
    frame = with_animals(table()).assign(x6=0.1)
    frame.loc[rows_of(frame, *animals), "x6"] = value
    assert_as_refitted(shared, frame, "subject animal", "cv kfold(3, repeats = 9)")


@pytest.mark.parametrize("value", [1e3, 1e11, 9.9e37])
def test_outliers_that_drag_their_groups_mean_cost_the_other_rows_no_digits(shared, value):
    frame = with_animals(table())
    frame.loc[rows_of(frame, "b1"), "x1"] = value
    assert_as_refitted(shared, frame, "subject animal", SCHEME)


def test_one_subject_leaves_nothing_to_fit(shared):
    found = shared(table().assign(animal="only"), "subject animal", SCHEME)
    assert any("in at least one fold" in message for message in notices(found, "unavailable"))


def test_a_posterior_that_equals_the_threshold_is_enough(shared):
    # Every animal has the same rows, and those at x1 = 0 lie midway between the groups.
    rows = [
        (group, f"{group}{animal}", sign * x1, x2)
        for group, sign in (("a", -1), ("b", 1))
        for animal in range(12)
        for x1 in (0, 0.7, 2.3)
        for x2 in (-0.3, 0.3)
    ]
    frame = pd.DataFrame(rows, columns=["group", "animal", "x1", "x2"])
    assert shared(frame, "subject animal", SCHEME, "assign posterior = 0.5")["lda.cv.coverage"] == 1
    assert analyse(frame, "subject animal", "assign posterior = 0.5")["lda.cv.coverage"] == 1


def test_groups_that_are_very_far_apart(shared):
    frame = table()
    frame.loc[frame["group"] == "c", "x1"] += 1e6
    assert_as_refitted(shared, frame, SCHEME)


def test_a_group_that_a_fold_holds_out_whole(shared):
    frame = table()
    frame["animal"] = np.where(frame["group"] == "c", "c", frame["group"] + (frame.index % 9).astype(str))
    found = assert_as_refitted(shared, frame, "subject animal", SCHEME)
    assert found["lda.cv.confusion"].loc["c", "c"] == 0


def test_folds_that_select_nothing(shared):
    frame = table(separation=0)
    p_value = min(stats.f_oneway(*(own[f"x{j}"] for _, own in frame.groupby("group"))).pvalue for j in range(1, 6))
    found = assert_as_refitted(shared, frame, f"select forward, enter = {p_value * 1.01:.6f}", SCHEME)
    assert found["selection.frequency"].iloc[:, 1].max() < 1


@pytest.mark.parametrize("methods", ["lda", "lda, lda(predictors = [x1, x2], name = two)"])
def test_a_method_that_fails_in_a_fold_is_unavailable(shared, methods):
    frame = with_animals(table())
    frame["x6"] = frame["x1"] + (frame["group"] == "a")
    odd = rows_of(frame, "a1", "b1", "c1")
    frame.loc[odd, "x6"] += 1
    frame.loc[odd, "animal"] = "odd"
    found = assert_as_refitted(shared, frame, "subject animal", f"method {methods}", SCHEME)
    assert any("in at least one fold" in message for message in notices(found, "unavailable"))
    assert ("two.cv.accuracy" in found) == ("two" in methods)


def test_an_export_too_large_to_keep_comes_from_the_folds_rules(shared, monkeypatch):
    expected = analyse(table(), SCHEME).cases
    monkeypatch.setattr(crossvalidating, "_KEPT_POSTERIORS", 0)
    pd.testing.assert_frame_equal(shared(table(), SCHEME).cases, expected)


def test_no_digit_depends_on_the_threads(shared):
    one, three = (shared(table(), SCHEME, threads=threads).cases for threads in (1, 3))
    pd.testing.assert_frame_equal(one, three, check_exact=True)


@pytest.mark.parametrize("scheme", ["kfold(5)", "loo"])
def test_the_permutation_test_counts_the_shuffles_that_the_textbook_rule_does_as_well_on(scheme, monkeypatch):
    frame, seen, held_out = table((12, 9), 0.25), {}, resample.Wave._slots
    monkeypatch.setattr(
        resample.Wave, "_slots", lambda wave, deal, first: seen.update(last=deal) or held_out(wave, deal, first)
    )
    found, deal = analyse(frame, f"cv {scheme}, permutations = 60"), seen["last"]
    x, accuracies = arrays(frame)[0], []
    for draw in range(60):
        one = deal.take(np.flatnonzero(deal.draw == draw))
        labels = one.cases.group
        assert np.bincount(labels).tolist() == [12, 9]
        posterior = refitted_posterior(x[one.source], labels, None if scheme == "loo" else one.fold)
        accuracies.append(np.mean(posterior.argmax(axis=1) == labels))
    reached = sum(accuracy >= found["lda.cv.accuracy"] - 1e-9 for accuracy in accuracies)
    assert 0 < reached < 60
    assert found["lda.cv.permutation_p"] == pytest.approx((reached + 1) / 61)


@pytest.mark.parametrize("scheme", ["kfold(4, repeats = 2)", "holdout(0.3)"])
@pytest.mark.parametrize("copies_at_once", [37, 300])
def test_heavy_weights_are_dealt_as_repeated_rows_are(scheme, copies_at_once, monkeypatch):
    frame = table((25, 20, 15))
    frame["copies"] = np.random.default_rng(0).choice([1, 2, 37, 400], len(frame))
    repeated = frame.loc[frame.index.repeat(frame["copies"])].drop(columns="copies")
    expected = analyse(repeated, f"cv {scheme}", "allow repeated_rows")
    monkeypatch.setattr(folds, "_COPIES_AT_ONCE", copies_at_once)
    weighted = analyse(frame, f"cv {scheme}", "weights copies", threads=2)
    assert_same_results(weighted, expected, ["lda.cv.confusion", "lda.cv.accuracy"])


def test_a_run_on_one_thread_starts_no_more_to_deal_heavy_weights(monkeypatch):
    monkeypatch.setattr(folds, "_COPIES_AT_ONCE", 100)
    with mock.patch("ldaspec.engine.executors.ThreadPoolExecutor", side_effect=AssertionError):
        analyse(table((25, 20)).assign(copies=50), "weights copies", "cv kfold(3)", threads=1)


def test_a_fold_that_holds_out_a_whole_block_can_be_tuned(monkeypatch):
    frame = table((200, 200)).assign(animal=np.arange(400) // 50)
    statements = "subject animal", "method knn(auto)", "cv kfold(3)"
    expected = analyse(frame, *statements)
    monkeypatch.setattr("ldaspec.engine.rows._JOINED_CELLS", 1)
    assert_same_results(analyse(frame, *statements, batch_rows=50), expected, ["knn.cv.confusion"])
