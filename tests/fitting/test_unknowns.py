import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import SPECS, analyse, arrays, gaussian_frame, notices, posteriors, textbook_posterior

from ldaspec import LdaspecError


@pytest.mark.parametrize(("method", "sizes"), [("lda", (20, 20)), ("qda", (40, 40))])
def test_typicality_for_a_cases_true_group_is_uniform_with_40_rows_and_20_predictors(method, sizes):
    new, fitted = [], []
    for seed in range(250):
        frame = gaussian_frame(seed, (sizes[0] + 1, sizes[1]), 20)
        unknown, known = frame.index[frame["group"] == "a"][:2]
        frame.loc[unknown, "group"] = None
        cases = analyse(frame, f"method {method}", "cv none", "distances none", "outliers none").cases
        new.append(cases["typicality_a"][unknown])
        fitted.append(cases["typicality_a"][known])
    assert stats.kstest(new, "uniform").pvalue > 0.01
    assert stats.kstest(fitted, "uniform").pvalue > 0.01


def test_a_third_species_is_atypical_however_sure_its_posterior():
    iris = pd.read_csv(SPECS / "data/iris.csv")
    found = analyse(iris, "group Species", 'where Species != "setosa"').predict(iris[:50])
    assert found["posterior_versicolor"].min() > 0.999
    assert set(found["status"]) == {"atypical"}


@pytest.mark.parametrize("decision", [("priors equal",), ("priors a = 3, b = 1", "cost 30, actual = b, predicted = a")])
def test_the_score_cutoffs_give_the_decisions_and_the_statuses(decision):
    results = analyse(gaussian_frame(1, (300, 200), 3, 0.7), "assign posterior = 0.8, typicality = 0", *decision)
    cases = results.cases
    between = cases["LD1"].between(results["lda.cutoff_low"], results["lda.cutoff_high"])
    assert 0 < between.sum() < 500
    assert (between == (cases["status"] == "undetermined")).all()
    assert pd.crosstab(cases["LD1"] > results["lda.cutoff"], cases["predicted"]).to_numpy().min(axis=1).sum() == 0
    assert results["lda.training.coverage"] == pytest.approx(1 - between.mean())
    assert results["lda.training.assigned_accuracy"] == pytest.approx(
        (cases["predicted"] == cases["group"])[~between].mean()
    )


def test_costs_choose_the_least_expected_cost():
    frame = gaussian_frame(2, separation=0.5)
    x, y = arrays(frame)
    costs = np.array([[0, 1, 1], [1, 0, 6], [0.2, 1, 0]])
    results = analyse(frame, "priors equal", "cost 6, actual = b, predicted = c", "cost 0.2, actual = c, predicted = a")
    assert list(results.cases["predicted"]) == [
        *np.array(list("abc"))[(textbook_posterior(x, y, x) @ costs).argmin(axis=1)]
    ]


@pytest.mark.parametrize(
    "method", ["lda", "qda", "rda(pooling = 0.5, shrinkage = 0.1)", "lda(shrinkage = 0.4)", "logistic", "knn"]
)
def test_an_incomplete_case_gets_the_rule_for_the_predictors_that_it_has(method):
    frame = gaussian_frame(3, separation=0.5)
    new = pd.DataFrame({"x1": [10.5, np.nan, np.nan], "x2": [np.nan, 9.0, np.nan], "x3": [11.0, np.nan, np.nan]})
    found = analyse(frame, f"method {method}", "missing available").predict(new)
    for row, columns in enumerate(["x1, x3", "x2"]):
        expected = analyse(frame, f"method {method}", f"predictors {columns}", "cv none").predict(new.iloc[[row]])
        for prefix in ("posterior", "d2", "typicality"):
            np.testing.assert_allclose(posteriors(found, prefix)[row], posteriors(expected, prefix)[0])
    assert found["status"][2] == "incomplete"
    assert set(analyse(frame, f"method {method}").predict(new)["status"]) == {"incomplete"}


TRANSFORMS = {
    "log10": np.log10,
    "sqrt, log": lambda x: np.log(np.sqrt(x)),
    "clr": lambda x: (np.log(x) - np.log(x).mean(axis=1, keepdims=True))[:, :-1],
    "snv": lambda x: stats.zscore(x, axis=1, ddof=1)[:, :-1],
}


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_new_cases_are_given_in_original_units(transform):
    frame, new = gaussian_frame(4, columns=5), gaussian_frame(5, columns=5)
    (x, y), by_hand = arrays(frame), TRANSFORMS[transform]
    found = analyse(frame, f"transform {transform}").predict(new)
    np.testing.assert_allclose(posteriors(found), textbook_posterior(by_hand(x), y, by_hand(arrays(new)[0])), atol=1e-9)


def test_every_row_is_accounted_for():
    frame = gaussian_frame(6)
    frame.loc[3, "x1"], frame.loc[5, "group"], frame.loc[7, "x2"] = np.nan, None, 99
    results = analyse(frame, "where x2 < 50")
    counts = [results[f"data.rows_{kind}"] for kind in ("read", "used", "filtered", "incomplete", "unlabelled")]
    assert counts == [60, 57, 1, 1, 1]
    cases = results.cases
    assert list(cases["id"]) == [str(row) for row in range(1, 61)]
    assert list(cases["status"][[3, 7]]) == ["incomplete", "filtered"]
    assert list(results["lda.unlabelled"].index) == ["6"]
    assert cases["cv_predicted"].isna().sum() == 3
    assert notices(results, "dropped_rows")


def test_a_method_cannot_change_what_a_mixing_transform_works_across():
    with pytest.raises(LdaspecError, match="a method also has `x4`"):
        analyse(
            gaussian_frame(columns=4), "predictors x1..x3", "transform clr", "method lda, qda(predictors = [x1, x4])"
        )


def test_an_indicator_keeps_its_mean_beside_components_in_a_sorted_file():
    frame = gaussian_frame(7, (200, 200)).assign(sex=["male"] * 300 + ["female"] * 100)
    results = analyse(frame, "predictors x1..x3, sex, categorical = [sex]", "transform pca(2)")
    assert list(results["means"]["sex=male"]) == pytest.approx(
        list((frame["sex"] == "male").groupby(frame["group"]).mean())
    )


def test_a_new_case_needs_only_the_predictors_of_the_method_that_classifies_it(tmp_path):
    frame = gaussian_frame(8)
    frame[:2].assign(x3=[np.nan, 10]).to_csv(tmp_path / "new.csv", index=False)
    results = analyse(frame, "method lda(predictors = [x1, x2]), qda", f'predict "{tmp_path / "new.csv"}"')
    assert (results["lda.new.incomplete"], results["qda.new.incomplete"]) == (0, 1)
    assert results.predict(frame[["x1", "x2"]])["predicted"].notna().all()


@pytest.mark.parametrize("statement", ["method lda(shrinkage = 0.5)", "transform pls(3)"])
def test_a_group_of_copies_of_one_row_leaves_typicality_free_of_the_units(statement):
    frame = gaussian_frame(0, (15, 15, 1), 80).assign(copies=lambda f: np.where(f["group"] == "c", 7, 1))
    new = gaussian_frame(1, (3, 3), 80).drop(columns="group")

    def typicality(unit):
        fitted = frame.assign(**(frame[new.columns] * unit))
        results = analyse(fitted, "weights copies", statement, "cv kfold(5)")
        return results.predict(new * unit).filter(like="typicality")

    for unit in (3.3, 7.1, 0.37):
        np.testing.assert_allclose(typicality(unit), typicality(1), atol=1e-8)
