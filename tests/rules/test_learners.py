import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier
from support import analyse, arrays, gaussian_frame, posteriors

from ldaspec import LdaspecError
from ldaspec.methods.registry import METHODS

LEARNERS = [kind for kind, method in METHODS.items() if method.is_learner]


def test_neighbours_vote_on_z_scores_and_the_votes_take_the_priors():
    frame, new = gaussian_frame(1, (60, 20)), gaussian_frame(2, (10, 10))
    x, y = arrays(frame)
    scale = x.std(axis=0, ddof=1)
    votes = KNeighborsClassifier(7).fit(x / scale, y).predict_proba(arrays(new)[0] / scale) / [60, 20]
    found = posteriors(analyse(frame, "method knn(7)", "cv none").predict(new))
    np.testing.assert_allclose(found, votes / votes.sum(axis=1, keepdims=True))


def test_neighbours_that_tie_all_vote():
    frame = pd.DataFrame({"group": list("abbaab"), "x1": [1.5, -1.5, 1.5, 9.0, -7.0, 4.0]})
    found = analyse(frame, "method knn(1)", "cv none").predict(pd.DataFrame({"x1": [0.0]}))
    assert posteriors(found)[0] == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.parametrize("method", LEARNERS)
def test_a_curved_boundary_is_learned_whatever_the_units_and_the_row_order(method):
    x = np.random.default_rng(3).normal(size=(400, 2))
    frame = pd.DataFrame({"group": np.where((x**2).sum(axis=1) > 1.4, "out", "in"), "x1": x[:, 0], "x2": x[:, 1] * 1e9})
    results = analyse(frame, f"method {method}", "cv holdout(0.3)")
    assert results[f"{method}.cv.accuracy"] > 0.85
    reversed_rows = analyse(frame[::-1], f"method {method}", "cv none")
    assert (reversed_rows.predict(frame)["predicted"] == results.cases["predicted"]).mean() > 0.99


@pytest.mark.parametrize("method", LEARNERS)
def test_equal_priors_find_a_rare_group(method):
    frame = gaussian_frame(4, (475, 25), 2, 0)
    frame.loc[frame["group"] == "b", "x1"] += 2.5
    sensitivity = {
        priors: analyse(frame, f"method {method}", f"priors {priors}", "cv kfold(3)")[f"{method}.cv.by_group"].loc[
            "b", "sensitivity"
        ]
        for priors in ("equal", "proportional")
    }
    assert sensitivity["equal"] > max(sensitivity["proportional"], 0.55)


def test_too_many_rows_are_refused_with_the_limit(monkeypatch):
    monkeypatch.setattr(METHODS["svm"], "most_rows", 50)
    with pytest.raises(LdaspecError, match="60 cases are past its limit of 50"):
        analyse(gaussian_frame(), "method lda, svm")


def test_neighbours_vote_alike_in_strips(monkeypatch):
    frame = gaussian_frame(3, (30, 30)).round(0)
    results = analyse(frame, "method knn(9)", "cv none", "allow repeated_rows")
    whole = posteriors(results.predict(frame))
    monkeypatch.setattr("ldaspec.rules.neighbours.TASK_NEIGHBOURS", 25)
    np.testing.assert_array_equal(posteriors(results.predict(frame)), whole)
