import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from ldaspec.stats.inference import accuracy, roc


@pytest.mark.parametrize(("right", "cases"), [(0, 10), (22, 49), (49, 49)])
def test_the_wilson_interval_is_scipys(right, cases):
    interval = stats.binomtest(right, cases).proportion_ci(method="wilson")
    limits = accuracy.score_interval(right / cases, right / cases, lambda true: true * (1 - true) / cases)
    assert limits == pytest.approx((interval.low, interval.high))


@pytest.mark.parametrize(("first", "second"), [(3, 12), (5, 5), (0, 4)])
def test_mcnemars_test_is_the_exact_binomial_one(first, second):
    assert accuracy.mcnemar(first, second) == pytest.approx(stats.binomtest(first, first + second).pvalue)


def test_the_auc_with_ties_and_weights_is_scikit_learns():
    rng = np.random.default_rng(0)
    y, weight = rng.integers(2, size=300), rng.integers(1, 5, size=300).astype(float)
    score = np.round(rng.normal(size=300) + y)
    negative, positive = (roc.Scores(score[y == k], weight[y == k]) for k in (0, 1))
    expected = metrics.roc_auc_score(y, score, sample_weight=weight)
    assert positive.area_above(negative).value == pytest.approx(expected)
    assert metrics.auc(*roc.roc(negative, positive)) == pytest.approx(expected)


def test_subjects_that_are_all_right_or_all_wrong_count_as_about_one_case_each():
    sizes = np.full(40, 15.0)
    assert 30 < 600 / accuracy.for_few_clusters(*accuracy.design_effect(sizes * (np.arange(40) % 2), sizes)) < 40


def test_the_expected_loss_weights_each_groups_costs_by_its_prior():
    confusion, costs = np.array([[8.0, 2], [3, 27]]), np.array([[0, 1], [5, 0]])
    assert accuracy.expected_loss(confusion, np.array([0.9, 0.1]), costs) == pytest.approx(0.9 * 0.2 + 0.1 * 5 * 0.1)


def test_the_paired_test_on_subjects_of_one_size_is_a_t_test():
    differences = np.random.default_rng(1).integers(-2, 5, size=15).astype(float)
    assert accuracy.paired_by_cluster(differences, np.full(15, 8.0)) == pytest.approx(
        stats.ttest_1samp(differences, 0).pvalue
    )


@pytest.mark.parametrize("seed", range(12))
def test_weighted_scores_that_all_tie_get_the_wide_interval_of_their_copies(seed):
    weights = np.random.default_rng(seed).integers(1, 4, (2, 5))
    sizes = weights.sum(axis=1)
    weighted = [roc.Scores(np.zeros(5), own.astype(float)) for own in weights]
    copies = [roc.Scores(np.zeros(size), None) for size in sizes]
    found, expected = (pair[1].area_above(pair[0]).interval(0.5, sizes, lambda _: 1) for pair in (weighted, copies))
    assert found == pytest.approx(expected)
    assert found[0] < 0.35 and found[1] > 0.65
