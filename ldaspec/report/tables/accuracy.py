"""Tables of how well the rules classify."""

from collections.abc import Callable
from typing import Any

from ldaspec.language.statements.classification import Assign
from ldaspec.report.findings import LEVEL, Findings, source_of
from ldaspec.report.tables.layout import MEASURE, narrowest
from ldaspec.report.tables.matrices import keyed
from ldaspec.report.tables.model import Column, Grid, field_of, first_rows, numeric, words
from ldaspec.report.text.markup import NO_BREAK, N, P
from ldaspec.report.text.numbers import UNDEFINED, count, percent, significant, to_place

# Page 1 has room for the confusion table of this many groups.
_MOST_GROUPS = 60


def weakest_groups(f: Findings, key: str) -> list[Any]:
    """The least well classified first, each with the `rivals` that took most of its cases, and how many it `lost`."""
    table = f.table(f"{key}.confusion")
    counts = dict(zip(table.rows, table.values, strict=True)) if table else {}
    rows = [row for row in f.rows(f"{key}.by_group") if row.sensitivity is not None and row.label in counts]
    for row in rows:
        wrong = [(n, label) for n, label in zip(counts[row.label], table.columns, strict=True) if label != row.label]
        row.lost = max((n for n, _ in wrong), default=0)
        row.rivals = [label for n, label in wrong if n == row.lost and n]
    return sorted(rows, key=lambda row: row.sensitivity)


def sets_cases_aside(f: Findings, key: str) -> bool:
    """Whether coverage is worth reporting: the spec asks for it, or many cases are atypical."""
    coverage = f.value(f"{key}.coverage")
    return coverage is not None and (f.spec.assign != Assign() or coverage < 0.95)


def confusion(f: Findings, method: str, name: str) -> Grid | None:
    result, evaluation = f"{method}.{name}.confusion", f.evaluation(name)
    table = f.table(result)
    if not table or not evaluation or len(table.rows) > _MOST_GROUPS:
        return None
    totals = [sum(row) for row in table.values]
    hits = [table.cell(label, label) if label in table.columns else 0 for label in table.rows]
    stub = words("Actual group", [*table.rows, "Total"])
    margins = [
        numeric(N, map(count, [*totals, sum(totals)])),
        numeric("Correct", map(_rate, [*hits, sum(hits)], [*totals, sum(totals)])),
    ]
    shared = [_predicted(table, label, totals) for label in table.columns]
    with_shares = len(shared) <= 8 and sum(map(narrowest, [stub, *margins])) + sum(map(_cells_width, shared)) <= MEASURE
    columns = shared if with_shares else [_predicted(table, label, None) for label in table.columns]
    averaged = f.is_repeated(name)
    by = f.by_method(method)
    return Grid(
        f"Classification{by} {source_of(evaluation)}: counts{' and row percentages' if with_shares else ''}",
        keyed(stub, columns, margins),
        ["Counts are averaged over the repeats." if averaged else "", "" if with_shares else "A dot stands for 0."],
        result,
        total=True,
    )


def _cells_width(column: Column) -> float:
    return narrowest(Column("", column.cells))


def _rate(part: float, whole: float) -> str:
    return percent(part / whole if whole else None)


def _predicted(table: Any, label: str, totals: list[float] | None) -> Column:
    counts = table.column(label)
    correct = [row for row, actual in enumerate(table.rows) if actual == label]
    whole = all(isinstance(n, int) for row in table.values for n in row)
    cells = [(count(n) if whole else to_place(n, -1)) if n or totals else "·" for n in [*counts, sum(counts)]]
    column = numeric(label, cells, "Predicted group", correct)
    if totals:
        shares = [f"({percent(n / total, 0)})" if total else "" for n, total in zip(counts, totals, strict=True)]
        widest = max(map(len, shares))
        column.cells[:] = [
            f"{cell}{NO_BREAK}{_padded(share, widest)}" for cell, share in zip(column.cells, [*shares, ""], strict=True)
        ]
    return column


def _padded(share: str, length: int) -> str:
    """Two brackets and a percent sign are as wide as three digits and a thin space."""
    return share.rjust(length, "\u2007") if share else "\u2007" * length + "\u202f"


def weakest(f: Findings, method: str, name: str) -> Grid | None:
    """Stands in for a confusion table that is too large for page 1."""
    every, evaluation = weakest_groups(f, f"{method}.{name}"), f.evaluation(name)
    if not every or not evaluation:
        return None
    rows = every[:5]
    return Grid(
        f"The {len(rows)} of {len(every)} groups least well classified {source_of(evaluation)}",
        [
            words("Actual group", (row.label for row in rows)),
            field_of(N, rows, "n", count),
            field_of("Correct", rows, "sensitivity", percent),
            words("Most often mistaken for", (row.rivals[0] if row.rivals else None for row in rows)),
            field_of("Times", rows, "lost", count),
        ],
    )


def accuracy(f: Findings, method: str) -> Grid | None:
    evaluations = [one for one in f.evaluations if f.scored(method, one.name)]
    if not evaluations:
        return None
    keys = [f"{method}.{one.name}" for one in evaluations]
    measures: list[tuple[str, str, Callable[[Any], str]]] = [
        ("Cases classified", "n", count),
        ("Correct", "accuracy", percent),
        ("\u2003Lower 95% limit", "accuracy_low", percent),
        ("\u2003Upper 95% limit", "accuracy_high", percent),
        ("Expected by chance", "chance", percent),
        ("Balanced accuracy", "balanced_accuracy", percent),
        ("Error rate, weighted by the priors", "prior_weighted_error", percent),
        ("Expected cost of a case", "expected_cost", f.style.number),
        ("Cohen’s κ", "kappa", f.style.correlation),
        ("Area under the ROC curve", "auc", f.style.fraction),
        (f"Permutation test, {P}", "permutation_p", f.style.probability),
    ]
    if any(sets_cases_aside(f, key) for key in keys):
        measures += [("Assigned", "coverage", percent), ("Correct among the assigned", "assigned_accuracy", percent)]
    measures = [measure for measure in measures if any(f.value(f"{key}.{measure[1]}") is not None for key in keys)]
    columns = [
        numeric(one.heading, (show(f.value(f"{key}.{name}")).removesuffix("%") for _, name, show in measures))
        for one, key in zip(evaluations, keys, strict=True)
    ]
    labels = (title + (" (%)" if show is percent and "\u2003" not in title else "") for title, _, show in measures)
    notes = [
        "Apparent rates reuse the rows that the rule was fitted to, and tend to flatter it."
        if one.kind == "training"
        else f"{one.heading}: {one.phrase}."
        for one in evaluations
    ]
    of = f" of {f.method_name(method)}" if len(f.methods) > 1 else " of the rule"
    return Grid(f"Accuracy{of}", [words("Measure", labels), *columns], notes)


def by_group(f: Findings, method: str) -> Grid | None:
    name = f.headline.name if f.headline else ""
    rows, cut = first_rows(f.rows(f"{method}.{name}.by_group"), "groups", f"{method}.{name}.by_group")
    if not rows or not f.headline:
        return None
    columns = [words("Group", (row.label for row in rows)), field_of(N, rows, "n", count)]
    apparent = {row.label: row.sensitivity for row in f.rows(f"{method}.training.by_group")}
    if apparent and name != "training":
        columns.append(numeric("Apparent sensitivity", (percent(apparent.get(row.label)) for row in rows)))
    for measure in ("sensitivity", "specificity", "precision"):
        columns.append(field_of(measure.capitalize(), rows, measure, percent, f.headline.heading))
    note = (
        "Sensitivity is the share of a group’s cases that were assigned to it; specificity, the share of other cases "
        "that were not; precision, the share of those assigned to it that belong there."
    )
    return Grid("Accuracy by group", columns, [note, cut])


def method_pairs(methods: int) -> int:
    return methods * (methods - 1) // 2


def comparison(f: Findings, name: str) -> Grid | None:
    rows, evaluation = f.rows(f"comparison.{name}"), f.evaluation(name)
    if len(rows) < 2 or not evaluation:
        return None

    def others(head: str, evaluation: str, measure: str, show: Callable[[Any], str]) -> list[Column]:
        values = [f.value(f"{row.label}.{evaluation}.{measure}") for row in rows]
        return [numeric(head, map(show, values))] if any(value is not None for value in values) else []

    limits = [
        UNDEFINED if row.accuracy_low is None else f.style.interval(row.accuracy_low, row.accuracy_high) for row in rows
    ]
    columns = [
        words("Method", (f.method_heading(row.label) for row in rows)),
        *(others("Apparent", "training", "accuracy", percent) if name != "training" else []),
        field_of("Correct", rows, "accuracy", percent),
        Column("95% CI", limits),
        field_of("Balanced accuracy", rows, "balanced_accuracy", percent),
        field_of("κ", rows, "kappa", f.style.correlation),
        *others("AUC", name, "auc", f.style.fraction),
        *others("Expected cost", name, "expected_cost", f.style.number),
    ]
    caption = f"Methods compared {source_of(evaluation)}"
    if name == "training":
        return Grid(caption, columns)
    notes = [f"{P} tests each method against the most accurate one on the same cases."]
    if (pairs := method_pairs(len(rows))) > 1:
        notes.append(
            f"It is not adjusted: with Bonferroni’s correction for {pairs} pairs of methods, "
            f"the 5% level is {significant(LEVEL / pairs, 2)}."
        )
    return Grid(caption, [*columns, field_of(P, rows, "p", f.style.probability)], notes)
