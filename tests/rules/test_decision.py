"""From log-likelihoods to a group and its certainty."""

import numpy as np
import pandas as pd
import pytest
from support import analyse, arrays, gaussian_frame, textbook_posterior

from ldaspec.rules.decision import Decision


def decided(log_likelihood, costs=None):
    groups, cases = log_likelihood.shape
    return Decision(np.full(groups, 1 / groups), costs).decide(log_likelihood, np.zeros(cases, dtype=bool))


@pytest.mark.parametrize("best", [2.0**15, 2.0**20, 1.5 * 2.0**53, -1.5 * 2.0**53])
def test_the_best_group_is_found_where_adding_1_to_its_log_likelihood_rounds(best):
    rng = np.random.default_rng(0)
    log_likelihood = best - rng.random((3, 200)) * max(1, abs(best) / 10**9)
    np.testing.assert_array_equal(decided(log_likelihood).predicted, log_likelihood.argmax(axis=0))


def test_a_new_case_has_a_nearest_group_however_remote_it_is():
    frame, new = gaussian_frame(), pd.DataFrame({"x1": np.geomspace(1e7, 1e9, 100), "x2": 10.0, "x3": 10.0})
    expected = textbook_posterior(*arrays(frame), new.to_numpy(), pooling=0).argmax(axis=1)
    assert list(analyse(frame, "method qda").predict(new)["predicted"]) == ["abc"[group] for group in expected]
