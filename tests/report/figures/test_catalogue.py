"""Which figures a run gets, what their captions say, and that their layout holds at the extremes."""

import numpy as np
import pytest
from report.figures.reading import Page, drawn, generated

from ldaspec.analyses.result_set import ResultSet
from ldaspec.language.spec import Spec
from ldaspec.report.drawing.style import look_of
from ldaspec.report.topics.overview.figures import figures_for

USUAL = {"summary", "histograms", "scatter", "structure", "regions", "outliers"}
TWO = {"roc", "gains", "calibration"}


def long_names(count):
    return [f"Überlange Bezeichnung Ελληνικά Кириллица for the sample n°{index:02}" for index in range(count)]


def ungrouped(rows, name="{}"):
    return generated(rows=rows) | {"kind": [name.format(row) for row in range(rows)]}


EXTREMES = {
    "12 rows": (generated(rows=12, predictors=2), []),
    "one predictor": (generated(predictors=1), []),
    "40 groups on one predictor": (generated(long_names(40), 1, 400), []),
    "40 groups, long labels": (generated(long_names(40), long_names(9), 400), []),
    "40 groups, short labels": (generated(40, 5, 400), []),
    "12 groups": (generated(long_names(12), 3, 240), []),
    "500 groups": (generated(500, 3, 1500), ["cv none"]),
    "two groups, long labels": (
        generated(long_names(2), long_names(25), 200, apart=0.3),
        ["method lda, qda, logistic", "assign posterior = 0.9", "select forward", "cv kfold(3)"],
    ),
    "wide letters": (generated(["W" * 60, "M" * 60, "Ш" * 60], ["W" * 60, "m" * 60, "Ж" * 60, "@" * 60]), []),
    "1,000 predictors": (generated(predictors=1000, rows=45), ["method lda(shrinkage = 0.5)", "cv none"]),
    "tiny and huge": (generated(scale=np.array([1e-12, 1e12, 1, 1e-4]), offset=np.array([0, 0, 1e9, -5])), []),
    "huge with long labels": (generated(long_names(2), long_names(2), scale=1e-3, offset=-123456.789), []),
    "far apart": (generated(apart=1e4), []),
}


@pytest.mark.parametrize("case", EXTREMES)
def test_nothing_overlaps_or_leaves_the_page(case):
    columns, lines = EXTREMES[case]
    assert_well_laid_out(drawn(columns, *lines))


@pytest.mark.parametrize(
    ("rows", "name"), [(3, "{}"), (30, "Country no. {}"), (55, long_names(1)[0] + "{}"), (400, "{}")]
)
def test_dendrograms_of_rows_hold_at_any_size(rows, name):
    figures = drawn(ungrouped(rows, name), group="id kind")
    assert_well_laid_out(figures)
    fullest = figures.get("dendrogram", figures["summary"])
    assert ("cut at" in fullest.caption) == (rows > 60)
    others = [int(word.rpartition("(+")[2][:-1]) for word in Page(fullest).words if "(+" in word]
    assert len(Page(fullest).shapes(stroke_width="0.7")) + 1 + sum(others) == rows


def assert_well_laid_out(figures):
    assert figures["summary"].inches[1] <= 3.2
    for name, figure in figures.items():
        page = Page(figure)
        assert page.faults() == [], name
        assert (page.width / 72, page.height / 72) == figure.inches
        assert figure.inches[0] <= 6.3 and figure.inches[1] <= 8, name
        assert not [word for word in page.words if word.startswith("-") or "nan" in word.split()], name


@pytest.mark.parametrize(
    ("shape", "lines", "expected"),
    [
        ({}, [], USUAL | {"dendrogram", "score_histograms"}),
        ({"groups": 2}, [], USUAL | TWO),
        ({"groups": 2}, ["outliers none", "assign posterior = 0.9"], USUAL - {"outliers"} | TWO | {"tradeoff"}),
        ({"groups": 2}, ["method lda, qda", "select forward"], USUAL | TWO | {"comparison", "selection"}),
        ({"predictors": 1}, ["distances none"], {"summary", "histograms", "outliers"}),
    ],
)
def test_only_figures_with_something_to_show_are_listed(shape, lines, expected):
    assert set(drawn(generated(**shape), *lines)) == expected


def test_no_results_give_no_figures():
    assert figures_for(ResultSet(Spec("Empty"))) == {}


def test_each_plot_statement_gets_a_figure_in_its_section():
    plots = ["scatter(x0, x1)", "scores(ld1, LD3)", 'histogram(x2), caption = "Mine."', "regions(x0, x3)"]
    figures = drawn(generated(groups=4), 'label x0 = "Mass (g)"', *(f"plot {plot}" for plot in plots))
    requested = [figures[f"plot{count}"] for count in (1, 2, 3, 4)]
    assert [figure.section for figure in requested] == ["data", "canonical", "data", "classification"]
    assert "Mass (g)" in Page(requested[0]).words
    assert any(word.startswith("LD3 (") for word in Page(requested[1]).words)
    assert requested[2].caption == "Mine."
    assert "these two alone" in requested[3].caption


def test_captions_own_up_to_a_sample_and_to_a_choice_of_predictors():
    columns = generated(predictors=9, rows=30_000, apart=0)
    for name in "x1", "x4", "x6", "x8":
        columns[name] += columns["kind"] == "g1"
    figures = drawn(columns)
    for name in "summary", "histograms", "scatter", "score_histograms", "regions", "outliers":
        assert "sample" in figures[name].caption and "30,000 rows" in figures[name].caption
    assert "four predictors (of nine)" in figures["scatter"].caption
    assert {word for word in Page(figures["scatter"]).words if word.startswith("x")} == {"x1", "x4", "x6", "x8"}


def test_numeric_labels_come_with_their_column_where_no_legend_names_it():
    figures = drawn(generated(["0", "1"]))
    assert {"kind = 0", "kind = 1"} <= set(Page(figures["summary"]).words)
    assert "kind = 1 as the positive group" in figures["roc"].caption


def test_a_cutoff_far_beyond_the_scores_is_stated_and_not_drawn():
    figure = drawn(generated(groups=2, apart=0), "priors g0 = 1e-9, g1 = 1")["summary"]
    assert "far beyond" in figure.caption
    assert not Page(figure).shapes(stroke_dasharray="3.5 2")


def test_without_groups_or_distances_the_outliers_lead():
    figures = drawn(ungrouped(50), "distances none", group="id kind")
    assert "(b)" in Page(figures["summary"]).words
    assert "outliers" not in figures


def test_indicators_are_left_to_the_tables_and_years_get_whole_ticks():
    columns = generated(predictors=2) | {"sex": ["f", "m"] * 45, "year": np.arange(90) // 30 + 2007}
    figures = drawn(columns, "predictors x0, x1, sex, categorical = [sex]", "plot histogram(year)")
    assert "the two numeric predictors" in figures["histograms"].caption
    assert [word for word in Page(figures["plot1"]).words if len(word) > 3 and word[0] == "2"] == [
        "2007",
        "2008",
        "2009",
    ]


@pytest.mark.parametrize("gaps", [7, 89])
def test_rows_that_lack_a_plotted_value_are_counted(gaps):
    columns = generated() | {"extra": np.where(np.arange(90) < gaps, np.nan, np.arange(90) / 7)}
    figures = drawn(columns, "predictors x0, x1", "plot scatter(x0, extra)", "plot histogram(extra)")
    assert_well_laid_out(figures)
    assert all(f"{gaps} rows with a missing value" in figures[name].caption for name in ("plot1", "plot2"))


def test_axes_name_a_transform():
    assert "log₁₀(x0)" in Page(drawn(generated(offset=20), "transform log10")["histograms"]).words


def test_groups_differ_in_look_and_the_first_twenty_by_marker_alone():
    markers = [(str(look.outline), look.hollow) for look in map(look_of, range(40))]
    assert len(set(markers[:20])) == 20
    assert len({(marker, look_of(group).colour) for group, marker in enumerate(markers)}) == 40
