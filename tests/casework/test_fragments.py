import pickle

import numpy as np
import pandas as pd
import pytest
from report_runs import cells, page, section
from support import analyse, arrays, covariances, gaussian_frame, notices, posteriors, textbook_posterior

import ldaspec
from ldaspec.report.topics.overview.figures import figures_for
from ldaspec.report.topics.overview.verdict import verdict
from ldaspec.running.stages import fragments
from ldaspec.stats.covariance import Covariance

FRAME = gaussian_frame(5, (40, 50, 30), 4, separation=1.2)
NEW = FRAME.drop(columns="group")[:2].assign(x1=[10.5, np.nan], x3=[9.5, np.nan])
AVAILABLE = "missing available"


def used(results, folder, new):
    results.save(folder / "rule.json")
    return ldaspec.run(ldaspec.parse('use "rule.json"\npredict "new.csv"', folder=folder), predict=new)


@pytest.mark.parametrize(
    "lines",
    [
        [],
        ["method qda", "cv kfold(4, repeats = 2)"],
        ["method logistic", "cv kfold(3)"],
        ["method knn(3)", "cv holdout(0.4)"],
        ["priors a = 0.8, b = 0.1, c = 0.1", "weights w"],
        ["subject s", "cv kfold(3)"],
    ],
)
def test_a_fragment_has_the_accuracy_of_an_analysis_of_its_own_predictors(lines):
    frame = FRAME.assign(w=np.arange(120) % 3 + 1, s=FRAME.group + (FRAME.index % 7).astype(str))
    whole = analyse(frame, "predictors x1..x4", AVAILABLE, *lines, predict=NEW)
    own = analyse(frame, "predictors x2, x4", *lines)
    cases = whole[f"{whole.spec.methods[0].name}.predictions"]
    assert list(cases.measured) == [4, 2]
    assert list(cases.rule_accuracy) == pytest.approx([whole["verdict.accuracy"], own["verdict.accuracy"]])
    assert own["verdict.accuracy"] < whole["verdict.accuracy"]


def test_page_one_quotes_it():
    own = analyse(FRAME, "predictors x2, x4")["verdict.accuracy"]
    quoted = f"Case 2 has only 2 of the 4 predictors, with which the rule is right for {own:.1%}"
    assert quoted in verdict(analyse(FRAME, AVAILABLE, predict=NEW))


def test_a_later_table_gets_the_same_even_after_pickling():
    expected = analyse(FRAME, AVAILABLE, predict=NEW)["lda.predictions"].rule_accuracy
    results = analyse(FRAME, AVAILABLE)
    for one in (results, pickle.loads(pickle.dumps(results))):
        assert list(one.predict(NEW).rule_accuracy) == list(expected)


def test_selection_does_not_flatter_a_fragment():
    rates = []
    for seed in range(6):
        noise = gaussian_frame(seed, (20, 20), 25, separation=0)
        lines = ("select forward, enter = 0.3", AVAILABLE, "cv kfold(4)", "outliers none")
        results = analyse(noise, *lines)
        rates += list(results.predict(noise[:1].assign(**{results["data.predictors"][-1]: np.nan})).rule_accuracy)
    assert np.mean(rates) < 0.62  # cross-validating the chosen predictors as if they were given has about 0.75


@pytest.mark.parametrize("method", ["lda", "qda"])
def test_a_saved_rule_estimates_what_cross_validation_would_show(tmp_path, method):
    """Where there are few rows for the predictors, so that the apparent accuracy is far too high."""
    gaps = []
    for seed in range(8):
        frame = gaussian_frame(seed, (20, 20), 10, separation=0.4)
        new = frame[:2].assign(x1=[10, np.nan])
        fitted = analyse(frame, f"method {method}", AVAILABLE, "outliers none", predict=new)
        saved = used(fitted, tmp_path, new)
        first, second = (one[f"{method}.predictions"].rule_accuracy for one in (fitted, saved))
        assert first.iloc[0] == second.iloc[0]
        gaps.append(second.iloc[1] - first.iloc[1])
    assert abs(np.mean(gaps)) < 0.035
    assert "is right for an estimated" in verdict(saved) and notices(saved, "estimated_accuracy")


def test_an_estimated_accuracy_does_not_depend_on_the_order_of_few_rows():
    frame = gaussian_frame(2, (3, 3), 4)
    orders = (frame.sample(frac=1, random_state=seed) for seed in range(4))
    estimates = [analyse(rows, AVAILABLE, "cv none").predict(NEW).rule_accuracy.iloc[1] for rows in orders]
    assert estimates == pytest.approx([estimates[0]] * 4)


def test_past_the_time_allowed_an_accuracy_is_said_to_be_unknown(monkeypatch):
    monkeypatch.setattr(fragments, "_FITS_FOR_NEW_CASES", 0)
    new = FRAME[:4].drop(columns="group").mask(np.eye(4, dtype=bool))
    results = analyse(FRAME, "method logistic", "cv kfold(2)", AVAILABLE, predict=new)
    assert list(results["logistic.predictions"].rule_accuracy.isna()) == [False, False, False, True]
    assert "for 1 of them its accuracy is not known" in verdict(results)


@pytest.mark.parametrize("method", ["lda", "qda", "logistic"])
def test_a_total_stands_in_for_its_parts(tmp_path, method):
    frame = FRAME.assign(total=FRAME.x1 + 2 * FRAME.x2 + FRAME.x3 - 7)
    lacking = np.array([[1, 0, 0, 0, 0], [1, 1, 0, 0, 0], [1, 1, 1, 1, 0], [0, 0, 0, 1, 0], [0, 0, 0, 0, 1]], bool)
    new = frame.drop(columns="group")[:5].mask(lacking)
    lines = (f"method {method}", "cv kfold(3)" if method == "logistic" else "cv loo")
    results = analyse(frame, *lines, AVAILABLE, predict=new)
    cases = results[f"{method}.predictions"]
    assert list(cases.measured) == [4, 3, 1, 3, 4]
    for row in range(4):
        has = new.iloc[row].dropna().index
        alone = analyse(frame[["group", *has]], *lines).predict(new[row : row + 1])
        columns = alone.filter(regex="^(posterior|d2|typicality|rule_accuracy)").columns
        assert list(cases.iloc[row][columns]) == pytest.approx(list(alone.iloc[0][columns]), rel=1e-5)
    if method != "logistic":
        assert posteriors(used(results, tmp_path, new)[f"{method}.predictions"]) == pytest.approx(posteriors(cases))
    assert not notices(analyse(frame, AVAILABLE, predict=new.drop(columns="total")[3:]), "absent_column")


@pytest.mark.parametrize(
    "lines",
    [
        [],
        ["method qda"],
        ["transform pca(3)"],
        ["transform clr"],
        ["predictors x1..x5", "transform adjust(x6)"],
        ["method lda(shrinkage = 0.3)"],
        ["method knn"],
    ],
)
def test_a_slipped_point_is_named_whichever_column_it_is_in(lines):
    frame = gaussian_frame(1, (40, 40), 6)
    new = frame.drop(columns="group")[:7]
    results = analyse(frame, *lines, "cv kfold(3)", predict=new.mask(np.eye(7, 6, dtype=bool), new * 10))
    odd = results[f"{results.spec.methods[0].name}.predictions"].odd_predictor
    assert list(odd.fillna("")) == [*new.columns, ""]
    assert lines or "check x6" in section(results, "predictions")


@pytest.mark.parametrize("shape", [(20, 4), (4, 9)])
def test_precisions_are_the_diagonal_of_the_inverse(shape):
    covariance = Covariance(np.random.default_rng(0).normal(size=shape), 0.3)
    assert covariance.precisions == pytest.approx(np.linalg.inv(covariance.times(np.eye(shape[1]))).diagonal())


def test_a_fragment_is_placed_at_its_expected_scores():
    results, (x, y) = analyse(FRAME, AVAILABLE, predict=NEW), arrays(FRAME)
    has, lacks, pooled, case = [1, 3], [0, 2], covariances(x, y)[0], NEW.to_numpy()[1].copy()
    mean = textbook_posterior(x[:, has], y, case[None, has])[0] @ [x[y == k].mean(axis=0) for k in range(3)]
    case[lacks] = mean[lacks] + pooled[np.ix_(lacks, has)] @ np.linalg.solve(
        pooled[np.ix_(has, has)], (case - mean)[has]
    )
    expected = results.predict(pd.DataFrame([NEW.to_numpy()[0], case], columns=NEW.columns))[["LD1", "LD2"]]
    assert results.casebook.scores == pytest.approx(expected.to_numpy())


@pytest.mark.parametrize("sizes", [(30, 30), (20, 20, 20)])
def test_new_and_unlabelled_cases_are_drawn(sizes):
    frame = gaussian_frame(0, sizes, 4).assign(name=lambda frame: "n" + frame.index.astype(str))
    frame.loc[3, "group"] = None
    new = NEW.assign(x2=[1e6, 10], name=["slip", "part"])
    results = analyse(frame, "id name", AVAILABLE, "plot scatter(x1, x2)", predict=new)
    figures = figures_for(results)
    assert {"slip", "part", "n3"} <= {label.text for label in figures["summary"].drawing().labels}
    assert "An open one is incomplete" in figures["summary"].caption
    assert "than it is drawn: slip. The measurements at hand do not place one new case" in figures["plot1"].caption
    assert "Stars" in figures["scatter"].caption
    slip, part = (row[-1] for row in cells(page(results), "table-predictions-lda"))
    assert slip.endswith("check x2") and part.startswith("2 predictors, ")


@pytest.mark.parametrize("method", ["lda", "logistic"])
def test_a_saved_rule_that_leaves_fragments_out_says_so(tmp_path, method, recwarn):
    limited, lines = method == "logistic", (f"method {method}", "cv none", AVAILABLE)
    results = analyse(FRAME, *lines, 'save "rule.json"')
    by_part = analyse(FRAME.assign(site=["n", "s"] * 60), *lines, "split site", 'save "{split}.json"')
    assert len(notices(results, "complete_cases_only")) == limited
    assert len(notices(by_part.parts["n"], "complete_cases_only")) == limited
    applied = used(results, tmp_path, NEW.reindex(range(3)))
    assert [one[:17] for one in notices(applied, "complete_cases_only")] == ["1 incomplete case"] * limited
    assert ("classified on the measurements that they had" in page(applied).text_content()) != limited
    assert (ldaspec.load(tmp_path / "rule.json").predict(NEW).status[1] == "incomplete") == limited
    assert sum("`missing available`" in str(one.message) for one in recwarn) == 2 * limited
    controls = gaussian_frame(6, (9, 9, 9), 4).assign(x1=[np.nan, 10, 11] * 9)
    checked = ldaspec.run(ldaspec.parse('use "rule.json"\nvalidate "v.csv"', folder=tmp_path), validate=controls)
    assert [one[:12] for one in notices(checked, "complete_cases_only")] == ["9 incomplete"] * limited
