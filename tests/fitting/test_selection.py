import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import analyse, arrays, gaussian_frame, notices


def wilks(x, y, columns):
    part = x[:, sorted(columns)]
    within = np.concatenate([part[y == k] - part[y == k].mean(axis=0) for k in np.unique(y)])
    total = part - part.mean(axis=0)
    return np.linalg.det(within.T @ within) / np.linalg.det(total.T @ total)


def brute_force_steps(x, y, direction, level=0.15):
    groups = y.max() + 1
    model, steps = set(range(x.shape[1])) if direction == "backward" else set(), []

    def test(smaller, column):
        partial, df = wilks(x, y, smaller | {column}) / wilks(x, y, smaller), len(y) - groups - len(smaller)
        f = (1 - partial) / partial * df / (groups - 1)
        return f, stats.f.sf(f, groups - 1, df), column

    while True:
        weakest = min((test(model - {column}, column) for column in model), default=None)
        strongest = max((test(model, column) for column in set(range(x.shape[1])) - model), default=None)
        if direction != "forward" and weakest and weakest[1] > level:
            action, (f, p, column) = "remove", weakest
        elif direction != "backward" and strongest and strongest[1] <= level:
            action, (f, p, column) = "enter", strongest
        else:
            return steps
        model ^= {column}
        steps.append([action, f"x{column + 1}", pytest.approx(f), pytest.approx(p), pytest.approx(wilks(x, y, model))])


@given(st.integers(0, 10_000), st.sampled_from(["forward", "backward", "stepwise"]))
def test_the_steps_are_those_of_determinants(seed, direction):
    frame = gaussian_frame(seed, columns=7, separation=0.35)
    frame["x7"] = frame["x1"] + frame["x2"] + 0.5 * frame["x7"]
    steps = analyse(frame, f"select {direction}", "cv none").tables["selection.steps"].values
    assert steps == brute_force_steps(*arrays(frame), direction)


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_a_categorical_predictor_moves_as_a_block(direction):
    frame, rng = gaussian_frame(1, (60, 60), 1, 0), np.random.default_rng(1)
    frame["useful"] = np.where(
        rng.random(120) < np.where(frame["group"] == "a", 0.7, 0.1), "p", rng.choice(["q", "r"], 120)
    )
    frame["idle"] = rng.choice(list("stu"), 120)
    predictors = "predictors useful, idle, categorical = [useful, idle]"
    results = analyse(
        frame,
        predictors,
        f"select {direction}, stay = 0.01" if direction == "backward" else "select forward, enter = 0.01",
    )
    assert results["data.predictors"] == ["useful=q", "useful=r"]
    dummies, y = pd.get_dummies(frame[["useful", "idle"]], drop_first=True).to_numpy(float), arrays(frame)[1]
    partial = (
        wilks(dummies, y, {0, 1})
        if direction == "forward"
        else wilks(dummies, y, {0, 1, 2, 3}) / wilks(dummies, y, {0, 1})
    )
    df = 117 if direction == "forward" else 115
    assert results["selection.steps"].loc["1", "f"] == pytest.approx((1 - partial) / partial * df / 2)
    assert results["selection.frequency"].loc["useful", "share"] == 1


def test_a_kept_predictor_stays_and_an_empty_selection_leaves_the_priors():
    frame = gaussian_frame(2, separation=0)
    assert analyse(frame, "select stepwise, enter = 0.0001, keep = [x2]")["data.predictors"] == ["x2"]
    results = analyse(frame, "select stepwise, enter = 0.0001", "priors proportional")
    assert notices(results, "nothing_selected")
    assert set(results.cases["predicted"]) == {"b"}
    assert results["lda.cv.accuracy"] == 25 / 60


def test_selection_on_wide_data_stops_before_it_fits_the_groups_exactly():
    results = analyse(gaussian_frame(3, (30, 30), 1500, 0), "select forward, enter = 0.15", "cv kfold(3)")
    assert 5 < len(results["data.predictors"]) < 58
    assert notices(results, "chance_level")


def test_with_nothing_selected_a_logistic_cutoff_applies_to_the_share():
    results = analyse(
        gaussian_frame(4, (95, 5), 2, 0), "select forward, enter = 0.0001", "method logistic(cutoff = 0.3)"
    )
    assert results.cases["posterior_b"][0] == pytest.approx(0.05)
    assert set(results.cases["predicted"]) == {"a"}


def test_by_default_wide_data_needs_bonferronis_level_to_enter():
    frame = gaussian_frame(3, (30, 30), 500, 0)
    frame["x7"] += 2.0 * (frame["group"] == "b")
    results = analyse(frame, "select forward", "cv none")
    assert results["data.predictors"] == ["x7"]
    assert results["selection.threshold"] == 0.05 / 500
