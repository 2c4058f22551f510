"""Tables of the canonical discriminant functions."""

from typing import Any

from ldaspec.report.findings import Findings
from ldaspec.report.tables.descriptive import transform_note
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
from ldaspec.report.text.markup import DF
from ldaspec.report.text.numbers import SCORE_NOISE, count, magnitude, percent
from ldaspec.results.catalogue import CONSTANT

_MOST_FUNCTIONS = 4


def eigenvalues(f: Findings) -> Grid | None:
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


def coefficients(f: Findings) -> Grid | None:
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


def centroids(f: Findings) -> Grid | None:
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
