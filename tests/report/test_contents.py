"""What a report holds: only what tells the reader something, unless `also` or the template asks for more."""

import numpy as np
import pyarrow as pa
import pytest
from report_runs import ENGINES, IRIS, SKULLS, cells, example, generated, page, pdf, run, section, template, words

import ldaspec
from ldaspec import LdaspecError
from ldaspec.fitting.fit import Prepared
from ldaspec.report.charts.sample import SampleView, jittered
from ldaspec.report.findings import Findings
from ldaspec.report.text.expressions import ExpressionWording
from ldaspec.report.topics.overview.verdict import verdict
from ldaspec.syntax.values import Word


def parts(results, **options):
    return set(page(results, **options).xpath("//p[@class='caption']/@id | //figure/@id | //section/@id"))


def named(*names):
    return tuple(map(Word, names))


def test_three_groups_on_four_predictors_fit_eight_pages():
    assert len(pdf(example(IRIS), engine=ENGINES[-1]).pages) <= 8


@pytest.mark.parametrize(
    ("groups", "predictors", "spec", "idle"),
    [
        (3, 3, "", {"figure-dendrogram", "table-outliers", "figure-outliers", "table-collinearity"}),
        (2, 3, "", {"table-manova", "figure-regions", "figure-structure"}),
        (3, 4, "method qda, lda", {"figure-regions", "table-confusion-lda", "table-functions-lda"}),
        (3, 2, "plot regions(x2, x1)", {"figure-regions", "figure-scatter"}),
        (2, 1, "", {"figure-histograms", "table-anova"}),
    ],
)
def test_what_tells_nothing_is_left_to_the_full_template(groups, predictors, spec, idle):
    results = run(generated(groups, predictors), spec)
    assert not idle & parts(results)
    assert idle <= parts(results, template="full")


def test_only_flagged_rows_are_listed_as_outliers():
    frame = generated(rows=60).to_pandas()
    frame.loc[[3, 70], "x1"] = 9, -9
    assert {row[0] for row in cells(page(run(frame)), "table-outliers")} == {"4", "71"}


def test_except_and_also_go_by_name():
    results = example(IRIS + 'report "a.html", except = [mardia, scatter, distances], also = [covariance, cases]')
    (options,) = results.spec.reports
    html, usual = page(results, dropped=options.dropped, added=options.added), parts(results)
    chosen = parts(results, dropped=options.dropped, added=options.added)
    assert usual - chosen == {"table-mardia", "figure-scatter", "distances", "table-distances-0"}
    assert chosen - usual == {"table-covariance", "table-cases"}
    assert {link[1:] for link in html.xpath("//a[starts-with(@href, '#')]/@href")} <= chosen
    # R: predict(MASS::lda(Species ~ ., iris))$posterior[71, ] is 7.4e-28, 0.2532 and 0.7468.
    row = cells(html, "table-cases")[70]
    assert row[:3] + row[-3:] == ["71", "versicolor", "virginica", "<0.001", "0.253", "0.747"]


def test_what_a_template_has_no_place_for_comes_at_its_end():
    added = named("methods", "confusion", "dendrogram", "lda.cv.by_group")
    extra = parts(example(IRIS), template="summary", added=added) - parts(example(IRIS), template="summary")
    assert extra == {"methods", "further", "table-confusion-lda", "figure-dendrogram", "table-lda.cv.by_group"}


@pytest.mark.parametrize(("name", "guess"), [("mardya", "mardia"), ("qda.cv.by_group", "lda.cv.by_group")])
def test_an_unknown_name_gets_a_suggestion(name, guess):
    with pytest.raises(LdaspecError, match=f"did you mean `{guess}`"):
        page(example(IRIS), added=named(name))


def test_a_template_gets_whatever_it_calls_for(tmp_path):
    body = '{{ table("outliers") }}{{ figure("dendrogram") }}{{ table("confusion", main, "training") }}'
    assert len(parts(example(IRIS), template=template(tmp_path, {"report.html": body}))) == 3


def test_a_rule_on_two_predictors_is_fitted_only_for_a_report_that_draws_it(monkeypatch):
    fits, prepare = [], Prepared.of
    monkeypatch.setattr(Prepared, "of", lambda *given, **named: fits.append(named) or prepare(*given, **named))
    results = run(generated(2, 4), "method logistic\ncv none")
    page(results)
    assert {"select": False} not in fits
    assert "figure-regions" in parts(results, added=named("regions")) and {"select": False} in fits


def test_apparent_and_cross_validated_counts_stand_together():
    # Manly's table for the earliest skulls.
    panels = page(example(SKULLS)).xpath("//table[@aria-labelledby='table-confusion-lda']")
    first = [words(cell) for panel in panels for cell in panel.xpath("tbody/tr[1]/td")[1:]]
    assert " ".join(first) == "12 8 4 4 2 40.0% 9 10 5 4 2 30.0%"


def test_the_verdict_names_groups_that_cannot_be_told_apart():
    frame = generated(3, 2, 40, gap=0).to_pandas()
    frame.loc[frame.kind == "g2", "x1"] += 3
    assert "The means of g1 and g3 cannot be told apart." in verdict(run(frame))
    assert "told apart" not in verdict(example(IRIS))


def test_centroids_rise_or_fall_as_they_do():
    # The lecture has −0.80, −0.65, 0.05, 0.57 and 0.83.
    trends = {
        (example(spec)["canonical.centroids"].LD1.iloc[0] < 0, "centroids rise" in section(example(spec), "canonical"))
        for spec in (SKULLS, SKULLS + "canonical flip = [LD1]")
    }
    assert trends == {(True, True), (False, False)}


def test_methods_are_listed_from_the_most_accurate():
    html = page(example(IRIS + "method lda(name = narrow, predictors = [Sepal.Width]), qda, lda"))
    assert [row[0] for row in cells(html, "table-comparison-cv")] == ["LDA", "QDA", "narrow"]
    assert "LDA (98.0%) scores highest" in words(html.get_element_by_id("summary"))


def test_new_cases_that_need_a_decision_come_first_with_the_limit():
    data = pa.table({"kind": ["a"] * 30 + ["b"] * 30, "x": [*np.linspace(-2, 2, 30), *np.linspace(2, 6, 30)]})
    cases = "".join(f"\npredict case(x = {x})" for x in (-1, 2.1, 40))
    rows = cells(page(run(data, "assign posterior = 0.9" + cases)), "table-predictions-lda")
    assert [(row[0], row[1], row[-1]) for row in rows] == [
        ("2", "undetermined", "confidence below 0.9"),
        ("3", "atypical", "typicality below 0.001; check x"),
        ("1", "assigned", ""),
    ]
    text = section(run(data, "priors equal\ncost 20, actual = b, predicted = a\npredict case(x = 1.7)"), "predictions")
    assert "is assigned to b because of the costs, although a is more likely" in text


@pytest.mark.parametrize(
    ("statement", "wording"),
    [
        ('where species == "Adelie"', "species was Adelie"),
        ("where not (a < 1 or b in [1, 2]) and c >= -2", "a was at least 1 and b was not 1 or 2 and c was at least −2"),
        ("where (a > 1 or b != 2) and not is_missing(c)", "(a was above 1 or b was not 2) and c was recorded"),
        ("derive y = log(a) / (b - c) ^ 2", "ln(a) / (b − c)²"),
        ("derive y = a - (b + c) * a ^ 0.5", "a − (b + c) × (a to the power 0.5)"),
        ('derive y = if(a <= 18, "young", "old")', "young where a was at most 18, and otherwise old"),
        ("derive y = a > 3", "whether a was above 3"),
    ],
)
def test_expressions_become_words(statement, wording):
    spec, in_words = ldaspec.parse(f'data "a.csv"\ngroup g\npredictors y\n{statement}'), ExpressionWording(str)
    text = in_words.condition(spec.filters[0]) if spec.filters else in_words.formula(spec.derives[0].expression)
    assert text.replace("\u00a0", " ") == wording


def test_methods_and_results_hold_no_code():
    spec = (
        'data "data/penguins.csv"\ngroup sex\nwhere species == "Adelie"\nderive ratio = bill_length_mm / bill_depth_mm'
    )
    wide = run(generated(2, 60, 8), "method lda(shrinkage = auto)")
    for results in example(spec + "\npredictors ratio, body_mass_g\ncv holdout(year == 2009)"), example(IRIS), wide:
        html = page(results)
        assert not html.xpath("//section[@id != 'appendix' and @id != 'summary']//code")
        assert "==" not in words(html).partition("Provenance")[0]


def test_ratings_are_jittered_and_measurements_are_not():
    frame = generated(2, 2, 40).to_pandas()
    results = run(frame.assign(x1=frame.x1.round()))
    rating, measured = map(SampleView(Findings(results)).column, ["x1", "x2"])
    assert len(set(jittered(rating).values)) == 80 and np.abs(jittered(rating).values - rating.values).max() <= 0.25
    assert jittered(measured) is measured
    assert "jittered, since x1 takes few values" in words(page(results))


@pytest.mark.parametrize("engine", ENGINES)
def test_a_table_that_runs_on_says_so(tmp_path, engine):
    body = '<style>{{ style_sheet }}</style>{{ table("cases", 70) }}<p style="break-before: page">End</p>'
    pages = pdf(example(IRIS), template=template(tmp_path, {"report.html": body}), engine=engine).pages
    assert ["Table1,continued" in "".join(page.extract_text().split()) for page in pages] == [False, True, False]
