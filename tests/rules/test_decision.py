"""From log-likelihoods to a group and its certainty."""

import numpy as np
import pandas as pd
import pytest
from scipy import special
from support import analyse, arrays, gaussian_frame, textbook_posterior

from ldaspec.rules.decision import Decision


def decided(log_likelihood, costs=None):
    groups, cases = log_likelihood.shape
    return Decision(np.full(groups, 1 / groups), costs).decide(log_likelihood, np.zeros(cases, dtype=bool))


@pytest.mark.parametrize("best", [2.0**15, 2.0**20, 1.5 * 2.0**53, -1.5 * 2.0**53])
def test_the_best_group_is_found_where_adding_1_to_its_log_likelihood_rounds(best):
    rng = np.random.default_rng(0)
    log_likelihood = best - rng.random((2, 200)) * max(1, abs(best) / 10**9)
    np.testing.assert_array_equal(decided(log_likelihood).predicted, log_likelihood.argmax(axis=0))


def test_a_new_case_has_a_nearest_group_however_remote_it_is():
    frame, new = gaussian_frame(), pd.DataFrame({"x1": np.geomspace(1e7, 1e9, 100), "x2": 10.0, "x3": 10.0})
    expected = textbook_posterior(*arrays(frame), new.to_numpy(), pooling=0).argmax(axis=1)
    assert list(analyse(frame, "method qda").predict(new)["predicted"]) == ["abc"[group] for group in expected]


@pytest.mark.parametrize("groups", [2, 3, 40])
@pytest.mark.parametrize("spread", [0.01, 3, 60, 2000])
@pytest.mark.parametrize("costly", [False, True])
def test_certainty_is_the_predicted_groups_log_odds_and_the_rough_one_is_near(groups, spread, costly):
    rng = np.random.default_rng(groups)
    log_likelihood = spread * rng.normal(size=(groups, 500))
    log_likelihood[0, :50] = -np.inf
    outcome = decided(log_likelihood, rng.uniform(1, 50, (groups, groups)) * (1 - np.eye(groups)) if costly else None)
    own = np.arange(groups)[:, None] == outcome.predicted
    others = special.logsumexp(np.where(own, -np.inf, log_likelihood), axis=0)
    expected = np.clip(log_likelihood[outcome.predicted, np.arange(500)] - others, -700, 700)
    np.testing.assert_allclose(outcome.rough_certainty(), expected, rtol=0, atol=1e-4)
    np.testing.assert_allclose(outcome.certainty, expected, rtol=0, atol=1e-9)
    np.testing.assert_allclose(outcome.posterior, special.softmax(log_likelihood, axis=0), atol=1e-12)
