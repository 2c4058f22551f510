import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler
from support import (
    analyse,
    arrays,
    gaussian_frame,
    notices,
    posteriors,
    refitted_posterior,
    textbook_posterior,
)

from ldaspec import LdaspecError
from ldaspec.evaluation import tally
from ldaspec.resampling import resample
from ldaspec.running.stages import crossvalidating


@pytest.mark.parametrize(
    "pipeline",
    [
        ("select forward, enter = 0.05",),
        ("select stepwise, enter = 0.02", "method logistic"),
        ("transform pca(5)",),
        ("transform pca(4)", "select backward", "method rda"),
        ("transform pca(3)", "outliers chi2(0.9), action = exclude", "method qda"),
        ("method lda(shrinkage = auto)",),
        *(("select forward, enter = 0.05", f"method {method}") for method in ("knn", "tree", "svm", "neural")),
    ],
    ids=" ".join,
)
def test_no_pipeline_beats_chance_on_pure_noise(pipeline):
    found = []
    for seed in range(8):
        results = analyse(gaussian_frame(seed, (20, 20), 100, separation=0), *pipeline, "cv kfold(5)", "distances none")
        found.append(results[f"{results.spec.methods[0].name}.cv.accuracy"])
    # The mean of eight runs has a standard error of about 0.035.
    assert np.mean(found) < 0.6


def test_selecting_once_would_look_good_on_the_same_noise():
    frame = gaussian_frame(0, (20, 20), 100, separation=0)
    chosen = analyse(frame, "select forward, enter = 0.05", "cv none")["data.predictors"]
    assert analyse(frame, f"predictors {', '.join(chosen)}")["lda.cv.accuracy"] > 0.75


def test_folds_by_a_column_and_the_measures_that_follow():
    frame = gaussian_frame(1, (40, 50), 3, 0.5).assign(site=list("pqr") * 30)
    results = analyse(frame, "cv by(site)")
    x, y = arrays(frame)
    expected = refitted_posterior(x, y, frame["site"])
    np.testing.assert_allclose(posteriors(results.cases, "cv_posterior"), expected)
    predicted = expected.argmax(axis=1)
    assert (results["lda.cv.confusion"].to_numpy() == metrics.confusion_matrix(y, predicted)).all()
    assert results["lda.cv.kappa"] == pytest.approx(metrics.cohen_kappa_score(y, predicted))
    assert results["lda.cv.balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(y, predicted))
    sites = [(frame["site"] == site).to_numpy() for site in "pqr"]
    areas, pairs = (
        [metrics.roc_auc_score(y[own], expected[own, 1]) for own in sites],
        [np.bincount(y[own]).prod() for own in sites],
    )
    assert results["lda.cv.auc"] == pytest.approx(np.average(areas, weights=pairs))


@pytest.mark.parametrize(("method", "pooling"), [("lda", 1), ("qda", 0)])
def test_the_auc_under_leave_one_out_is_that_of_leaving_out_every_pair(method, pooling):
    frame = gaussian_frame(5, (9, 12), 3, 0.4)
    (x, y), wins = arrays(frame), []
    for pair in itertools.product(np.flatnonzero(y == 0), np.flatnonzero(y == 1)):
        first, second = textbook_posterior(np.delete(x, pair, 0), np.delete(y, pair), x[list(pair)], pooling)[:, 1]
        wins.append(second > first)
    assert analyse(frame, f"method {method}")[f"{method}.cv.auc"] == pytest.approx(np.mean(wins))


def test_the_auc_of_large_groups_is_from_all_the_scores():
    frame = gaussian_frame(5, (120, 130), 3, 0.4)
    x, y = arrays(frame)
    assert analyse(frame)["lda.cv.auc"] == pytest.approx(metrics.roc_auc_score(y, refitted_posterior(x, y)[:, 1]))


def test_a_holdout_is_stratified_and_is_scored_by_a_fit_to_the_rest():
    frame = gaussian_frame(2, (50, 30, 20))
    results = analyse(frame, "cv holdout(0.3)")
    assert list(results["lda.cv.by_group"]["n"]) == [15, 9, 6]
    held, (x, y) = results.cases["cv_predicted"].notna().to_numpy(), arrays(frame)
    np.testing.assert_allclose(
        posteriors(results.cases, "cv_posterior")[held], textbook_posterior(x[~held], y[~held], x[held])
    )
    assert (analyse(frame, "cv holdout(0.3)", "seed 2").cases["cv_predicted"].notna() != held).any()


def test_repeats_are_averaged_so_that_every_case_counts_once():
    results = analyse(gaussian_frame(3, separation=0.4), "cv kfold(5, repeats = 4)")
    assert list(results["lda.cv.confusion"].sum(axis=1)) == pytest.approx([20, 25, 15])
    assert results["lda.cv.n"] == 60


def test_scaling_and_components_are_refitted_in_each_fold(monkeypatch):
    monkeypatch.setattr(resample, "_WAVE_NUMBERS", 10_000)
    frame = gaussian_frame(4, (10, 12), 30, 0.5)
    x, y = arrays(frame)
    expected = []
    for row in range(len(y)):
        rest = np.arange(len(y)) != row
        z = StandardScaler().fit(x[rest]).transform(x)
        scores = PCA(3).fit(z[rest]).transform(z)
        expected.append(textbook_posterior(scores[rest], y[rest], scores[[row]])[0])
    cases = analyse(frame, "transform pca(3)", "cv loo").cases
    np.testing.assert_allclose(posteriors(cases, "cv_posterior"), expected, atol=1e-9)


def test_the_mean_of_a_component_is_exactly_zero():
    overall = analyse(gaussian_frame(4, columns=6), "transform pca(3)")["overall"]
    assert list(overall["mean"]) == [0, 0, 0]


def test_a_fold_drops_a_column_that_is_constant_in_it():
    frame = gaussian_frame(5).assign(x4=[3.5] + [0.1] * 59)
    x, y = arrays(frame)
    expected = textbook_posterior(x[1:, :3], y[1:], x[:1, :3])
    np.testing.assert_allclose(posteriors(analyse(frame).cases, "cv_posterior")[:1], expected)


def test_a_method_whose_fold_cannot_be_fitted_is_unavailable_and_the_others_go_on():
    frame = gaussian_frame(6, (4, 20), 3)
    results = analyse(frame, "method lda, qda")
    assert "qda.cv.accuracy" not in results
    assert "`a` has 3 rows for 3 predictors" in results.reason_for_absence("qda.cv.accuracy")
    np.testing.assert_allclose(posteriors(results.cases, "cv_posterior"), refitted_posterior(*arrays(frame)))


def test_the_auc_of_very_many_cases_comes_from_rounded_scores_and_barely_moves(monkeypatch):
    frame = gaussian_frame(7, (300_000, 250_000), 1, 0.5)
    monkeypatch.setattr(tally, "_EXACT_SCORES", 1000)
    x, y = arrays(frame)
    expected = metrics.roc_auc_score(y, x[:, 0])
    assert analyse(frame, "cv none")["lda.training.auc"] == pytest.approx(max(expected, 1 - expected), abs=1e-6)


def animals(seed, effect_within=None):
    """Twelve animals with eight calls each and no effect of the group, unless one is given within animals."""
    rng = np.random.default_rng(seed)
    animal = np.repeat(np.arange(12), 8)
    group = animal % 2 if effect_within is None else np.arange(96) % 2
    x = rng.normal(size=(12, 3))[animal] * 2 + rng.normal(size=(96, 3)) + (effect_within or 0) * group[:, None]
    frame = pd.DataFrame(x, columns=["x1", "x2", "x3"])
    return frame.assign(group=np.array(["a", "b"])[group], animal=[f"animal {index}" for index in animal])


def test_leave_one_out_leaves_out_whole_subjects():
    frame = animals(0)
    results = analyse(frame, "subject animal")
    np.testing.assert_allclose(
        posteriors(results.cases, "cv_posterior"), refitted_posterior(*arrays(frame), frame["animal"])
    )
    assert results.notices_about("manova", "not_valid")
    assert results["lda.cv.accuracy_high"] - results["lda.cv.accuracy_low"] > 0.3


def test_random_folds_keep_subjects_whole():
    frame = animals(1)
    held = analyse(frame, "subject animal", "cv holdout(0.34)").cases["cv_predicted"].notna()
    assert sorted(held.groupby(frame["animal"]).sum()) == [0] * 8 + [8] * 4


def test_folds_that_would_split_a_subject_are_refused():
    with pytest.raises(LdaspecError, match="split 12 of the subjects"):
        analyse(animals(2).assign(day=["first", "second"] * 48), "subject animal", "cv by(day)")


@pytest.mark.parametrize("effect_within", [None, 0])
def test_the_permutation_test_by_subject_holds_its_level(effect_within):
    statements = ("subject animal", "cv kfold(3), permutations = 19", "outliers none", "distances none")
    p = np.array([analyse(animals(seed, effect_within), *statements)["lda.cv.permutation_p"] for seed in range(80)])
    # Three standard errors above each level.
    assert (p <= 0.05).mean() <= 0.125
    assert (p <= 0.25).mean() <= 0.4
    assert 0.42 < p.mean() < 0.65


def test_permuting_rows_instead_would_find_an_effect_in_most_of_those_runs():
    p = [analyse(animals(seed), "cv loo, permutations = 19")["lda.cv.permutation_p"] for seed in range(20)]
    assert np.mean(np.array(p) <= 0.05) > 0.6


def test_a_real_effect_within_subjects_is_found():
    results = analyse(animals(3, effect_within=3), "subject animal", "cv kfold(4), permutations = 39")
    assert results["lda.cv.permutation_p"] == 1 / 40
    assert not notices(results, "chance_level")


@pytest.mark.parametrize("method", ["knn(2)", "knn(4)"])
def test_tied_votes_do_not_give_the_held_out_label_away(method):
    runs = [
        analyse(gaussian_frame(seed, (15, 15, 15), separation=0), f"method {method}", "cv loo") for seed in range(12)
    ]
    assert np.mean([results["knn.cv.accuracy"] for results in runs]) < 0.38


@pytest.mark.parametrize("scheme", ["cv kfold(3, repeats = 2)", "cv holdout(0.2)", "cv by(site)", "subject site"])
def test_large_data_exports_from_the_folds_rules_what_small_data_keeps_by_row(monkeypatch, scheme):
    frame = gaussian_frame(9).assign(site=list("pqrs") * 15, count=np.arange(60) % 3)
    kept = analyse(frame, scheme, "weights count", "method rda, lda", batch_rows=7).cases
    monkeypatch.setattr(crossvalidating, "_KEPT_POSTERIORS", 0)
    monkeypatch.setattr(resample, "_WAVE_NUMBERS", 0)
    assert kept["cv_predicted"].notna().any()
    pd.testing.assert_frame_equal(analyse(frame, scheme, "weights count", "method rda, lda", batch_rows=7).cases, kept)
