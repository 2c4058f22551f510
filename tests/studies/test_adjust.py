"""`transform adjust(…)` against R's linear models, and against plain refits."""

import numpy as np
import pandas as pd
import pytest
from report_runs import example, section
from support import analyse, arrays, assert_same_results, gaussian_frame, posteriors, textbook_posterior

import ldaspec
from ldaspec.resampling.bootstrap import Bootstrap
from ldaspec.resampling.folds import Units

PENGUINS = 'data "data/penguins.csv"\nwhere not is_missing(sex)\npredictors bill_length_mm, bill_depth_mm\n'
BY_SPECIES = PENGUINS + "group species\ntransform adjust(body_mass_g, flipper_length_mm)\n"


def sized(seed=0, sizes=(25, 30, 20), columns=3):
    """The groups differ in `length`, and every predictor grows with it."""
    frame, rng = gaussian_frame(seed, sizes, columns), np.random.default_rng(seed)
    length = 20 + rng.normal(size=len(frame)) + 1.5 * (frame.group == "a")
    frame.iloc[:, 1:] += np.outer(length, rng.uniform(0.5, 1.5, columns))
    return frame.assign(length=length)


def adjuster(x, y, size):
    slopes = np.linalg.lstsq(np.column_stack([size, np.eye(y.max() + 1)[y]]), x)[0][0]
    return lambda new, its_size: new - np.outer(its_size - size.mean(), slopes)


def test_the_slopes_and_tests_are_those_of_r():
    # From lm, manova, anova and car's linearHypothesis, with the covariates before the species.
    results = example(BY_SPECIES)
    slopes = [[0.00291111968172, 0.09906372122682], [0.00125320110302, 0.03199209801039]]
    np.testing.assert_allclose(results["adjust.slopes"], slopes, rtol=1e-9)
    manova, anova = results["manova"], results["anova"].loc["bill_length_mm"]
    assert list(manova.loc["wilks"][:4]) == pytest.approx([0.0927180458357, 373.452195113, 4, 654])
    assert list(manova.loc["pillai"][:4]) == pytest.approx([1.38981887003, 373.545302354, 4, 656])
    assert results["canonical.tests"].wilks["LD1"] == pytest.approx(0.0927180458357)
    assert (anova.f, anova.df2, anova.f_to_remove) == pytest.approx((344.48694, 328, 341.01451))
    assert results["distances.f"].Adelie["Chinstrap"] == pytest.approx(341.263896702)
    parallel = [results[f"adjust.parallel.{name}"] for name in ("wilks", "f", "df1", "df2", "p")]
    assert parallel == pytest.approx([0.957629069626, 1.76708363987, 8, 646, 0.0804983941616])


def test_the_factorial_tests_are_those_of_r():
    # From car's Anova(type = 3).
    effects = example(PENGUINS + "group species, sex\ntransform adjust(body_mass_g)")["effects"]
    assert list(effects.wilks) == pytest.approx([0.111136724084, 0.754858840468, 0.96668258722])


@pytest.mark.parametrize(("select", "result"), [("subsets", "selection.subsets"), ("forward", "selection.steps")])
def test_selection_goes_by_the_tests_with_covariates(select, result):
    assert example(f"{BY_SPECIES}select {select}\ncv none")[result].wilks["2"] == pytest.approx(0.0927180458357)


def test_every_fold_has_its_own_slopes_and_the_covariate_is_not_transformed():
    frame = sized(1, (10, 12, 9))
    (x, y), size, results = (
        arrays(frame),
        frame.length.to_numpy(),
        analyse(frame, "transform log, adjust(length)", "cv loo"),
    )
    x, expected = np.log(x), []
    for rest in ~np.eye(len(y), dtype=bool):
        adjusted = adjuster(x[rest], y[rest], size[rest])(x, size)
        # The covariate takes one of the 27 df, which scales every D².
        posterior = textbook_posterior(adjusted[rest], y[rest], adjusted[~rest])[0] ** (26 / 27)
        expected.append(posterior / posterior.sum())
    np.testing.assert_allclose(posteriors(results.cases, "cv_posterior"), expected, atol=1e-9)
    assert results["data.predictors"] == ["x1", "x2", "x3"]
    np.testing.assert_allclose(results["overall"]["mean"], x.mean(axis=0))


def test_every_bootstrap_sample_has_its_own_slopes():
    frame = sized(2, (30, 25)).sort_values("group", kind="stable")
    (x, y), size, samples = arrays(frame), frame.length.to_numpy(), []
    results = analyse(frame, "transform adjust(length)", "bootstrap 50")
    for times in Bootstrap(50, Units(np.bincount(y), None, 1)).times_drawn(range(50)):
        rows = np.arange(len(y)).repeat(times)
        adjusted = adjuster(x[rows], y[rows], size[rows])(x[rows], size[rows])
        means = np.array([adjusted[y[rows] == k].mean(axis=0) for k in (0, 1)])
        within = adjusted - means[y[rows]]
        raw = np.linalg.solve(within.T @ within, means[1] - means[0])
        raw *= np.sign(raw @ within.T @ within @ results["canonical.coefficients"].LD1[:-1])
        samples.append(np.corrcoef(within @ raw, within.T)[0, 1:])
    np.testing.assert_allclose(results["canonical.structure_low"].LD1, np.quantile(samples, 0.025, axis=0))


def test_a_categorical_covariate_is_its_indicators_and_batches_change_nothing():
    frame = sized().assign(site=list("pqr") * 25)
    coded = pd.get_dummies(frame, columns=["site"], drop_first=True, dtype=float)
    by_name = analyse(frame, "predictors all, categorical = [site]", "transform adjust(length, site)", batch_rows=11)
    by_hand = analyse(coded, "transform adjust(length, site_q, site_r)")
    assert_same_results(by_name, by_hand, ["manova", "means", "lda.cv.confusion"])
    assert "Adjusted forlength and site" in section(by_name, "summary")


@pytest.mark.parametrize(
    "statements",
    [
        "transform log, adjust(length)\nmethod logistic, qda",
        "transform adjust(length), pca(2)",
        "transform clr, adjust(length), pls(auto)",
        "transform adjust(length)\nselect subsets, most = 1",
    ],
)
def test_a_saved_rule_carries_the_adjustment(statements, tmp_path):
    sized(columns=4).to_csv(tmp_path / "rows.csv", index=False)
    sized(5, columns=4).to_csv(tmp_path / "new.csv", index=False)
    fitted = ldaspec.run(
        ldaspec.parse(
            f'data "rows.csv"\ngroup group\n{statements}\npredict "new.csv"\nsave "rule.json"', folder=tmp_path
        )
    )
    fitted.write_outputs()
    used = ldaspec.run(ldaspec.parse('use "rule.json"\npredict "new.csv"', folder=tmp_path))
    assert_same_results(fitted, used, [name for name in fitted if name.endswith(".predictions")])
    assert "values adjusted for length" in section(used, "methods")
    with pytest.raises(ldaspec.LdaspecError, match="no column named `length`"):
        used.predict(sized(columns=4).drop(columns="length"))


def test_the_equation_has_the_covariate_as_a_term():
    frame = sized(3, (30, 30), 2)
    results = analyse(frame, "transform log, adjust(length)")
    terms = np.column_stack([np.log(frame[["x1", "x2"]]), frame.length, np.ones(60)])
    log_odds = np.log(results.cases.posterior_b / results.cases.posterior_a)
    np.testing.assert_allclose(terms @ results["lda.equation"].coefficient, log_odds)
    assert "ln(x2)" in (summary := section(results, "summary")) and "× length" in summary


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        ("transform adjust(length), log", "put `log` before it"),
        ("transform adjust(length), adjust(x1)", "in one `adjust`"),
        ("transform adjust(log(length))", "derive new = log"),
        ("transform adjust(group)", "is the `group` column"),
        ("transform adjust(site)", r"categorical = \[site\]"),
        ("transform adjust(length)\nmissing available", "can't go with `adjust`"),
        ("transform adjust(length)\nmethod qda(predictors = [length])", "`qda` has no predictor left"),
        ("transform adjust(length)\nselect subsets, keep = [length]", "is a covariate"),
        ("predictors length\ntransform adjust(length)", "no numeric column left"),
        ("derive one = length * 0\ntransform adjust(one)", "doesn't vary within groups"),
        ("derive twice = length * 2\ntransform adjust(length, twice)", "`twice` has no spread of its own"),
        ("derive twice = length * 2\npredictors x1, twice\ntransform adjust(length)", "leave nothing of `twice`"),
    ],
)
def test_a_mistake_is_named(statements, message):
    with pytest.raises(ldaspec.LdaspecError, match=message):
        analyse(sized().assign(site=list("pqr") * 25), statements)


def test_groups_whose_own_slopes_fit_exactly_have_no_test_of_parallel_slopes():
    frame = gaussian_frame(2, (2, 2, 2), 2).assign(copies=5)
    results = analyse(frame, "weights copies", "transform adjust(x2)", "cv none")
    assert "adjust.parallel.f" not in results
    assert any("no spread would be left" in one.message for one in results.notices)
