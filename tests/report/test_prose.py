"""The report's sentences are true of the data, and willing to say no."""

import re

import pyarrow as pa
import pytest
from report_runs import IRIS, SKULLS, cells, example, generated, page, run, section, words

import ldaspec
from ldaspec.report.topics.overview.verdict import verdict

FAR = "x1 = 50, x2 = -40, x3 = 60"


def test_the_skulls_differ_but_cannot_be_assigned():
    # Manly: one significant function with 88% of the separation, and 43 of 150 right under leave-one-out.
    text = verdict(example(SKULLS))
    assert "The five groups differ" in text
    assert "one function that carries 88% of the separation" in text
    assert "Single cases cannot be assigned reliably" in text
    assert "28.7%" in text and "20.0% by chance" in text
    assert "34.0%" not in text


def test_a_good_rule_gets_its_figures_and_no_praise():
    text = verdict(example(IRIS))
    assert re.search(
        r"98.0% of cases are classified correctly \(95% CI 9\d.\d–99.\d%\), against 33.3% by chance.", text
    )
    assert "cannot" not in text


def test_noise_is_no_better_than_chance():
    results = run(generated(2, 6, 25, gap=0))
    text = verdict(results)
    assert "do not differ detectably" in text and "no better than chance" in text
    assert f"{results['lda.training.accuracy']:.1%}" not in section(results, "summary")
    assert "may describe only noise" in section(results, "canonical")


def test_the_first_function_of_the_irises_sets_setosa_apart():
    assert "LD1 mainly sets setosa apart" in section(example(IRIS), "canonical")
    assert "mainly sets" not in section(example(SKULLS), "canonical")


def test_an_unvalidated_rule_is_called_so():
    assert "was not validated" in verdict(example(IRIS + "cv none"))
    assert "was not validated" in section(example(IRIS + "cv none"), "methods")


def test_a_high_accuracy_does_not_hide_a_missed_group():
    data = generated(2, 2, 500, gap=1.5).slice(0, 530)
    results = run(data, "priors proportional")
    assert results["lda.cv.accuracy"] > 0.9
    assert f"recognizes only {results['lda.cv.by_group'].loc['g2', 'sensitivity']:.0%} of the cases in g2" in verdict(
        results
    )
    assert "always answering g1 would be right for 94.3%" in section(results, "classification")


def test_a_lead_within_noise_names_no_winner():
    text = section(example(IRIS + "method lda, qda"), "comparison")
    assert "No method is clearly the most accurate" in text
    assert "more accurate than" not in text


def test_a_real_lead_is_named():
    text = section(example(IRIS + "method lda, lda(name = narrow, predictors = [Sepal.Width])"), "comparison")
    assert re.search(r"LDA \(98.0%\) is more accurate than narrow", text)


def test_tests_after_selection_are_marked_and_not_relied_on():
    results = example(SKULLS + "select stepwise")
    assert "differ" not in verdict(results)
    text = section(results, "canonical")
    assert "valid" in text and "because the predictors were selected" in text and "χ²" not in text
    assert "including the selection, was refitted" in section(results, "methods")


def test_subjects_are_left_out_whole():
    data = generated(2, 2, 30)
    data = data.append_column("animal", pa.array([f"a{row // 5}" for row in range(60)]))
    results = run(data, "subject animal\ncv loo")
    assert "leave-one-subject-out" in verdict(results)
    assert "rows from one subject are not independent" in section(results, "data")


def test_a_foreign_case_is_nearest_but_atypical():
    text = section(run(generated(), f"predict case({FAR})"), "predictions")
    assert re.search(r"is nearest to g\d, but atypical of every group", text)


def test_a_cutoff_out_of_reach_is_not_taken_for_no_outliers():
    text = section(run(generated(2, 3, 6), "outliers chi2(0.999)"), "outliers")
    assert "could not have reached the cutoff" in text
    assert "No row reaches" not in text


def test_what_is_unavailable_is_explained_in_its_place():
    results = run(generated(2, 30, 8), "method lda(shrinkage = auto)")
    assert "can’t be computed" in section(results, "assumptions")
    assert "Box" not in section(results, "methods")


def test_box_m_alone_is_no_warning_on_page_one():
    results = example(IRIS)
    assert "rejects equal covariance matrices" in section(results, "assumptions")
    assert "Box" not in section(results, "summary")


@pytest.mark.parametrize("bound", ["0.2866667", "0.28666667"])
def test_a_near_miss_is_not_rounded_into_a_hit(bound):
    results = example(SKULLS + f"expect lda.cv.accuracy >= {bound}")
    assert f"lda.cv.accuracy is {43 / 150!r}" in section(results, "summary")
    assert repr(43 / 150) in results.checks[0].diagnostic.label


def test_each_test_is_called_not_valid_for_its_own_reason():
    wide = "derive wide = Sepal.Width > 3\npredictors Petal.Length, Sepal.Length, wide, categorical = wide\n"
    results = example(IRIS + wide + "select forward, keep = wide")
    text = section(results, "assumptions")
    assert "It is not valid here, because categorical predictors cannot be normally distributed." in text
    assert "are not valid here, because the predictors were selected on these same data." in text
    methods = section(example(IRIS + wide), "methods")
    assert "Box’s test is given for description only" in methods and "Classical tests" not in methods


def test_excluding_outliers_is_named_and_is_not_called_sampling():
    text = section(example(IRIS + "outliers chi2(0.99), action = exclude"), "assumptions")
    assert "because outliers were excluded first" in text
    assert "random sample" not in text


def test_the_methods_say_what_was_computed():
    text = section(example(IRIS + "transform pca(3)\ndistances euclidean\nmethod lda, knn"), "methods")
    assert "Euclidean distance on principal components of standardized values" in text
    assert "standardized where their scale matters" not in text
    robust = section(example(IRIS + "outliers exact(0.999), estimator = mcd"), "methods")
    assert "approximate (F) distribution" in robust


def test_no_notice_cites_a_cross_validation_that_was_not_run():
    results = example(IRIS + "select forward\ncv none")
    [notice] = results.notices_about("manova", "not_valid")
    assert "cross-validated" not in notice.message


def test_a_reason_that_three_tests_share_is_printed_once():
    results = run(generated(predictors=30, rows=5), "method lda(shrinkage = auto)")
    assert section(results, "assumptions").count("The multivariate tests can’t be computed") == 1


def test_a_failed_check_is_on_page_one_with_its_value():
    text = section(example(SKULLS + "expect lda.cv.accuracy > 0.9"), "summary")
    assert "lda.cv.accuracy > 0.9, where lda.cv.accuracy is 0.2866667" in text


def test_rows_are_accounted_for_on_page_one():
    # The penguins: 344 rows, 2 without measurements; 120 are from 2009, one of those two among them.
    spec = 'data "data/penguins.csv"\ngroup species\npredictors bill_length_mm..body_mass_g\nwhere year < 2009'
    assert "344 read, 121 left out (120 filtered, 1 incomplete), 223 used" in section(example(spec), "summary")


def test_the_methods_follow_the_spec_and_cite_what_they_name():
    spec = IRIS + "transform log\npriors proportional\ncv kfold(5, repeats = 2)\nseed 7\noutliers none"
    text = section(example(spec), "methods")
    for phrase in ("natural logarithms", "proportional to group size", "2 × 5-fold", "seed 7", "Fisher, R. A. (1936)"):
        assert phrase in text
    assert "outlier" not in text and "Lachenbruch" not in text


def test_without_groups_the_verdict_is_about_distances():
    data = pa.table({"name": ["ant", "bee", "cow", "dog"], "x": [0.0, 3.0, 30.0, 10.0], "y": [0.0, 4.0, 40.0, 1.0]})
    text = verdict(run(data, "standardize no\noutliers none", group="id name"))
    assert "closest are ant and bee (Euclidean distance 5.0" in text
    assert "farthest apart are ant and cow (50.0" in text


def test_the_monthly_report_has_the_batch_the_controls_and_the_drift(tmp_path):
    frame = generated(gap=12, rows=30).to_pandas()
    run(frame).save(tmp_path / "rule.json")
    frame.iloc[::3].to_csv(tmp_path / "controls.csv", index=False)
    frame.assign(x2=frame.x2 + 1.0).to_csv(tmp_path / "batch.csv", index=False)
    spec = 'use "rule.json"\nvalidate "controls.csv"\npredict "batch.csv"\nexpect drift.largest < 0.5'
    text = words(page(ldaspec.run(ldaspec.parse(spec, folder=tmp_path))))
    for phrase in ("90 new cases", "of 30 controls correctly", "drifted: x2 lies", "Failed check", "not refitted"):
        assert phrase in text


@pytest.mark.parametrize("template", ["default", "apa", "teaching"])
@pytest.mark.parametrize("spec", [SKULLS, IRIS + "method lda, qda, logistic"])
def test_some_things_are_never_said(spec, template):
    text = words(page(example(spec), template=template))
    assert not re.search(r"assumptions were met|excellent|[ (]0?\.000\b|\bNone\b|\bnan\b|[\ufdd0-\ufdef]| -\d", text)


def test_a_leader_that_ties_with_one_method_is_no_winner_but_can_beat_another():
    results = example(IRIS + "method lda, qda, lda(name = narrow, predictors = [Sepal.Width])")
    assert "verdict.winner" not in results
    assert re.search(r"cannot be told apart from QDA .*; narrow \S+ is less accurate", section(results, "comparison"))


def test_page_one_quotes_the_accuracy_at_typed_priors():
    results = run(generated(2, 2, 100, gap=1), "priors g1 = 0.9, g2 = 0.1")
    quoted = 0.9 * results["lda.cv.by_group"].sensitivity["g1"] + 0.1 * results["lda.cv.by_group"].sensitivity["g2"]
    assert f"at the stated priors, {quoted:.1%} of cases" in verdict(results)
    assert "always answering g1 would be right for 90.0%" in section(results, "summary")


def test_a_posterior_is_called_unchecked_without_cross_validation():
    case = "predict case(x1 = 0, x2 = 0)"
    assert "(confidence " in section(run(generated(2, 2, 30), case), "summary")
    assert "(unchecked posterior " in section(run(generated(2, 2, 30), case + "\ncv none"), "summary")


def test_page_one_tells_when_naming_the_largest_group_does_as_well():
    results = run(generated(2, 2, 500, gap=1.5).slice(0, 530), "cv none")
    assert "always answering g1 would be right for 94.3%" in section(results, "summary")


def test_mardia_speaks_only_of_the_groups_that_it_tested():
    text = section(run(generated(2, 6, 30).slice(0, 35)), "assumptions")
    assert "normality in g1" in text and "any group" not in text


def test_flags_that_chance_explains_raise_no_alarm():
    text = section(run(generated(2, 2, 200), "outliers exact(0.95)"), "outliers")
    assert "so few could be chance" in text and "original records" not in text


def test_a_dropped_predictor_is_not_declared_free_of_collinearity():
    data = generated()
    data = data.append_column("total", pa.array(data["x1"].to_numpy() + data["x2"].to_numpy()))
    assert "No predictor that was kept is close" in section(run(data), "assumptions")


def test_equal_means_are_the_verdict():
    data = pa.table({"kind": ["a"] * 4 + ["b"] * 4, "x": [1.0, 2, 4, 9, 9, 4, 2, 1]})
    assert verdict(run(data)).startswith("The two groups have the same means.")


def test_captions_name_the_scheme_and_the_methods_as_the_text_does():
    html = page(example(IRIS + "method lda, logistic\ncv kfold(5, repeats = 2)"), template="full")
    text = words(html.get_element_by_id("figure-comparison"))
    assert "under 2 × 5-fold cross-validation" in text and "LDA" in text and "Logistic regression" in text


def test_the_score_plot_of_an_overfitted_rule_says_so():
    assert "look better separated" in section(run(generated(2, 15, 12, gap=0)), "summary")
    assert "look better separated" not in section(example(IRIS), "summary")


@pytest.mark.parametrize(("data", "spec"), [(generated(2, 1, 6), ""), (generated(3, 6), "transform pca(3)")])
def test_rounding_error_is_not_printed_as_a_number(data, spec):
    assert "10⁻¹" not in words(page(run(data, spec)))


def test_odds_ratios_have_walds_intervals():
    # R: exp(confint.default(glm(type ~ ., binomial, MASS::Pima.tr))) gives 1.675 to 22.755 for ped.
    html = page(example('data "data/pima-training.csv"\ngroup diabetes\nmethod logistic\ncv none'))
    assert ["ped", "1.82", "0.666", "6.17", "1.68–22.8", "0.006"] in cells(html, "table-logistic-logistic")


def test_coefficients_are_standardized_both_ways():
    # SAS's CANDISC on the irises: petal length has 0.947 on the first function pooled, and 3.885 in total.
    row = next(row for row in cells(page(example(IRIS)), "table-coefficients") if row[0] == "Petal.Length")
    assert [row[3], row[5]] == ["0.95", "3.89"]


def test_the_page_starts_with_its_title():
    assert words(page(example(IRIS)).find("body")).startswith("Iris")


def test_page_one_warns_without_advice_on_the_spec_which_the_appendix_keeps():
    data = generated(3, 3, [3, 20, 20])
    html = page(run(data.append_column("again", data["x1"])))
    (box,) = html.xpath("//section[@id='summary']/div[@class='box']")
    assert "so few cases in g1 (n = 3)" in words(box) and "again followed exactly from" in words(box)
    assert not box.xpath(".//code") and "except" not in words(box) and "where" not in words(box)
    assert "Use except to choose" in words(html.get_element_by_id("appendix"))


def test_page_one_of_a_split_names_the_parts_that_a_warning_is_about():
    data = generated(2, 2, [6, 40]).append_column("site", [["north", "south"] * 22 + ["west"] * 2])
    text = section(run(data, "split site"), "summary")
    assert "No rule could be fitted for west: " in text
    assert text.count("With so few cases") == 1 and "In north and south: With so few cases in g1 (n = 3)" in text


@pytest.mark.parametrize(("template", "part"), [("default", "data"), ("manuscript", "results")])
def test_one_way_tests_say_when_their_equal_variances_could_not_be_checked(template, part):
    caveat = "Box’s test could not check"
    assert caveat in section(run(generated(3, 5, [5, 20, 20], gap=6)), part, template=template)
    assert caveat not in section(run(generated(3, 5, 20, gap=6)), part, template=template)


@pytest.mark.parametrize("methods", ["lda", "lda, logistic"])
def test_no_difference_is_claimed_after_components_of_adjusted_values_are_tuned(methods):
    results = run(generated(3, 6), f"transform adjust(x1), pca(auto)\nmethod {methods}\ncv none")
    assert "verdict.groups_differ" not in results and results.notices_about("manova", "not_valid")
