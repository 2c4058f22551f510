from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special
from sklearn.linear_model import LogisticRegression
from support import SPECS, analyse, arrays, gaussian_frame, notices, posteriors

from ldaspec import LdaspecError
from ldaspec.rules import firth


def test_coefficients_and_standard_errors_are_those_of_r():
    # glm(type ~ ., binomial, MASS::Pima.tr)
    results = analyse(pd.read_csv(SPECS / "data/pima-training.csv"), "group diabetes", "method logistic")
    rows = ["(constant)", "glu", "ped"]
    assert list(results["logistic.coefficients"]["Yes"][rows]) == pytest.approx(
        [-9.773061533, 0.032116823, 1.820410367]
    )
    assert list(results["logistic.standard_errors"]["Yes"][rows]) == pytest.approx(
        [1.770386, 0.0067873, 0.6655138], rel=1e-5
    )


@pytest.mark.parametrize("separation", [0.3, 1.2])
def test_multinomial_probabilities_are_scikit_learns(separation):
    frame = gaussian_frame(1, (60, 90, 40), 3, separation)
    x, y = arrays(frame)
    expected = LogisticRegression(C=np.inf, solver="newton-cg", tol=1e-12).fit(x - 10, y).predict_proba(x - 10)
    cases = analyse(frame, "method logistic", "priors proportional", "cv none").cases
    np.testing.assert_allclose(posteriors(cases), expected, atol=1e-6)


def firths_loss(x, y, weight, beta):
    design = np.column_stack([x, np.ones(len(y))])
    p = special.softmax(np.pad(design @ beta.reshape(design.shape[1], -1), ((0, 0), (1, 0))), axis=1)
    rows = zip(p[:, 1:], design, weight, strict=True)
    information = sum(w * np.kron(np.diag(own) - np.outer(own, own), np.outer(z, z)) for own, z, w in rows)
    return -weight @ np.log(p[np.arange(len(y)), y]) - np.linalg.slogdet(information)[1] / 2


@pytest.mark.parametrize("sizes", [(12, 14), (9, 10, 8)])
def test_separated_groups_get_the_estimates_that_maximize_firths_penalized_likelihood(sizes):
    frame = gaussian_frame(4, sizes, 2, separation=6)
    (x, y), results = arrays(frame), analyse(frame, "method logistic")
    loss = partial(firths_loss, x - 10, y, np.ones(len(y)))
    others = len(sizes) - 1
    best = optimize.minimize(loss, np.zeros(3 * others), tol=1e-9)
    null = optimize.minimize(lambda constants: loss(np.append(np.zeros(2 * others), constants)), np.zeros(others))
    assert "Firth" in notices(results, "separation")[0]
    np.testing.assert_allclose(results["logistic.coefficients"][:2], best.x.reshape(3, -1)[:2], atol=1e-4)
    assert results["logistic.model.chi2"] == pytest.approx(2 * (null.fun - best.fun))


def heavily_weighted(seed, rare_level):
    rng = np.random.default_rng(seed)
    frame = gaussian_frame(seed, (4, 25, 12, 40), 5, 2).assign(copies=rng.choice([1, 1, 2, 300], 81))
    return frame.assign(x5=10.0 + (rng.permutation(81) < 4)) if rare_level else frame


@pytest.mark.parametrize(("seed", "rare_level"), [(19, False), (29, False), (199, False), (8, True)])
def test_firths_search_reaches_a_peak_although_heavy_weights_make_it_overshoot(seed, rare_level):
    frame = heavily_weighted(seed, rare_level)
    found = analyse(frame, "weights copies", "method logistic", "cv none")["logistic.coefficients"].to_numpy().copy()
    (x, y), found[-1] = arrays(frame), found[-1] + 10 * found[:-1].sum(axis=0)
    loss = partial(firths_loss, x - 10, y, frame["copies"].to_numpy())
    assert loss(found) - optimize.minimize(loss, found.ravel(), options={"maxiter": 5}).fun < 1e-4


def test_a_search_that_finds_no_peak_gives_no_estimates(monkeypatch):
    monkeypatch.setattr(firth, "_MOST_ROUNDS", 1)
    with pytest.raises(LdaspecError, match="can't find the peak"):
        analyse(heavily_weighted(19, False), "weights copies", "method logistic", "cv none")


def test_a_level_that_occurs_in_one_group_is_separation_too():
    frame = gaussian_frame(2, (60, 60), 2, 0.3)
    frame["kind"] = "usual"
    frame.loc[frame.index[frame["group"] == "b"][:3], "kind"] = "rare"
    assert notices(analyse(frame, "predictors x1, x2, kind, categorical = [kind]", "method logistic"), "separation")


def test_groups_that_only_just_overlap_are_not_separated():
    frame = pd.DataFrame({"group": list("aaaaaaaaababbbbbbbbb"), "x1": np.arange(20) + 0.5})
    results = analyse(frame, "method logistic", "cv none")
    expected = LogisticRegression(C=np.inf, solver="newton-cg", tol=1e-12).fit(*arrays(frame))
    assert results["logistic.coefficients"].loc["x1", "b"] == pytest.approx(expected.coef_[0, 0], rel=1e-6)


@pytest.mark.parametrize("value", [1e6, 99_999_999, 1e15])
def test_one_gross_value_on_its_own_groups_side_is_not_separation(value):
    frame = gaussian_frame(3, (40, 40), 2, 0)
    frame.loc[frame["group"] == "b", "x1"] += 1
    row = frame.index[frame["group"] == "b"][0]
    expected = LogisticRegression(C=np.inf, solver="newton-cg", tol=1e-12).fit(*arrays(frame.drop(row)))
    frame.loc[row, "x1"] = value
    found = analyse(frame, "method logistic", "cv none", "allow missing_code")["logistic.coefficients"]["b"]
    assert list(found) == pytest.approx([*expected.coef_[0], *expected.intercept_], rel=1e-5)
