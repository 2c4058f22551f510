"""The predictors, one at a time and in pairs."""

from typing import Any

from ldaspec.report.drawing.style import MATRIX_VARIABLES
from ldaspec.report.findings import LEVEL, Findings
from ldaspec.report.tables.matrices import triangles
from ldaspec.report.tables.model import (
    DF1,
    DF2,
    WILKS,
    Grid,
    field_of,
    leading_predictors,
    p_values,
    validity_note,
    words,
)
from ldaspec.report.text.markup import F, R, see
from ldaspec.report.text.numbers import count
from ldaspec.report.text.phrases import equals, in_two_lines, part_of, sentences
from ldaspec.report.topics.separation.distances import MOST_COLUMNS
from ldaspec.wording import counted, some, verb

# The customary least structure coefficient that is worth interpreting.
NOTABLE = 0.3


def anova(f: Findings) -> str:
    rows = sorted((row for row in f.rows("anova") if row.p is not None), key=lambda row: -(row.f or 0))
    if not rows:
        return ""
    best, table = rows[0], see("anova") + see("histograms", kind="figure")
    if len(rows) > MATRIX_VARIABLES:
        table += see("scatter", kind="figure")
    if not f.valid("anova"):
        return (
            f"Taken alone, {f.column(best.label)} has the largest {F}{table}. These tests are not valid, "
            f"because {f.why_not_valid('anova')}."
        )
    found = [row.label for row in rows if row.p < LEVEL]
    test = f.f_test(best.f, best.df1, best.df2, best.p)
    if len(rows) == 1:
        return (
            f"The groups {'differ' if found else 'do not differ detectably'} in {f.column(best.label)}, {test}{table}."
        )
    if not found:
        closest = f"; {f.column(best.label)} comes closest, {test}" if best.p < 0.999 else ""
        return f"Taken alone, no predictor differs between the groups at the 5% level{table}{closest}."
    which = part_of(len(found), len(rows), "predictor")
    text = f"Taken alone, {which} {verb(len(found), 'differs', 'differ')} between the groups at the 5% level{table}"
    text += f"{':' if len(found) == 1 else ', most clearly'} {f.column(best.label)}, {test}."
    luck = f"With so many tests, about {LEVEL * len(rows):,.0f} would do so by chance." if len(rows) >= 20 else ""
    return sentences(text, luck)


def correlation(f: Findings) -> str:
    table = f.table("correlation")
    pairs = (
        (abs(value), value, row, column)
        for row, values in enumerate(table.values if table else [])
        for column, value in enumerate(values[:row])
        if value is not None
    )
    strongest = max(pairs, default=None)
    if not strongest:
        return ""
    size, value, row, column = strongest
    pair = f"{f.column(table.rows[column])} and {f.column(table.rows[row])}"
    r, where = equals(R, f.style.correlation(value)), " within groups" if f.groups else ""
    # Of many predictors, the table and the figure have only some.
    shown = see("correlation") if {row, column} <= set(correlations_shown(f, table)[0]) else ""
    if len(table.rows) <= MATRIX_VARIABLES:
        shown += see("scatter", kind="figure")
    if len(table.rows) == 2:
        return f"The correlation of {pair}{where} is {f.style.correlation(value)}{shown}."
    if size < NOTABLE:
        return f"Correlations{where} are weak; the largest is between {pair}, {r}{shown}."
    overlap = " The two carry much the same information." if size >= 0.9 else ""
    return f"The strongest correlation{where} is between {pair}, {r}{shown}.{overlap}"


def predictors_fact(f: Findings) -> str:
    names, candidates = f.value("data.predictors"), f.value("data.candidates") or []
    if names is None:
        return ""
    if f.spec.pca:
        return some(len(names), "principal component").capitalize() + _from_variables(f)
    text = in_two_lines([f.column(name) for name in names]) or "None"
    if f.spec.select:
        return f"{text} ({len(names):,} selected from {len(candidates):,})"
    return text + (f" ({len(names):,} of {len(candidates):,})" if len(candidates) > len(names) else "")


def _from_variables(f: Findings) -> str:
    loadings = f.table("pca.loadings")
    return f" of {counted(len(loadings.rows), 'variable')}" if loadings else ""


def anova_table(f: Findings) -> Grid | None:
    every = f.rows("anova")
    if not every:
        return None
    shown, cut = leading_predictors(f, [row.label for row in every], "anova")
    rows = [every[position] for position in shown]
    return Grid(
        "Tests of equal group means, one predictor at a time",
        [
            words("Predictor", (f.label(row.label) for row in rows)),
            field_of(WILKS, rows, "wilks", f.style.fraction),
            field_of(F, rows, "f", f.style.score),
            field_of(DF1, rows, "df1", count),
            field_of(DF2, rows, "df2", count),
            p_values(f, rows, "anova"),
        ],
        [validity_note(f, "anova"), cut],
    )


def correlations_shown(f: Findings, table: Any) -> tuple[list[int], str]:
    return leading_predictors(f, table.rows, "correlation", MOST_COLUMNS)


def correlation_table(f: Findings) -> Grid | None:
    table = f.table("correlation")
    if not table or len(table.rows) < 3:
        return None
    shown, cut = correlations_shown(f, table)
    columns = triangles(
        "Predictor" if f.groups else "Variable",
        [f.label(table.rows[position]) for position in shown],
        lambda row, column: f.style.correlation(table.values[shown[row]][shown[column]]),
    )
    return Grid("Pooled within-group correlations" if f.groups else "Correlations", columns, [cut], "correlation")
