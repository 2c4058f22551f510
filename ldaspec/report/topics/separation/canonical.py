"""The canonical discriminant functions: their tests, coefficients and centroids."""

from typing import Any

import numpy as np

from ldaspec.report.charts.sample import floats
from ldaspec.report.drawing.axis import Axis
from ldaspec.report.drawing.bars import MOST_BARS, LabelledRows, largest, top_note
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.shapes import Drawing
from ldaspec.report.findings import LEVEL, Findings
from ldaspec.report.tables.matrices import keyed
from ldaspec.report.tables.model import (
    WILKS,
    Grid,
    field_of,
    first_rows,
    leading_predictors,
    numeric,
    p_values,
    validity_note,
    whole_in,
    words,
)
from ldaspec.report.text.markup import DF, NO_BREAK, italic, see
from ldaspec.report.text.numbers import SCORE_NOISE, count, magnitude, percent
from ldaspec.report.text.phrases import sentences
from ldaspec.report.topics.data.assumptions import INFLATED
from ldaspec.report.topics.data.predictors import NOTABLE
from ldaspec.report.topics.data.transforms import transform_note
from ldaspec.report.topics.separation.distances import MOST_COLUMNS
from ldaspec.results.catalogue import CONSTANT
from ldaspec.wording import listed, some, spelled

_MOST_FUNCTIONS = 4
_GUTTER = 22.0


def eigenvalues(f: Findings) -> str:
    rows, tests = f.rows("canonical.eigenvalues"), f.rows("canonical.tests")
    if not rows:
        return ""
    first = rows[0]
    explained = f"the groups account for {percent(first.correlation**2, 0)} of the variance of its scores"
    if len(rows) == 1:
        text = f"There is one discriminant function, and {explained}{see('eigenvalues')}."
    else:
        text = (
            f"Of the {some(len(rows), 'discriminant function')}, "
            f"the first carries {percent(first.proportion)} of the separation, and {explained}{see('eigenvalues')}."
        )
    if not tests or tests[0].p is None:
        return text
    if not f.valid("canonical.tests"):
        return f"{text} The tests are not valid, because {f.why_not_valid('canonical.tests')}."
    found = significant_functions(f)
    if not found:
        overall = f.chi2(tests[0].chi2, tests[0].df, tests[0].p)
        return f"{text} That is within what chance would give, {overall}, so what follows may describe only noise."
    if found == len(tests):
        every = {1: "It is", 2: "Both are"}.get(found, f"All {spelled(found)} are")
        return f"{text} {every} significant at the 5% level."
    leading = "Only the first is" if found == 1 else f"The first {spelled(found)} are"
    rest = tests[found]
    return (
        f"{text} {leading} significant at the 5% level; what remains could be noise, "
        f"{f.chi2(rest.chi2, rest.df, rest.p)}."
    )


def coefficients(f: Findings) -> str:
    table = f.table("canonical.structure")
    if not table or len(table.rows) < 2:
        return ""
    parts: list[str] = []
    for function in table.columns[: min(max(significant_functions(f), 1), 2)]:
        loadings = sorted(zip(table.column(function), table.rows, strict=True), key=lambda pair: -abs(pair[0] or 0))
        notable = [pair for pair in loadings[:3] if abs(pair[0] or 0) >= NOTABLE]
        named = listed(f"{f.column(name)}{NO_BREAK}({f.style.correlation(r)})" for r, name in notable or loadings[:1])
        ending = "" if parts else see("coefficients") + see("structure", kind="figure")
        if notable:
            parts.append(f"{function} correlates most with {named}{ending}.")
        else:
            parts.append(f"No single predictor stands for {function}: the closest is {named}{ending}.")
    inflated = any((row.vif or 0) > INFLATED for row in f.rows("collinearity"))
    caution = (
        "The predictors overlap so much that the standardized coefficients are unstable; "
        "read the structure coefficients instead."
    )
    return sentences(*parts, caution if inflated else "")


def centroids(f: Findings) -> str:
    table = f.table("canonical.centroids")
    if not table or not table.columns:
        return ""
    scores = table.column(table.columns[0])
    order = sorted(zip(scores, table.rows, strict=True))
    (low, first), (high, last) = order[0], order[-1]
    text = (
        f"On LD1 the centroids span {f.style.score(high - low)} within-group SDs, from {f.group(first)} "
        f"({f.style.score(low)}) to {f.group(last)} "
        f"({f.style.score(high)}){see('centroids')}{see('score_histograms', kind='figure')}."
    )
    in_order = len(order) > 3 and scores in (sorted(scores), sorted(scores, reverse=True))
    return sentences(
        text,
        "At that distance, even these two overlap widely." if high - low < 2 < len(order) else "",
        _set_apart(f, order),
        "The centroids fall in the order in which the groups are listed." if in_order else "",
    )


def _set_apart(f: Findings, order: list[tuple[float, str]]) -> str:
    """Names a group at one end whose gap from its neighbour is wide, and most of the whole span."""
    span = order[-1][0] - order[0][0]
    for (end, group), (neighbour, _) in order[:2], order[:-3:-1]:
        if len(order) > 2 and abs(end - neighbour) > max(2, 2 * span / 3):
            return f"LD1 mainly sets {f.group(group)} apart from the other groups."
    return ""


def canonical_methods(f: Findings) -> str:
    if not f.rows("canonical.eigenvalues"):
        return ""
    single = len(f.rows("canonical.eigenvalues")) == 1
    functions = "a canonical discriminant function" if single else "canonical discriminant functions"
    tested = f", tested{'' if single else ' in sequence'} by Wilks’ lambda with Bartlett’s χ² approximation"
    return f"Group differences were described by {functions}{tested if f.rows('canonical.tests') else ''}."


def significant_functions(f: Findings) -> int:
    """The tests are nested, so the first one that fails ends the count."""
    tests = f.rows("canonical.tests")
    return next((index for index, test in enumerate(tests) if test.p is None or test.p >= LEVEL), len(tests))


def eigenvalues_table(f: Findings) -> Grid | None:
    rows, cut = first_rows(f.rows("canonical.eigenvalues"), "functions", "canonical.eigenvalues", 12)
    if not rows:
        return None
    columns = [
        words("Function", (row.label for row in rows)),
        numeric(
            "Eigenvalue", f.style.column([row.eigenvalue for row in rows], _eigenvalue_place(f, rows[0].eigenvalue))
        ),
        field_of("Share", rows, "proportion", percent),
        field_of("Cumulative", rows, "cumulative", percent),
        field_of("Canonical correlation", rows, "correlation", f.style.correlation),
    ]
    several = len(rows) > 1
    if not several:
        del columns[2:4]
    tests = f.rows("canonical.tests")[: len(rows)]
    if len(tests) < len(rows):
        return Grid("Canonical discriminant functions", columns, [cut])
    over = "Test of this and later functions" if several else ""
    columns += [
        field_of(WILKS, tests, "wilks", f.style.fraction, over),
        field_of("χ²", tests, "chi2", f.style.score, over),
        field_of(DF, tests, "df", count, over),
        p_values(f, tests, "canonical.tests", over=over),
    ]
    notes = [
        "Share is of the separation between groups, the sum of the eigenvalues." if several else "",
        "χ² is Bartlett’s approximation.",
    ]
    return Grid(
        "Canonical discriminant functions and their tests", columns, [*notes, validity_note(f, "canonical.tests"), cut]
    )


def _eigenvalue_place(f: Findings, first: float) -> int:
    largest = magnitude(first)
    return max(min(-f.style.digits, largest + 1 - f.style.digits), largest - 1 - f.style.digits)


def _functions_note(table: Any, result: str) -> str:
    if len(table.columns) <= _MOST_FUNCTIONS:
        return ""
    return f"The first {_MOST_FUNCTIONS} of {len(table.columns)} functions are shown. {whole_in(result)}"


def _raw_place(f: Findings, row: list[Any]) -> int:
    """One predictor's coefficients share its unit, and so their decimals. Scores are computed from them by hand."""
    return magnitude(max(abs(value or 0) for value in row)) - f.style.digits


def _without_noise(constants: list[Any]) -> list[Any]:
    """A constant is in units of the scores' SD, so a tiny one is the rounding error of centred predictors."""
    return [value and (value if abs(value) > SCORE_NOISE else 0) for value in constants]


def coefficients_table(f: Findings) -> Grid | None:
    raw = f.table("canonical.coefficients")
    if not raw or not raw.columns:
        return None
    shown, cut = leading_predictors(f, raw.rows, "canonical.coefficients")
    names = [raw.rows[position] for position in shown]
    columns = [words("Predictor", map(f.label, names))]
    for over, result, show in [
        ("Raw", "coefficients", lambda row: f.style.column(row, _raw_place(f, row))),
        ("Standardized (pooled)", "standardized", lambda row: list(map(f.style.score, row))),
        ("Standardized (total)", "standardized_total", lambda row: list(map(f.style.score, row))),
        ("Structure", "structure", lambda row: list(map(f.style.correlation, row))),
    ]:
        table = f.table(f"canonical.{result}")
        values = dict(zip(table.rows, table.values, strict=True))
        if CONSTANT in values:
            values[CONSTANT] = _without_noise(values[CONSTANT])
        rows = [show(values[name][:_MOST_FUNCTIONS]) if name in values else None for name in names]
        for index, function in enumerate(table.columns[:_MOST_FUNCTIONS]):
            cells = (row[index] if row else "" for row in rows)
            columns.append(numeric(function, cells, over) if len(raw.columns) > 1 else numeric(over, cells))
    note = (
        "Raw coefficients give scores with mean 0 and pooled within-group variance 1. Standardized coefficients are "
        "those times the predictor’s pooled within-group SD, or its total SD. "
        "Structure coefficients are pooled within-group correlations with the scores."
    )
    return Grid(
        "Coefficients of the canonical " + ("functions" if len(raw.columns) > 1 else "function"),
        columns,
        [note, transform_note(f), cut or _functions_note(raw, "canonical.coefficients")],
        "canonical.coefficients",
    )


def centroids_table(f: Findings) -> Grid | None:
    table = f.table("canonical.centroids")
    if not table or not table.columns or len(table.rows) < 3:
        return None
    labels, cut = first_rows(table.rows, "groups", "canonical.centroids")
    columns = [
        numeric(function, map(f.style.score, table.column(function)[: len(labels)]))
        for function in table.columns[:_MOST_FUNCTIONS]
    ]
    return Grid(
        "Group centroids: mean scores, in within-group SDs",
        [words("Group", labels), *columns],
        [cut or _functions_note(table, "canonical.centroids")],
    )


def sums_of_products_table(f: Findings, part: str) -> Grid | None:
    """W or B, as `part` is `within` or `between`."""
    table = f.table(f"canonical.{part}")
    if not table or table.rows != table.columns:
        return None
    shown, cut = leading_predictors(f, table.rows, f"canonical.{part}", MOST_COLUMNS)
    labels = [f.label(table.rows[position]) for position in shown]
    columns = [
        numeric(label, (f.style.number(table.values[row][column]) for row in shown))
        for label, column in zip(labels, shown, strict=True)
    ]
    caption = f"{part.capitalize()}-group sums of squares and products, {italic(part[0].upper())}"
    return Grid(caption, keyed(words("Predictor", labels), columns), [cut], f"canonical.{part}")


def structure_figure(f: Findings) -> Picture | None:
    table = f.table("canonical.structure")
    if not table or len(table.rows) < 2 or not table.columns:
        return None
    functions = table.columns[:3]
    values = floats(table.values)[:, : len(functions)]
    # The strongest on each function take turns, so that a later function's predictors aren't crowded out.
    ranks = np.argsort(np.argsort(-np.abs(values), axis=0, kind="stable"), axis=0).min(axis=1)
    top = largest(-ranks.astype(float), MOST_BARS)
    top = top[largest(np.abs(values[top, 0]), MOST_BARS)]

    def draw() -> Drawing:
        rows = LabelledRows.labelled([f.label(table.rows[row]) for row in top])
        width = min(230, (rows.room + _GUTTER) / len(functions) - _GUTTER)
        reach = next((end for end in (0.1, 0.2) if np.abs(values).max() <= end), 1.0)  # wide data has only weak ones
        for index, function in enumerate(functions):
            x = Axis(-reach, reach, width, f"Correlation with {function}", spacing=34)
            rows.bars(rows.panel(x, index * (width + _GUTTER)), values[top, index])
        return rows.drawing

    if len(functions) < len(table.columns):
        which = f"the first three of the {spelled(len(table.columns))} functions"
    else:
        which = "LD1" if len(functions) == 1 else "each function"
    caption = sentences(
        f"Structure coefficients: the pooled within-group correlation of each predictor with {which}.",
        top_note(len(top), len(table.rows), "predictors that correlate most with a function"),
    )
    return Picture(caption, f"Bar chart of the predictors’ correlations with {which}.", draw)
