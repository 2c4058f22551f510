import re

import numpy as np
import pytest
from report_runs import cells, page, section, words
from scipy import special
from sklearn import calibration, metrics
from support import analyse, arrays, gaussian_frame, posteriors, refitted_posterior

import ldaspec
from ldaspec.evaluation import tally

FRAME = gaussian_frame(4, (170, 50), 2, separation=0.25)


def delong(posterior, positive):
    """The AUC and its standard error, from every pair."""
    wins = (np.sign(posterior[positive][:, None] - posterior[~positive]) + 1) / 2
    return wins.mean(), np.sqrt(sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1)))


def captured(posterior, positive, share):
    """Each case counts for the part of its block of ties that is within the share."""
    above, tied = ((comparison(posterior[:, None], posterior)).sum(axis=0) for comparison in (np.greater, np.equal))
    return np.clip((share * len(posterior) - above) / tied, 0, 1)[positive].mean()


@pytest.mark.parametrize(("method", "label"), [("lda", "b"), ("lda", "a"), ("knn", "b"), ("tree", "a")])
def test_the_measures_are_those_of_the_posteriors(method, label):
    line = f"method {method}" + "(pruning = 0.002)" * (method == "tree")
    results = analyse(FRAME, f"group group, positive = {label}", line, "priors proportional", "cv none")
    posterior, positive = results.cases[f"posterior_{label}"].to_numpy().round(12), (FRAME.group == label).to_numpy()
    own = {name.split(".")[-1]: results[name] for name in results if name.startswith(f"{method}.training.")}
    auc, error = delong(posterior, positive)
    limits, wald = [own["auc_low"], own["auc_high"]], auc + special.ndtri([0.025, 0.975]) * error
    # The tree fits its own rows so well that its interval leans towards 0.5.
    assert all(limits < wald) if method == "tree" else limits == pytest.approx(wald)
    assert own["brier"] == pytest.approx(metrics.brier_score_loss(positive, posterior))
    for threshold, row in own["thresholds"].astype(float).iterrows():
        flagged = posterior >= float(threshold)
        precision = metrics.precision_score(positive, flagged, zero_division=np.nan)
        expected = [flagged[positive].mean(), 1 - flagged[~positive].mean(), precision, flagged.mean()]
        assert list(row) == pytest.approx(expected, nan_ok=True)
    tenths = np.arange(1, 11) / 10
    assert list(own["gains"].captured) == pytest.approx([captured(posterior, positive, share) for share in tenths])
    assert list(own["gains"].lift) == pytest.approx(own["gains"].captured / tenths)
    # scikit-learn's bands hold their upper ends.
    observed, stated = calibration.calibration_curve(positive, np.minimum(posterior + 1e-11, 1), n_bins=10)
    assert own["calibration"].dropna()[["observed", "posterior"]].T.values == pytest.approx(
        np.array([observed, stated]), abs=1e-9
    )


def test_held_out_measures_are_of_held_out_posteriors():
    results, (x, y) = analyse(FRAME), arrays(FRAME)
    posterior = refitted_posterior(x, y)[:, 1]
    assert results["lda.cv.brier"] == pytest.approx(np.mean((posterior - y) ** 2))
    assert results["lda.cv.gains"].captured["3"] == pytest.approx(captured(posterior, y == 1, 0.3))
    width = results["lda.cv.auc_high"] - results["lda.cv.auc_low"]
    assert 1 < width / (3.92 * delong(posterior, y == 1)[1]) < 1.1


def test_weights_count_as_repeated_rows():
    weight = np.arange(len(FRAME)) % 3 + 1
    weighted = analyse(FRAME.assign(w=weight), "weights w", "cv none", batch_rows=32)
    repeated = analyse(FRAME.loc[FRAME.index.repeat(weight)], "cv none", "allow repeated_rows")
    for name in ("auc_low", "auc_high", "brier", "thresholds", "gains", "calibration"):
        first, second = (np.array(one[f"lda.training.{name}"], float) for one in (weighted, repeated))
        assert first == pytest.approx(second, nan_ok=True), name


def test_rounded_scores_give_nearly_the_same_and_the_bands_stay_exact(monkeypatch):
    exact = analyse(FRAME, "cv none")
    monkeypatch.setattr(tally, "_EXACT_SCORES", 0)
    rounded = analyse(FRAME, "cv none")
    assert rounded["lda.training.thresholds"].equals(exact["lda.training.thresholds"])
    assert rounded["lda.training.auc_low"] == pytest.approx(exact["lda.training.auc_low"], abs=1e-3)


def test_perfect_ranking_is_not_claimed_for_the_population():
    results = analyse(gaussian_frame(0, (12, 12), separation=30))
    assert results["lda.cv.auc"] == results["lda.cv.auc_high"] == pytest.approx(1)
    assert 0.7 < results["lda.cv.auc_low"] < 0.9


def test_page_one_leads_with_the_cost_against_the_cheapest_constant_answer():
    results = analyse(FRAME, "priors proportional", "cost 5, actual = b, predicted = a")
    cases = results.cases
    cost = np.where(cases.group == "b", 5, 1) @ (cases.cv_predicted != cases.group) / 220
    verdict = words(page(results).find_class("verdict")[0])
    assert re.match(
        f"Under .*expected cost is {cost:.3f} a case, against {170 / 220:.3f} for always answering b", verdict
    )


def test_page_one_says_what_distant_priors_do():
    equal, proportional = analyse(FRAME), analyse(FRAME, "priors proportional")
    first, second = (posteriors(results.cases)[:, 1] for results in (equal, proportional))
    order = np.argsort(first)
    assert f"one of 0.500 would be {np.interp(0.5, first[order], second[order]):.3f}" in section(equal, "summary")
    assert "these priors" not in section(proportional, "summary")
    assert "multiply the odds of c over a by 5.0" in section(analyse(gaussian_frame(0, (50, 30, 10))), "summary")


def test_the_tables_come_with_a_threshold_or_their_plots_and_not_otherwise(tmp_path):
    assert "Brier" not in section(analyse(FRAME), "classification")
    results = analyse(FRAME, "threshold 0.25")
    assert [row[0] for row in cells(page(results), "table-thresholds")][:4] == ["0.05", "0.1", "0.2", "0.25"]
    results.save(tmp_path / "rule.json")
    FRAME.assign(group=FRAME.group.mask(FRAME.index < 5, "z")).to_csv(tmp_path / "controls.csv", index=False)
    text = 'use "rule.json"\nvalidate "controls.csv"\nplot gains\nplot calibration, caption = "Ours."'
    used = ldaspec.run(ldaspec.parse(text, folder=tmp_path))
    assert used["lda.validation.calibration"].n.sum() == len(FRAME) - 5
    html = page(used)
    assert "Cumulative gains on the controls" in words(html.get_element_by_id("figure-plot1"))
    assert words(html.get_element_by_id("figure-plot2")).endswith("Ours.")


def test_plots_of_posteriors_need_two_groups_and_labelled_cases():
    with pytest.raises(ldaspec.LdaspecError, match="`plot gains` is for two groups, and there are 3"):
        analyse(gaussian_frame(), "plot gains")
    with pytest.raises(ldaspec.LdaspecError, match="needs cases of known groups"):
        ldaspec.parse('use "rule.json"\npredict "new.csv"\nplot gains')
    with pytest.raises(ldaspec.LdaspecError, match="`plot histogram` can't go with `use`"):
        ldaspec.parse('use "rule.json"\npredict "new.csv"\nplot histogram(x)')
