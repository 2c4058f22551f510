"""The canonical discriminant functions: their tests, coefficients and centroids."""

import numpy as np

from ldaspec.report.charts.histograms import PAGE_ONE_STRIPS, histogram
from ldaspec.report.charts.sample import SampleView
from ldaspec.report.drawing.axis import Scale
from ldaspec.report.drawing.bars import MOST_BARS, TAKEN_IN_AT_A_GLANCE, LabelledRows, top_note
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.shapes import Drawing
from ldaspec.report.findings import Findings, Row
from ldaspec.report.tables.matrices import predictors_square
from ldaspec.report.tables.model import (
    WILKS,
    Grid,
    field_of,
    first_rows,
    leading_predictors,
    numeric,
    p_heading,
    p_values,
    shares,
    stub,
    validity_note,
    whole_in,
    words,
)
from ldaspec.report.text.markup import DF, NO_BREAK, F, italic, see, see_figure
from ldaspec.report.text.numbers import SCORE_NOISE, count, magnitude, percent
from ldaspec.report.text.phrases import f_test, sentences
from ldaspec.report.topics.data.assumptions import groups_test, groups_test_methods, inflated_predictors
from ldaspec.report.topics.data.predictors import NOTABLE
from ldaspec.report.topics.data.transforms import transform_note
from ldaspec.report.topics.registry import FIGURES, OTHER_METHODS, PASSAGES, TABLES, on_measurements, on_request
from ldaspec.results.catalogue import CONSTANT
from ldaspec.wording import listed, some, spelled, verb

_MOST_FUNCTIONS, _MOST_SEPARATION = 4, 0.95
_GUTTER = 22.0  # points


def _withholds_tests(f: Findings) -> bool:
    return bool(f.why_not_valid("canonical.tests")) and not f.choice.asks_for("eigenvalues")


def _eigenvalues_tell(f: Findings) -> bool:
    """One function without its test is no more than its sentence."""
    return len(f.rows("canonical.eigenvalues")) > 1 or not _withholds_tests(f)


def rao_test(test: Row) -> Row:
    """A row of `canonical.tests` whose `p` is that of Rao's F, in place of Bartlett's χ²."""
    return Row(test.label, {**test.cells, "p": test.f_p})


@OTHER_METHODS.add("canonical", needs="canonical.eigenvalues")
def canonical_methods(f: Findings) -> str:
    single = len(f.rows("canonical.eigenvalues")) == 1
    functions = "a canonical discriminant function" if single else "canonical discriminant functions"
    tested = f", tested{'' if single else ' in sequence'} by Wilks’ lambda with Rao’s {F}" * bool(
        f.rows("canonical.tests") and not _withholds_tests(f)
    )
    return sentences(f"Group differences were described by {functions}{tested}.", groups_test_methods(f))


@PASSAGES.add("eigenvalues", needs="canonical.eigenvalues")
def eigenvalues_passage(f: Findings) -> str:
    rows = f.rows("canonical.eigenvalues")
    tests = f.rows("canonical.tests")
    real = round(f.value("verdict.functions") or 0)
    lead = f"Of the {some(len(rows), 'discriminant function')}, the first carries {percent(rows[0].proportion)}"
    lead = f"{lead} of the separation" if len(rows) > 1 else "There is one discriminant function"
    explained = percent(rows[0].correlation ** 2, 0)
    text = f"{lead}, and the groups account for {explained} of the variance of its scores{see('eigenvalues')}."
    if not tests or tests[0].p is None:
        return text
    if why := f.why_not_valid("canonical.tests"):
        return f"{text} Significance tests would not be valid, because {why}."
    if real == len(tests):
        every = {1: "It is", 2: "Both are"}.get(real, f"All {spelled(real)} are")
        return f"{text} {every} significant at the 5% level."
    if not real:
        return (
            f"{text} That is within what chance would give, {groups_test(f)}, so what follows may describe only noise."
        )
    rest = f_test(f.style, rao_test(tests[real]))
    leading = "Only the first is" if real == 1 else f"The first {spelled(real)} are"
    return f"{text} {leading} significant at the 5% level; what remains could be noise, {rest}."


@TABLES.add("eigenvalues", needs="canonical.eigenvalues", tells=_eigenvalues_tell)
def eigenvalues_table(f: Findings) -> Grid:
    rows, cut = first_rows(f.rows("canonical.eigenvalues"), "functions", "canonical.eigenvalues", 12)
    tests, several, largest = f.rows("canonical.tests")[: len(rows)], len(rows) > 1, magnitude(rows[0].eigenvalue)
    place = max(min(0, largest + 1), largest - 1) - f.style.digits
    columns = [
        stub("Function", rows, lambda name: name if f.label(name) == name else f"{f.label(name)} ({name})"),
        numeric("Eigenvalue", f.style.column([row.eigenvalue for row in rows], place)),
        *(shares(rows) if several else []),
        field_of("Canonical correlation", rows, "correlation", f.style.correlation),
    ]
    if len(tests) < len(rows) or _withholds_tests(f):
        return Grid("Canonical discriminant functions", columns, cut=cut)
    over = "Test of this and later functions" if several else ""
    columns += [
        field_of(WILKS, tests, "wilks", f.style.fraction, over),
        field_of("χ²", tests, "chi2", f.style.score, over),
        field_of(DF, tests, "df", count, over),
        p_values(f, tests, "canonical.tests", over=over),
    ]
    if by_f := any(f.style.probability(test.p) != f.style.probability(test.f_p) for test in tests):
        columns.append(field_of(f"{p_heading(f, 'canonical.tests')} by {F}", tests, "f_p", f.style.probability, over))
    share = "Share is of the separation between groups, the sum of the eigenvalues." if several else ""
    notes = [
        share,
        f"χ² is Bartlett’s approximation{f'; Rao’s {F} is the more accurate' * by_f}.",
        "The tests allow for the error of the slopes, so Λ is above what the eigenvalues give." * bool(f.covariates),
        validity_note(f, "canonical.tests"),
    ]
    return Grid("Canonical discriminant functions and their tests", columns, notes, cut)


@TABLES.add("sums_of_products", needs="canonical.{}", tells=on_request)
def sums_of_products_table(f: Findings, part: str) -> Grid | None:
    """W or B, as `part` is `within` or `between`."""
    table = f.table(result := f"canonical.{part}")
    caption = f"{part.capitalize()}-group sums of squares and products, {italic(part[0].upper())}"
    return predictors_square(f, result, caption) if table.rows == table.columns else None


@PASSAGES.add("coefficients")
def coefficients_passage(f: Findings) -> str:
    structure, parts = f.table("canonical.structure"), list[str]()
    if len(structure.rows) < 2:
        return ""
    for function in interpreted_functions(f)[:2]:
        named, notable = strongest_loadings(f, function)
        lead = "{} correlates most with" if notable else "No single predictor stands for {}: the closest is"
        shown = "" if parts else see("coefficients") + see_figure("structure")
        parts.append(f"{lead.format(f.function(function))} {named}{shown}.")
    if inflated_predictors(f):
        parts.append("The predictors overlap so much that the standardized coefficients are unstable;")
        parts.append("read the structure coefficients instead.")
    return sentences(*parts)


@TABLES.add("coefficients", needs="canonical.coefficients", tells=on_measurements)
def coefficients_table(f: Findings) -> Grid:
    terms, functions, _ = f.table(result := "canonical.coefficients")
    shown, cut = leading_predictors(f, terms, result)
    names, most = [terms[position] for position in shown], _tabled_functions(f, "coefficients")
    columns = [words("Predictor", map(f.label, names))]
    for over, kind, show in [
        ("Raw", "coefficients", None),
        ("Standardized (pooled)", "standardized", f.style.score),
        ("Standardized (total)", "standardized_total", f.style.score),
        ("Structure", "structure", f.style.correlation),
    ]:
        table = f.table(f"canonical.{kind}")
        values = {name: row[:most] for name, row in zip(table.rows, table.values, strict=True)}
        rows = [list(map(show, values.get(name, []))) if show else _raw(f, name, values[name]) for name in names]
        for index, function in enumerate(functions[:most]):
            cells = (row[index] if row else "" for row in rows)
            columns.append(numeric(f.label(function), cells, over) if len(functions) > 1 else numeric(over, cells))
    note = (
        "Raw coefficients give scores with mean 0 and pooled within-group variance 1. Standardized coefficients are "
        "those times the predictor’s pooled within-group SD, or its total SD. "
        "Structure coefficients are pooled within-group correlations with the scores."
    )
    caption = f"Coefficients of the canonical {verb(len(functions), 'function', 'functions')}"
    return Grid(caption, columns, [note, transform_note(f)], cut or _functions_cut(functions, most, result), result)


def interpreted_functions(f: Findings) -> list[str]:
    """The significant ones, to a few, and at least the first. Where the tests are not valid, the first two."""
    wanted = f.value("verdict.functions") or 2 * bool(f.why_not_valid("manova"))
    return f.table("canonical.structure").columns[: min(max(round(wanted), 1), _MOST_FUNCTIONS - 1)]


def strongest_loadings(f: Findings, function: str) -> tuple[str, bool]:
    """Up to three predictors with their structure coefficients, and whether those are worth interpreting."""
    loadings = sorted(f.rows("canonical.structure"), key=lambda row: -abs(getattr(row, function) or 0))[:3]
    strongest = [(row.label, getattr(row, function)) for row in loadings]
    notable = [(name, r) for name, r in strongest if abs(r or 0) >= NOTABLE]
    named = (f"{f.column(name)}{NO_BREAK}({f.style.correlation(r)})" for name, r in notable or strongest[:1])
    return listed(named), bool(notable)


def _raw(f: Findings, term: str, values: list[float]) -> list[str]:
    """One predictor's coefficients share its unit, and so their decimals. Scores are computed from them by hand."""
    if term == CONSTANT:  # in units of the scores' SD, so a tiny one is the rounding error of centred predictors
        values = [value and (value if abs(value) > SCORE_NOISE else 0) for value in values]
    return f.style.column(values, magnitude(max(abs(value or 0) for value in values)) - f.style.digits)


def _tabled_functions(f: Findings, table: str) -> int:
    """How many a table shows: the two of page 1's plot, and any other that is significant or asked for."""
    real = f.value("verdict.functions")
    if real is None:  # no test says which matter, so those with most of the separation
        real = 1 + sum(row.cumulative < _MOST_SEPARATION for row in f.rows("canonical.eigenvalues"))
    return _MOST_FUNCTIONS if f.choice.asks_for(table) else min(max(round(real), 2), _MOST_FUNCTIONS)


def _functions_cut(functions: list[str], shown: int, result: str) -> str:
    note = f"The first {spelled(shown)} of the {some(len(functions), 'function')} are shown. {whole_in(result)}"
    return note if len(functions) > shown else ""


def _bars_tell(f: Findings) -> bool:
    return on_measurements(f) and len(f.predictors) > TAKEN_IN_AT_A_GLANCE


@FIGURES.add("structure", needs="canonical.structure", tells=_bars_tell)
def structure_figure(f: Findings) -> Picture | None:
    names, every, matrix = f.table("canonical.structure")
    functions, values = every[:3], np.array(matrix, dtype=float)[:, :3]
    # The strongest on each function take turns, so that a later function's predictors aren't crowded out.
    ranks = np.argsort(np.argsort(-np.abs(values), axis=0, kind="stable"), axis=0).min(axis=1)
    top = np.argsort(ranks, kind="stable")[:MOST_BARS]
    top = top[np.argsort(-np.abs(values[top, 0]), kind="stable")]

    def draw() -> Drawing:
        rows = LabelledRows([f.label(names[row]) for row in top])
        width = min(230, (rows.room + _GUTTER) / len(functions) - _GUTTER)
        reach = next((end for end in (0.1, 0.2) if np.abs(values).max() <= end), 1.0)  # wide data has only weak ones
        for index, function in enumerate(functions):
            x = Scale(
                -reach, reach, width, f"Correlation with {f.label(function)}", spacing=34, leading_zero=not f.style.apa
            )
            rows.bars(x, values[top, index], left=index * (width + _GUTTER))
        return rows.drawing

    which = "each function" if len(every) > 1 else f.label("LD1")
    which = f"the first three of the {spelled(len(every))} functions" if len(every) > 3 else which
    caption = sentences(
        f"Structure coefficients: the pooled within-group correlation of each predictor with {which}.",
        top_note(len(top), len(names), "predictors that correlate most with a function"),
    )
    return Picture(caption, f"Bar chart of the predictors’ correlations with {which}.", draw) if names[1:] else None


@PASSAGES.add("centroids", needs="canonical.centroids")
def centroids_passage(f: Findings) -> str:
    scores = f.table("canonical.centroids").column("LD1")
    order = sorted(zip(scores, f.groups, strict=True))
    span = order[-1][0] - order[0][0]
    ends = " to ".join(f"{f.group(group)} ({f.style.score(score)})" for score, group in (order[0], order[-1]))
    # A group at one end, whose gap from its neighbour is wide and most of the whole span.
    gaps = {group: abs(end - neighbour) for (end, group), (neighbour, _) in (order[:2], order[:-3:-1])}
    apart = [group for group, gap in gaps.items() if gap > max(2, 2 * span / 3)]
    trend = "rise" if scores == sorted(scores) else "fall" if scores == sorted(scores, reverse=True) else ""
    first, shown = f.function("LD1"), see("centroids") + see_figure("score_histograms")
    return sentences(
        f"On {first} the centroids span {f.style.score(span)} within-group SDs, from {ends}{shown}.",
        "At that distance, even these two overlap widely." if span < 2 < len(order) else "",
        f"{first} mainly sets {f.group(apart[0])} apart from the other groups." if apart and len(order) > 2 else "",
        f"The centroids {trend} from each group to the next." if trend and len(order) > 3 else "",
    )


@TABLES.add("centroids", needs="canonical.centroids")
def centroids_table(f: Findings) -> Grid | None:
    functions = f.table(result := "canonical.centroids").columns
    rows, cut = first_rows(f.rows(result), "groups", result)
    columns, most = [stub("Group", rows)], _tabled_functions(f, "centroids")
    columns += [field_of(f.label(name), rows, name, f.style.score) for name in functions[:most]]
    caption = "Group centroids: mean scores, in within-group SDs"
    return Grid(caption, columns, cut=cut or _functions_cut(functions, most, result)) if len(rows) > 2 else None


def _one_dimension(f: Findings) -> bool:
    """Where later functions matter too, page 1's plot of two says more."""
    return f.value("verdict.functions") == 1 or len(SampleView(f).functions) == 1


@FIGURES.add("score_histograms", runs=["fit"], tells=_one_dimension)
def score_histograms(f: Findings) -> Picture | None:
    """Page 1 has those of a single function, unless the groups are too many for it."""
    view = SampleView(f)
    wanted = view.functions[1:] or (view.functions and len(f.groups) > PAGE_ONE_STRIPS)
    return histogram(view, view.score("LD1")) if wanted else None
