"""The figures behind the verdicts, against their published formulas and brute force."""

import numpy as np
import pandas as pd
import pytest
from populations import Population
from scipy import optimize, special, stats
from support import analyse, arrays, covariances, gaussian_frame, notices, posteriors, refitted_posterior

UNEQUAL = Population((60, 30), 3, gap=0.6, spread=2.5)


def sample(population, seed=0):
    return population.sample(np.random.default_rng(seed))


def levels(results, code):
    return [notice.level for notice in results.notices if notice.code == code]


def test_two_groups_with_unequal_spreads_get_krishnamoorthy_and_yus_test():
    frame = sample(UNEQUAL)
    (x, y), p = arrays(frame), 3
    parts = [matrix / n for matrix, n in zip(covariances(x, y)[1], UNEQUAL.sizes, strict=True)]
    inverse, gap = np.linalg.inv(sum(parts)), x[y == 1].mean(axis=0) - x[y == 0].mean(axis=0)
    terms = [np.trace(part @ inverse @ part @ inverse) + np.trace(part @ inverse) ** 2 for part in parts]
    df = (p + p * p) / sum(term / (n - 1) for term, n in zip(terms, UNEQUAL.sizes, strict=True))
    expected = stats.f.sf(gap @ inverse @ gap * (df - p + 1) / (df * p), p, df - p + 1)
    assert analyse(frame)["verdict.groups_p"] == pytest.approx(expected)


def test_with_one_predictor_that_is_welchs_test():
    frame = sample(Population((60, 12), 1, gap=1, spread=3))
    welch = stats.ttest_ind(*(own["x1"] for _, own in frame.groupby("group")), equal_var=False)
    assert analyse(frame)["verdict.groups_p"] == pytest.approx(welch.pvalue)


@pytest.mark.parametrize("statement", ["select stepwise", "subject unit", "outliers exact(0.99), action = exclude"])
def test_there_is_no_verdict_on_the_means_where_no_test_is_valid(statement):
    results = analyse(sample(Population((30, 30), 3, gap=2, units=10, nested=True)), "predictors x1..x3", statement)
    assert "verdict.groups_differ" not in results
    assert results["verdict.beats_chance"]


def test_at_typed_priors_the_accuracy_weights_each_groups_sensitivity():
    frame = gaussian_frame(1, (40, 50), 3, 0.7)
    x, y = arrays(frame)
    right = refitted_posterior(x, y, priors=[0.9, 0.1]).argmax(axis=1) == y
    results = analyse(frame, "priors a = 0.9, b = 0.1")
    assert results["verdict.accuracy"] == pytest.approx(0.9 * right[y == 0].mean() + 0.1 * right[y == 1].mean())


def test_confidence_has_the_temperature_that_best_fits_the_held_out_posteriors():
    frame = sample(Population((25, 25), 14, gap=2.5))
    x, y = arrays(frame)
    log_odds = special.logit(refitted_posterior(x, y)[np.arange(50), y])
    best = optimize.minimize_scalar(lambda t: -special.log_expit(log_odds / t).sum(), bounds=(1, 50)).x
    results = analyse(frame, "assign posterior = 0.9, typicality = 0")
    temperature, cases = results["lda.temperature"], results.cases
    assert 1.5 < temperature == pytest.approx(best, rel=0.03)
    ranked = log_odds[np.argsort(-np.abs(log_odds))]
    most = ((np.cumsum(ranked > 0) + 0.5) / (np.arange(1, 51) + 1)).max()
    expected = np.minimum(special.expit(special.logit(posteriors(cases).max(axis=1)) / temperature), most)
    np.testing.assert_allclose(cases.confidence, expected, rtol=1e-5)
    assert list(cases.status == "undetermined") == list(expected < 0.9)
    assert results["lda.training.coverage"] == np.mean(expected >= 0.9)
    assert results["lda.cv.coverage"] == np.mean(special.expit(np.abs(log_odds) / temperature) >= 0.9)
    zone = cases.LD1.between(results["lda.cutoff_low"], results["lda.cutoff_high"])
    assert list(zone) == list(expected < 0.9)


def test_without_cross_validation_confidence_is_the_posterior():
    cases = analyse(gaussian_frame(), "cv none").cases
    np.testing.assert_allclose(cases.confidence, posteriors(cases).max(axis=1))


def test_a_group_too_small_for_its_own_matrix_keeps_the_pooled_one():
    frame, new = sample(Population((40, 6, 40), 3, gap=3, spread=3)), sample(Population((5, 5), 3), 1)
    (x, y), results = arrays(frame), analyse(frame)
    pooled, own = covariances(x, y)
    assert results["lda.own_covariance"] == results["outliers.own_covariance"] == ["a", "c"]
    for k, (matrix, n, df) in enumerate([(own[0], 40, 39), (pooled, 6, 83), (own[2], 40, 39)]):
        gap = arrays(new)[0] - x[y == k].mean(axis=0)
        d2 = (gap @ np.linalg.inv(matrix) * gap).sum(axis=1)
        expected = stats.f.sf(d2 * n / (n + 1) * (df - 2) / (3 * df), 3, df - 2)
        np.testing.assert_allclose(posteriors(results.predict(new), "typicality")[:, k], expected)


@pytest.mark.parametrize("scheme", ["loo", "by(fold)"])
def test_held_out_rows_are_atypical_by_the_own_matrices_of_the_other_rows(scheme):
    frame = sample(UNEQUAL).assign(fold=[f"f{row % 5}" for row in range(90)])
    (x, y), atypical = arrays(frame), []
    folds = np.arange(90) if scheme == "loo" else frame.fold.to_numpy()
    for row, fold in zip(x, folds, strict=True):
        tails = []
        for rows in (x[(folds != fold) & (y == k)] for k in (0, 1)):
            n, gap = len(rows), row - rows.mean(axis=0)
            d2 = gap @ np.linalg.inv(np.cov(rows.T)) @ gap
            tails.append(stats.f.sf(d2 * n / (n + 1) * (n - 3) / (3 * (n - 1)), 3, n - 3))
        atypical.append(max(tails) < 0.3)
    results = analyse(frame, "predictors x1..x3", f"cv {scheme}", "assign typicality = 0.3")
    assert 0.5 < results["lda.cv.coverage"] == pytest.approx(1 - np.mean(atypical))


def test_one_gross_outlier_does_not_give_its_group_its_own_matrix():
    frame = sample(Population((20, 20), 3, gap=3))
    frame.loc[0, "x2"] = 500
    results = analyse(frame)
    assert results["box_m.p"] < 1e-6
    assert (results["outliers.own_covariance"], results["outliers.count"]) == ([], 1)


def test_outliers_get_a_warning_only_if_they_change_the_assignments():
    frame = sample(Population((60, 60), 2, gap=2.5))
    harmless, harmful = frame.copy(), frame.copy()
    harmless.loc[0, "x2"], harmful.loc[0, "x1"] = 9, 200
    assert levels(analyse(harmless), "outliers_flagged") == ["info"]
    results = analyse(harmful)
    moved = (results.predict(harmful[1:]).predicted != analyse(harmful[1:]).predict(harmful[1:]).predicted).mean()
    assert levels(results, "outliers_flagged") == ["warning"]
    assert f"{moved:.1%} of the other rows" in notices(results, "outliers_flagged")[0]


def test_skew_is_met_with_logarithms_and_not_with_exclusion():
    frame = sample(Population((200, 200), 2, gap=1))
    [message] = notices(analyse(frame.assign(x2=np.exp(frame.x2))), "outliers_flagged")
    assert "log(x2)" in message
    assert "exclude" not in message


def test_the_mistakes_that_are_listed_are_the_most_confident_in_any_batch():
    frame = gaussian_frame(1, (400, 300, 300), 2, 0.5)
    x, y = arrays(frame)
    posterior = refitted_posterior(x, y)
    wrong = pd.Series(posterior.max(axis=1), index=[str(row + 1) for row in range(1000)])[posterior.argmax(axis=1) != y]
    listed = analyse(frame, batch_rows=150)["lda.cv.misclassified"]
    assert list(listed.index) == list(wrong.nlargest(100).index)
