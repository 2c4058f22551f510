"""`weights …, kind = sampling` against weighted formulas. `tests/claims` has the rates of its verdicts."""

import numpy as np
import pytest
from report_runs import section
from support import analyse, arrays, assert_same_results, gaussian_frame, notices

import ldaspec

SAMPLING = "weights w, kind = sampling"


def survey(seed=0, sizes=(30, 35, 25)):
    frame = gaussian_frame(seed, sizes)
    return frame.assign(w=np.random.default_rng(seed).lognormal(3, 0.6, len(frame)))


def weighted_lda(x, y, w, new):
    means = np.array([np.average(x[y == k], axis=0, weights=w[y == k]) for k in range(y.max() + 1)])
    gaps = new[:, None] - means
    return np.einsum("nkp,pq,nkq->nk", gaps, np.linalg.inv((x - means[y]).T * w @ (x - means[y])), gaps).argmin(axis=1)


def test_a_row_is_left_out_whole_and_accuracy_is_the_weighted_share():
    frame = survey()
    (x, y), w, results = arrays(frame), frame.w.to_numpy(), analyse(frame, SAMPLING, "cv loo")
    others = ~np.eye(len(y), dtype=bool)
    predicted = np.concatenate([weighted_lda(x[rest], y[rest], w[rest], x[~rest]) for rest in others])
    assert list(results.cases.cv_predicted) == list(np.array(list("abc"))[predicted])
    assert results["lda.cv.accuracy"] == pytest.approx(np.average(predicted == y, weights=w))
    assert results["data.cases"] == pytest.approx(w.sum() ** 2 / (w @ w)) == results["groups"].n.sum()


@pytest.mark.parametrize("assign", ["assign typicality = 0.00001", "assign posterior = 0.6, typicality = 0.00001"])
@pytest.mark.parametrize("seed", range(6))
def test_a_rule_that_assigns_every_case_rightly_has_shares_of_exactly_one(seed, assign):
    frame = survey(seed, (60, 70, 50, 40, 45))
    frame["x1"] += 20 * frame.group.factorize()[0]
    results = analyse(frame, SAMPLING, assign)
    assert [results[f"lda.cv.{share}"] for share in ("accuracy", "kappa", "coverage")] == [1, 1, 1]


@pytest.mark.parametrize(
    "statements", ["method lda, qda, logistic", "select subsets\nbootstrap 50", "transform pca(2)"]
)
def test_neither_the_unit_of_the_weights_nor_the_batches_change_anything(statements):
    frame = survey()
    smaller = analyse(frame.assign(w=frame.w * 1e-9), SAMPLING, statements, batch_rows=13)
    assert_same_results(analyse(frame, SAMPLING, statements), smaller)


def test_equal_weights_give_the_unweighted_estimates_and_folds():
    frame, statements = survey(), ("predictors x1..x3", "cv kfold(5)", "bootstrap 50")
    names = ["manova", "verdict.groups_p", "lda.cv.confusion", "canonical.structure_low", "data.cases", "mardia"]
    assert_same_results(analyse(frame, *statements), analyse(frame.assign(w=7.5), SAMPLING, *statements), names)


def test_a_saved_rule_weights_its_controls_among_themselves(tmp_path):
    survey().to_csv(tmp_path / "rows.csv", index=False)
    (controls := survey(1)).to_csv(tmp_path / "controls.csv", index=False)
    fit = ldaspec.parse(f'data "rows.csv"\ngroup group\n{SAMPLING}\nsave "rule.json"', folder=tmp_path)
    ldaspec.run(fit).write_outputs()
    used = ldaspec.run(ldaspec.parse('use "rule.json"\nvalidate "controls.csv"', folder=tmp_path))
    right = used.predict(controls).predicted.to_numpy() == controls.group.to_numpy()
    assert used["lda.validation.accuracy"] == pytest.approx(np.average(right, weights=controls.w))
    assert used["lda.validation.n"] == pytest.approx(controls.w.sum() ** 2 / (controls.w**2).sum())


def test_weights_that_differ_between_groups_are_sent_to_the_priors():
    frame = survey(sizes=(60, 60))
    assert not notices(analyse(frame, SAMPLING), "uneven_weights")
    [warning] = notices(analyse(frame.assign(w=np.where(frame.group == "a", 1, 12)), SAMPLING), "uneven_weights")
    assert "`a`" in warning and "`priors`" in warning
    with pytest.raises(ldaspec.LdaspecError, match=r"`a` is worth 0\.61"):
        analyse(frame.assign(w=np.where(frame.group == "a", 1, 100)), SAMPLING)


@pytest.mark.parametrize(
    "statement", ["method knn", "method lda(estimator = mcd)", "outliers estimator = mcd", "cv loo, permutations = 9"]
)
def test_what_counts_whole_rows_is_refused(statement):
    with pytest.raises(ldaspec.LdaspecError, match="can't go with sampling weights"):
        analyse(survey(), SAMPLING, statement)


def test_the_report_gives_the_rows_and_their_effective_size():
    results = analyse(survey(), SAMPLING)
    size = f"{results['data.cases']:.1f}"
    assert f"90 used; weighted to an effective sample size of {size}" in section(results, "summary")
    assert "We analysed 90 cases" in (methods := section(results, "methods")) and f"{size} (Kish, 1992)" in methods


def test_oversampling_a_group_leaves_the_verdict_on_the_means_as_it_is():
    frame = gaussian_frame(3, (90, 80), separation=0.6)
    weighted = analyse(frame.assign(w=np.where(frame["group"] == "a", 15.0, 1.0)), SAMPLING, "cv none")
    assert weighted["verdict.groups_p"] == pytest.approx(analyse(frame, "cv none")["verdict.groups_p"], rel=1e-6)
    assert weighted["verdict.groups_differ"]
